// The hash tables of joins and groupings. A table is an array of slots, searched by open addressing from the one that
// a hash's top bits choose. A slot holds an entry's number, from 1, and above that the rest of its hash, so that a
// search passes over other keys without reading them.
import { threadField } from '../../../core/wasm/kernel.js';
import { forRange, local, loop, store, type Variable, when } from '../../../core/wasm/statements.js';
import { type I32, least, load, select } from '../../../core/wasm/values.js';
import { shiftFor } from '../../compile/expressions/write-hash.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';

/** A table with fewer slots than this stays in the processor's cache by itself. */
export const MIN_PREFETCHED_SLOTS = 1 << 16;

/** What is read for this many rows stays in the nearest cache. */
export const BLOCK_ROWS = 128;
/** For each row of a block: its hash, and what prefetching last read for it. */
const HASHES = threadField(4 * BLOCK_ROWS);
const READINGS = threadField(4 * BLOCK_ROWS);

/**
 * One read in a chain of prefetches. The first is given an entry's place, and each later one what the one before read.
 */
export type Prefetch = (known: I32) => I32;

export interface SlotSearch {
  /** The address of the slot that has the keys, or else of the empty one where they belong. */
  readonly slot: I32;
  /** The number in that slot, or 0. */
  readonly entry: Variable<I32>;
  /** What the slot should hold beside an entry's number. */
  readonly tag: I32;
}

/** A table, as a loop sees it. */
export class Slots {
  readonly address: I32;
  private readonly writer: LoopWriter;
  private readonly mask: I32;
  private readonly isLarge: I32;
  private readonly shift: I32;

  /** `slots` gives the table before each run. Its length is a power of two. `entries` says how full it is, if not by half. */
  constructor(writer: LoopWriter, slots: () => Int32Array, entries = (): number => slots().length / 2) {
    this.isLarge = writer.i32(() => Number(2 * entries() > MIN_PREFETCHED_SLOTS));
    this.writer = writer;
    this.address = writer.array(slots);
    this.mask = writer.i32(() => slots().length - 1);
    this.shift = writer.i32(() => shiftFor(slots().length));
  }

  /** `isMatch` says whether the entry at a place, from 0, has the keys. */
  search(hash: I32, isMatch: (place: I32) => I32): SlotSearch {
    const { address, mask } = this;
    const tag = this.tagOf(hash);
    const place = local(hash.shr(this.shift));
    const entry = local(0);
    loop((leaveIf) => {
      entry.set(load.i32(wordAt(address, place)));
      leaveIf(entry.eq(0));
      entry.set(entry.xor(tag));
      when(entry.le(mask), () => leaveIf(isMatch(local(entry.sub(1)))));
      place.set(place.add(1).and(mask));
    });
    return { slot: wordAt(address, place), entry, tag };
  }

  /**
   * Visits the rows with their hashes. A search reads a slot, then an entry, then perhaps its bytes. In a large table each
   * read is a trip to memory, and the branches between them keep the processor from making several trips at once.
   * WebAssembly cannot prefetch, so loops that do not branch read the same places for a block of rows first.
   */
  forEachHashed(writeHash: () => I32, prefetches: readonly Prefetch[], visit: (hash: I32) => void): void {
    const { writer, address } = this;
    forRange(writer.start, writer.end, BLOCK_ROWS, (start) => {
      const end = local(least(start.add(BLOCK_ROWS), writer.end));
      const [hashes, readings] = [HASHES, READINGS].map((field) => local(field.address.sub(start.shl(2))));
      const hashOf = (row: I32): I32 => load.i32(wordAt(hashes, row));
      const readAll = (read: (last: I32, row: I32) => I32): void =>
        forRange(start, end, 1, (row) => store.i32(wordAt(readings, row), read(load.i32(wordAt(readings, row)), row)));
      writer.forEachRow((row) => store.i32(wordAt(hashes, row), writeHash()), start, end);
      when(this.isLarge, () => {
        readAll((_, row) => load.i32(wordAt(address, hashOf(row).shr(this.shift))));
        for (const [i, prefetch] of prefetches.entries())
          readAll((last, row) => prefetch(i > 0 ? last : this.placeIn(last, hashOf(row))));
      });
      writer.forEachRow((row) => visit(local(hashOf(row))), start, end);
    });
  }

  /** The place of the slot's entry if its tag matches the hash, and else 0, which is safe to prefetch. */
  private placeIn(held: I32, hash: I32): I32 {
    const place = local(held.xor(this.tagOf(hash)).sub(1));
    return select(place.lt(this.mask), place, 0);
  }

  private tagOf(hash: I32): I32 {
    return local(hash.mul(this.mask.add(1)));
  }
}
