import type { ArrayType, NumberArray } from '../../../core/vectors/vector.js';
import { type Allocate, copyNumbers } from '../../../core/vectors/vector-ops.js';
import { callKernel } from '../../../core/wasm/arrays.js';
import { writeCopy } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, repeatWhile, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { shiftFor } from '../../compile/expressions/write-hash.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import type { ByteSpan } from '../../compile/loops/operand.js';
import type { Arena } from '../memory/arena.js';
import { FIELD_BYTES, type GroupFormat } from './group-format.js';

/** One thread's groups, in the memory of kernels. */
export interface PartialGroups {
  readonly format: GroupFormat;
  readonly size: number;
  readonly records: Float64Array;
  /** For each group, its keys' hash, or its slot if the table is direct. */
  readonly hashes: Int32Array;
  /** A hashed table's slots, in the form of `Slots`. In a direct table, each holds its group's number from 1, or 0. */
  readonly slots: Int32Array;
}

/**
 * Counters that loops update: the number of groups, the bounds of the free room for text, and the room that a loop
 * lacked.
 */
const COUNTERS = { size: 0, roomStart: 1, roomEnd: 2, lacking: 3 };
const NO_ROOM = Symbol('no room');
const FIRST_ROOM_BYTES = 1 << 13;
/** `writeCopy` may run this far past its bytes. */
const COPY_OVERRUN = 16;

/** Holds groups while loops fill them. A loop never grows the arrays. Bytes are kept in chunks, and never move. */
export class GroupTable {
  records: Float64Array;
  hashes: Int32Array;
  slots: Int32Array;
  readonly format: GroupFormat;
  private readonly counters: Int32Array;
  private readonly arena: Arena;
  private readonly allocate: Allocate;
  private chunks: Uint8Array[] = [];

  constructor(format: GroupFormat, arena: Arena) {
    this.format = format;
    this.arena = arena;
    this.allocate = arena.allocator('a grouping');
    this.counters = this.allocate<Int32Array>(Int32Array, 4).fill(0);
    this.records = this.allocate(Float64Array, 0);
    this.hashes = this.allocate(Int32Array, 0);
    this.slots = this.allocate<Int32Array>(Int32Array, format.directSlots).fill(0);
  }

  get size(): number {
    return this.counters[COUNTERS.size];
  }

  /** Makes room for this many more groups. */
  reserve(groups: number): void {
    const { directSlots, stride } = this.format;
    const { size } = this;
    const most = directSlots || Infinity;
    const needed = Math.min(size + groups, most);
    if (needed > this.hashes.length) {
      const capacity = Math.min(Math.max(needed, 2 * this.hashes.length), most);
      const fields = stride / FIELD_BYTES;
      this.records = this.grow(Float64Array, this.records, size * fields, capacity * fields);
      this.hashes = this.grow(Int32Array, this.hashes, size, capacity);
    }
    if (!directSlots && 3 * needed > 2 * this.slots.length) this.rehash(3 * needed);
  }

  /** Runs a loop, and runs it again with more room each time that its text does not fit. It must be safe to repeat. */
  withRoomForBytes(run: () => void): void {
    for (;;) {
      try {
        run();
        return;
      } catch (error) {
        if (error !== NO_ROOM) throw error;
        const size = Math.max(this.counters[COUNTERS.lacking], 2 * (this.chunks.at(-1)?.length ?? FIRST_ROOM_BYTES));
        this.chunks.push(this.allocate(Uint8Array, size + COPY_OVERRUN));
        this.useLastChunk();
      }
    }
  }

  /** Forgets every group, and keeps most of the memory. */
  clear(): void {
    this.slots.fill(0);
    this.counters[COUNTERS.size] = 0;
    for (const chunk of this.chunks.slice(0, -1)) this.arena.free(chunk);
    this.chunks = this.chunks.slice(-1);
    if (this.chunks.length > 0) this.useLastChunk();
  }

  finish(): PartialGroups {
    const { format, size, records, hashes, slots } = this;
    return { format, size, records, hashes, slots };
  }

  /** The table as a loop sees it. */
  viewFor(writer: LoopWriter): TableView {
    return writer.oncePerLoop(this, () => new TableView(writer, this, writer.array(this.counters)));
  }

  private useLastChunk(): void {
    const { byteOffset, length } = this.chunks[this.chunks.length - 1];
    this.counters[COUNTERS.roomStart] = byteOffset;
    this.counters[COUNTERS.roomEnd] = byteOffset + length - COPY_OVERRUN;
  }

  private grow<A extends NumberArray>(type: ArrayType<A>, array: A, used: number, length: number): A {
    const larger = copyNumbers(array, used, this.allocate(type, length));
    this.arena.free(array);
    return larger;
  }

  private rehash(wantedSlots: number): void {
    const shift = shiftFor(wantedSlots);
    this.arena.free(this.slots);
    this.slots = this.allocate<Int32Array>(Int32Array, 2 ** (32 - shift)).fill(0);
    callKernel(placeGroups, this.hashes, this.size, this.slots, shift, this.slots.length);
  }
}

const placeGroups = new Kernel(
  'placeGroups',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (hashes, size, slots, shift, length) =>
    forRange(0, size, 1, (group) => {
      const hash = local(load.i32(wordAt(hashes, group)));
      const slot = local(hash.shr(shift));
      repeatWhile(load.i32(wordAt(slots, slot)), () => slot.set(slot.add(1).and(length.sub(1))));
      store.i32(wordAt(slots, slot), hash.mul(length).or(group.add(1)));
    }),
);

export class TableView {
  readonly hashes: I32;
  /** The address of the number of groups. */
  readonly size: I32;
  private readonly writer: LoopWriter;
  private readonly counters: I32;
  private readonly records: I32;
  private readonly stride: number;

  constructor(writer: LoopWriter, table: GroupTable, counters: I32) {
    this.writer = writer;
    this.counters = counters;
    this.size = counters;
    this.records = writer.array(() => table.records);
    this.hashes = writer.array(() => table.hashes);
    this.stride = table.format.stride;
  }

  /** The address of a group's record. Groups are counted from 0. */
  recordOf(group: I32): I32 {
    return local(this.records.add(group.mul(this.stride)));
  }

  /**
   * Copies text into `room` bytes that the table owns, and gives their address. The loop must run under
   * `withRoomForBytes`.
   */
  writeStore(span: ByteSpan, room: I32): I32 {
    const { writer, counters } = this;
    const start = local(load.i32(counters, 4 * COUNTERS.roomStart));
    when(room.gt(load.i32(counters, 4 * COUNTERS.roomEnd).sub(start)).or(start.eq(0)), () => {
      store.i32(counters, room, 4 * COUNTERS.lacking);
      writer.fail(() => NO_ROOM);
    });
    writeCopy(span, start);
    store.i32(counters, start.add(room), 4 * COUNTERS.roomStart);
    return start;
  }
}
