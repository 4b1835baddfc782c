// Which part of a spilled input each row goes to.

import type { SqlType } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { type Allocate, concatBatches } from '../../../core/vectors/vector-ops.js';
import { frameOfPlaces } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { column } from '../../expr/trees.js';
import { HashRouter, type Route } from '../hash/hash-router.js';
import { type OrderKey, orderOf } from '../sort/key-order.js';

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

/** Gives a function that routes batches, whose columns have these layouts. */
export function routerOf(routing: Routing, layouts: readonly Layout[]): (batch: Batch, allocate: Allocate) => Route {
  const types = layouts.map(({ type }) => type);
  if (routing.kind === 'range') return (batch, allocate) => routeByRange(routing, batch, types, allocate);
  const keys = routing.keys.map((key) => ({ ...key, expr: column(key.column, 'key', types[key.column]) }));
  const router = new HashRouter(scopeOfPlaces(layouts), keys, routing.parts, routing.seed);
  return (batch, allocate) => router.route(frameOfPlaces(batch), allocate);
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
