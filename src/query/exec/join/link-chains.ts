// Fills a join's hash table. Each thread links the rows whose hashes lead to its own stretch of the slots.
import { sum } from '../../../core/sum.js';
import type { Task } from '../../../core/tasks.js';
import { type Allocate, gatherNumbers } from '../../../core/vector-ops.js';
import { frameOfPlaces, keepRows } from '../../compile/frame.js';
import { shiftFor } from '../../compile/hashing.js';
import { Kernel, type Signature } from '../../compile/kernel.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { type Key, writeHash } from '../../compile/write-keys.js';
import { column } from '../../expr/trees.js';
import { MIN_PREFETCHED_KEYS, PREFETCH_ROWS, prefetchHomes } from '../hash/prefetch.js';
import { Arenas } from '../memory/arena.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { cannotMatch, type Rows, writeSearch } from './hashed-chains.js';
import type { JoinTable } from './join-table.js';

const SLOTS_PER_ROW = 3;

/** A hashed filter has at least this many bits a row, so about one in this many strangers passes it. */
const HASHED_BITS_PER_ROW = 16;

/** Each stretch tests every row's hash, and makes room to list them all. */
const MAX_STRETCHES = 8;

/** Nanoseconds to link one row. */
const LINK_COST = 20;

/** A table whose rows are hashed, and whose slots and filter are still empty. */
export interface UnlinkedTable extends Omit<JoinTable, 'chains' | 'rowsPerKey'> {
  readonly hashes: Int32Array;
  readonly heads: Int32Array;
  readonly next: Int32Array;
}

function keyKernel(
  { keys, layouts }: Rows,
  signature: Signature,
  write: (writer: RowWriter, writeKeys: () => Key[]) => void,
): Kernel {
  const exprs = keys.map((key) => column(key.column, 'key', layouts[key.column].type));
  return new Kernel(scopeOfPlaces(layouts), exprs, signature, (writer) =>
    write(writer, () => exprs.map(({ id }) => ({ operand: writer.column(id), layout: layouts[id] }))),
  );
}

export function hashRows(
  table: Rows & Pick<JoinTable, 'keyBits'>,
  withBits: boolean,
  allocate: Allocate,
): UnlinkedTable {
  const { length } = table;
  const hashes = allocate(Int32Array, length);
  keyKernel(table, ['hashRows', 'out'], (writer, writeKeys) =>
    writer.forEachRow(() => writer.line(`out[i] = ${writeHash(writer, writeKeys())};`)),
  ).run(frameOfPlaces(table), hashes);
  const shift = shiftFor(HASHED_BITS_PER_ROW * length);
  return {
    ...table,
    hashes,
    heads: allocate(Int32Array, 2 ** (32 - shiftFor(SLOTS_PER_ROW * length))).fill(0),
    next: allocate(Int32Array, length),
    hashBits: withBits ? { shift, words: allocate(Int32Array, 2 ** (27 - shift)).fill(0) } : null,
  };
}

export async function linkTable(scheduler: Scheduler, table: UnlinkedTable): Promise<JoinTable> {
  const { hashes, heads, next, ...rest } = table;
  const cost = LINK_COST * table.length;
  const bits =
    table.length < MIN_PREFETCHED_KEYS ? 0 : Math.ceil(Math.log2(Math.min(scheduler.parallelism(cost), MAX_STRETCHES)));
  const stretches = Array.from({ length: 2 ** bits }, (_, stretch) => ({ table, bits, stretch }));
  const results = await scheduler.runTasks(linkChains, stretches, cost);
  for (const rows of results.map(({ spilled }) => spilled).filter(({ length }) => length > 0)) {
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
  /** The top `bits` of the hashes that it takes are `stretch`. */
  readonly bits: number;
  readonly stretch: number;
  /** Only these rows, descending. */
  readonly rows?: Int32Array;
}

interface Linked {
  readonly repeats: number;
  /** The rows whose search ran out of the stretch, to be linked once no other thread is writing. */
  readonly spilled: Int32Array;
}

export const linkChains: Task<LinkRequest, Linked> = {
  name: 'query.link-chains',
  run({ table, bits, stretch, rows: given }, context): Linked {
    return context.local(Arenas).withTemporary('a join', (allocate) => {
      const rows = given ?? rowsOfStretch(table.hashes, bits, stretch, allocate);
      const hashes = gatherNumbers(table.hashes, rows, rows.length, allocate);
      if (table.hashBits) setHashBits(hashes, table.hashBits);
      const slots = table.heads.length >>> bits;
      const spilled: number[] = [];
      const link = keyKernel(table, ['linkChains', 'hashes', 'spilled'], (writer, writeKeys) =>
        writeLinks(writer, table, writeKeys, stretch * slots, slots),
      );
      const frame = keepRows(frameOfPlaces(table), rows, rows.length, allocate);
      return { repeats: link.run(frame, hashes, spilled), spilled: Int32Array.from(spilled) };
    });
  },
};

/** They descend, which leaves each chain in row order. */
function rowsOfStretch(hashes: Int32Array, bits: number, stretch: number, allocate: Allocate): Int32Array {
  const rows = allocate(Int32Array, hashes.length);
  let count = 0;
  for (let row = hashes.length - 1; row >= 0; row--) {
    rows[count] = row;
    count += +((hashes[row] >>> 1) >>> (31 - bits) === stretch);
  }
  return rows.subarray(0, count);
}

/** The filter goes by a hash's top bits too, so no two stretches share a word of it. */
function setHashBits(hashes: Int32Array, { words, shift }: NonNullable<JoinTable['hashBits']>): void {
  for (let i = 0; i < hashes.length; i++) {
    const bit = hashes[i] >>> shift;
    words[bit >>> 5] |= 1 << bit;
  }
}

function writeLinks(
  writer: RowWriter,
  table: UnlinkedTable,
  writeKeys: () => Key[],
  first: number,
  slots: number,
): void {
  const heads = writer.argument('heads', table.heads);
  writer.line('let repeats = 0, head = 0;');
  writer.block('for (let i = 0; i < count; i++)', () => {
    if (table.length >= MIN_PREFETCHED_KEYS) {
      const block = `${heads}, hashes, i, Math.min(i + ${PREFETCH_ROWS}, count)`;
      writer.line(`if ((i & ${PREFETCH_ROWS - 1}) === 0) ${writer.argument('prefetch', prefetchHomes)}(${block});`);
    }
    const row = writer.rowIn(0);
    const values = writeKeys();
    writer.line(`if (${cannotMatch(table, values)}) continue;`);
    writeSearch(writer, table, table.heads, writer.constant('hash', 'hashes[i]'), values);
    const isOutside = `(slot - ${writer.argument('first', first)}) >>> 0 >= ${writer.argument('slots', slots)}`;
    writer.block(`if (${isOutside})`, () => writer.line(`spilled.push(${row});`));
    writer.block('else', () => {
      writer.line(`repeats += +((${writer.argument('next', table.next)}[${row}] = head) !== 0);`);
      writer.line(`${heads}[slot] = (${row} + 1) | tag;`);
    });
  });
  writer.line('return repeats;');
}
