// Which part of a spilled input each row goes to.

import { mixBits } from '../../../core/byte-interner.js';
import type { SqlType } from '../../../core/types.js';
import type { Batch } from '../../../core/vector.js';
import { type Allocate, concatBatches } from '../../../core/vector-ops.js';
import { hashRows } from '../../../index/bloom/value-hash.js';
import { orderByPartition } from '../aggregate/partitions.js';
import { type OrderKey, orderOf } from '../sort/key-order.js';

/** A part's number fits in a byte. */
export const MAX_PARTS = 256;

export interface HashKey {
  /** Its place among the batch's columns. */
  readonly column: number;
  /** If not, a row with a NULL here equals no other, and may go anywhere. */
  readonly nullsMatch: boolean;
}

/** Rows with equal keys share a part. Another `seed` divides the keys differently. */
export interface HashRouting {
  readonly kind: 'hash';
  readonly keys: readonly HashKey[];
  readonly seed: number;
  readonly parts: number;
}

/**
 * Parts follow the order of the keys. Part 2i + 1 has the rows that tie with bound i, so a key that is too common for
 * memory needs no sort. The even parts have the rows between.
 */
export interface RangeRouting {
  readonly kind: 'range';
  readonly keys: readonly OrderKey[];
  /** In order, with a column for each key. */
  readonly bounds: Batch;
  readonly parts: number;
}

export type Routing = HashRouting | RangeRouting;

/** A batch's row numbers by part. Those of part p end at `ends[p]`, and rows with equal keys keep their order. */
export interface Route {
  readonly rows: Int32Array;
  readonly ends: Int32Array;
}

export function routeOf(routing: Routing, batch: Batch, types: readonly SqlType[], allocate: Allocate): Route {
  return routing.kind === 'hash'
    ? routeByHash(routing, batch, types, allocate)
    : routeByRange(routing, batch, types, allocate);
}

function routeByHash(
  { keys, seed, parts }: HashRouting,
  { columns, length }: Batch,
  types: readonly SqlType[],
  allocate: Allocate,
): Route {
  const mixed = allocate<Int32Array>(Int32Array, length).fill(mixBits(seed));
  for (const { column, nullsMatch } of keys) {
    const { nulls } = columns[column];
    const hashes = hashRows(columns[column], types[column]);
    if (nulls) for (let row = 0; row < length; row++) if (nulls[row]) hashes[row] = nullsMatch ? 0 : row;
    for (let row = 0; row < length; row++) mixed[row] = mixBits((Math.imul(mixed[row], 31) + hashes[row]) | 0);
  }
  const assigned = allocate<Uint8Array>(Uint8Array, length);
  const ends = new Int32Array(parts);
  for (let row = 0; row < length; row++) {
    assigned[row] = Math.imul(mixed[row] >>> 16, parts) >>> 16;
    ends[assigned[row]]++;
  }
  return { rows: orderByPartition(assigned, ends, allocate(Int32Array, length)), ends };
}

/** Sorts the rows between two copies of the bounds. The sort is stable, so a bound's copies enclose its ties. */
function routeByRange(
  { keys, bounds, parts }: RangeRouting,
  { columns, length }: Batch,
  types: readonly SqlType[],
  allocate: Allocate,
): Route {
  const own = { length, columns: keys.map(({ column }) => columns[column]) };
  const keyTypes = keys.map(({ column }) => types[column]);
  const rows = orderOf(
    concatBatches([bounds, own, bounds], keyTypes, allocate),
    keys.map((key, column) => ({ ...key, column })),
    { allocate },
  );
  const ends = new Int32Array(parts).fill(length);
  let [count, opened, closed, part] = [0, 0, 0, 0];
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i] - bounds.length;
    if (row >= 0 && row < length) {
      rows[count++] = row;
      continue;
    }
    if (row < 0) opened++;
    else closed++;
    for (; part < 2 * closed + Number(opened > closed); part++) ends[part] = count;
  }
  return { rows, ends };
}
