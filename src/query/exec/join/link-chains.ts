// Fills a join's hash table. Each thread links the rows whose hashes lead to its own stretch of the slots.
import { sum } from '../../../core/sum.js';
import type { Task } from '../../../core/threads/tasks.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { filled, updated } from '../../../core/wasm/arrays.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import { setBit } from '../../compile/expressions/write-bits.js';
import { hashBitsFor, shiftFor } from '../../compile/expressions/write-hash.js';
import { frameOfPlaces, frameOfRows, keepRows } from '../../compile/frame.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { writeKeep } from '../../compile/row-filter.js';
import { LayoutScope, scopeOfPlaces } from '../../compile/scope.js';
import type { ColumnExpr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import { MIN_PREFETCHED_SLOTS, Slots } from '../hash/slots.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { type BuildRows, writeChainSearch, writeKeysHash } from './hashed-chains.js';
import type { JoinTable } from './join-table.js';

const SLOTS_PER_ROW = 2;
/** Each stretch's task tests the hash of every row, and allocates a list for all rows, so more stretches waste work. */
const MAX_STRETCHES = 8;
/** Nanoseconds to link one row. */
const LINK_COST = 15;

/** A table whose rows are hashed, and whose slots and filter are still empty. All lie in the memory of kernels. */
export interface UnlinkedTable extends Omit<JoinTable, 'chains' | 'rowsPerKey'> {
  readonly hashes: Int32Array;
  readonly heads: Int32Array;
  readonly next: Int32Array;
}

function keyColumns({ keys, layouts }: BuildRows): ColumnExpr[] {
  return keys.map((key) => column(key.column, 'key', layouts[key.column].type));
}

export function hashBuildRows(
  table: BuildRows & Pick<JoinTable, 'keyBits'>,
  withBits: boolean,
  allocate: Allocate,
): UnlinkedTable {
  const { length } = table;
  const words = (count: number): Int32Array => allocate(Int32Array, count);
  const hashes = words(length);
  const keys = keyColumns(table);
  new Loop('hashRows', scopeOfPlaces(table.layouts), keys, (writer, out) =>
    writer.forEachRow((row) => store.i32(wordAt(out, row), writeKeysHash(writer, keys))),
  ).run(frameOfPlaces(table), filled(hashes));
  return {
    ...table,
    hashes,
    heads: words(2 ** (32 - shiftFor(SLOTS_PER_ROW * length))).fill(0),
    next: words(length),
    hashBits: withBits ? hashBitsFor(length, words) : null,
  };
}

export async function linkTable(scheduler: Scheduler, table: UnlinkedTable): Promise<JoinTable> {
  const { hashes, heads, next, ...rest } = table;
  const cost = LINK_COST * table.length;
  const threads = table.length < MIN_PREFETCHED_SLOTS ? 1 : Math.min(scheduler.parallelism(cost), MAX_STRETCHES);
  const bits = Math.ceil(Math.log2(threads));
  const stretches = Array.from({ length: 2 ** bits }, (_, stretch) => ({ table, bits, stretch }));
  const results = await scheduler.runTasks(linkChains, stretches, cost);
  for (const rows of results.map(({ strays }) => strays).filter(({ length }) => length > 0)) {
    const request = { table, bits: 0, stretch: 0, rows };
    results.push(...(await scheduler.runTasks(linkChains, [request], LINK_COST * rows.length)));
  }
  const repeats = sum(results, (result) => result.repeats);
  return {
    ...rest,
    chains: { kind: 'hashed', heads, next: repeats > 0 ? next : null },
    rowsPerKey: table.length / (table.length - repeats) || 1,
  };
}

interface LinkRequest {
  readonly table: UnlinkedTable;
  /** The task links the rows whose hashes have the value `stretch` in their top `bits` bits. */
  readonly bits: number;
  readonly stretch: number;
  /** Only these rows, descending. */
  readonly rows?: Int32Array;
}

interface Linked {
  readonly repeats: number;
  /** The rows whose search ran out of the stretch, to be linked once no other thread is writing. */
  readonly strays: Int32Array;
}

export const linkChains: Task<LinkRequest, Linked> = {
  name: 'query.link-chains',
  run(request, context): Linked {
    return context.local(Arenas).withTemporary('a join', (allocate) => {
      const { table } = request;
      const rows = request.rows?.slice() ?? rowsOfStretch(request, allocate);
      const repeats = new Int32Array(1);
      const keys = keyColumns(table);
      const loop = new Loop('linkChains', scopeOfPlaces(table.layouts), keys, (writer, strays, counter) =>
        writeLinks(writer, request, keys, strays, counter),
      );
      // The list of strays overwrites the part of `rows` that is done.
      const strays = loop.run(
        keepRows(frameOfPlaces(table), rows, rows.length, allocate),
        updated(rows),
        updated(repeats),
      );
      return { repeats: repeats[0], strays: rows.slice(0, strays) };
    });
  },
};

/** The rows descend, so that linking each at the head of its chain leaves the chain in row order. */
function rowsOfStretch({ table: { hashes }, bits, stretch }: LinkRequest, allocate: Allocate): Int32Array {
  const rows = allocate<Int32Array>(Int32Array, hashes.length);
  const loop = new Loop('rowsOfStretch', new LayoutScope(), [], (writer, out) =>
    writer.forEachRow((turn) => {
      const row = local(writer.i32(hashes.length - 1).sub(turn));
      const top = load
        .i32(wordAt(writer.array(hashes), row))
        .shr(1)
        .shr(writer.i32(31 - bits));
      writeKeep(writer, out, row, top.eq(writer.i32(stretch)));
    }),
  );
  return rows.subarray(0, loop.run(frameOfRows(hashes.length), filled(rows)));
}

function writeLinks(
  writer: LoopWriter,
  request: LinkRequest,
  keys: readonly ColumnExpr[],
  strays: I32,
  repeats: I32,
): void {
  const { table, bits, stretch } = request;
  const { hashBits } = table;
  const slots = new Slots(writer, () => table.heads);
  const stretchBytes = table.heads.byteLength / 2 ** bits;
  const writeLink = (hash: I32): void => {
    const row = writer.rowIn(0);
    // The filter goes by a hash's top bits too, so no two stretches share a byte of it.
    if (hashBits) setBit(writer.array(hashBits.words), local(hash.shr(writer.i32(hashBits.shift))));
    writeChainSearch(writer, table, slots, keys, hash, ({ slot, entry, tag }) =>
      when(
        slot
          .sub(slots.address)
          .sub(writer.i32(stretch * stretchBytes))
          .lt(writer.i32(stretchBytes)),
        () => {
          store.i32(wordAt(writer.array(table.next), row), entry);
          store.i32(repeats, load.i32(repeats).add(entry.ne(0)));
          store.i32(slot, row.add(1).or(tag));
        },
        () => writeKeep(writer, strays, row, constant('i32', 1)),
      ),
    );
  };
  slots.forEachHashed(() => load.i32(wordAt(writer.array(table.hashes), writer.rowIn(0))), [], writeLink);
}
