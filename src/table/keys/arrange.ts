import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { rangeCheck } from '../../core/values/cast.js';
import { formatValue } from '../../core/values/text-values.js';
import { isFloat, type SqlType } from '../../core/values/types.js';
import { addExact, type Exact } from '../../core/values/values.js';
import { type Batch, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { gatherBatch, gatherVector } from '../../core/vectors/vector-ops.js';
import { type Aggregation, type ColumnDefinition, keyPlaces, type TableSchema } from '../catalog.js';
import { columnComparator, keyComparator, keyOrder } from './compare-rows.js';

export function keysOf(batch: Batch, schema: TableSchema): Vector[] {
  return keyPlaces(schema).map((place) => batch.columns[place]);
}

/** One row's key, for a message. */
export function describeKey(schema: TableSchema, keys: readonly Vector[], row: number): string {
  const parts = keyPlaces(schema).map((place, part) => {
    const { name, type } = schema.columns[place];
    const value = valueAt(keys[part], row, type);
    return `${name} = ${value === null ? 'NULL' : quoteForMessage(formatValue(value, type))}`;
  });
  return parts.join(', ');
}

export function duplicateKey(schema: TableSchema, keys: readonly Vector[], row: number): BitloomError {
  const message = `duplicate key in table "${schema.name}": ${describeKey(schema, keys, row)}`;
  return new BitloomError('constraint', message, { sqlState: '23505' });
}

/** Rows with equal keys, oldest first: group g is `order[ends[g - 1], ends[g])`. */
interface Groups {
  readonly order: Int32Array;
  readonly ends: Int32Array;
}

function groupByKey(keys: readonly Vector[], order: Int32Array): Groups {
  const compare = keyComparator(keys, keys);
  const ends = new Int32Array(order.length);
  let count = 0;
  for (let i = 1; i < order.length; i++) if (compare(order[i - 1], order[i]) !== 0) ends[count++] = i;
  ends[count++] = order.length;
  return { order, ends: ends.subarray(0, count) };
}

/** Whether a newer row's value takes the place of the one kept so far. */
function preference(
  vector: Vector,
  aggregation: Exclude<Aggregation, 'sum'>,
): (newer: number, kept: number) => boolean {
  const { nulls } = vector;
  if (aggregation === 'replace') return () => true;
  if (aggregation === 'replace_if_not_null') return (newer) => !nulls?.[newer];
  const compare = columnComparator(vector, vector);
  const sign = aggregation === 'max' ? 1 : -1;
  return (newer, kept) => !nulls?.[newer] && (Boolean(nulls?.[kept]) || sign * compare(newer, kept) > 0);
}

function chooseValues(vector: Vector, aggregation: Exclude<Aggregation, 'sum'>, { order, ends }: Groups): Vector {
  const prefers = preference(vector, aggregation);
  let at = 0;
  const chosen = ends.map((end) => {
    let kept = order[at++];
    for (; at < end; at++) if (prefers(order[at], kept)) kept = order[at];
    return kept;
  });
  return gatherVector(vector, chosen, chosen.length);
}

function adder(type: SqlType): (a: Exact, b: Exact) => Exact {
  if (!isFloat(type)) return addExact;
  return type.kind === 'real' ? (a, b) => Math.fround(Number(a) + Number(b)) : (a, b) => Number(a) + Number(b);
}

function sumValues(vector: Vector, { name, type }: ColumnDefinition, { order, ends }: Groups): Vector {
  const add = adder(type);
  const check = isFloat(type) ? (sum: Exact): Exact => sum : rangeCheck(type);
  const sums = new VectorBuilder(type, ends.length);
  try {
    for (let group = 0, at = 0; group < ends.length; group++) {
      let sum: Exact | null = null;
      for (; at < ends[group]; at++) {
        const value = valueAt(vector, order[at], type) as Exact | null;
        if (value !== null) sum = sum === null ? value : add(sum, value);
      }
      sums.push(sum === null ? null : check(sum));
    }
  } catch (error) {
    if (!(error instanceof BitloomError)) throw error;
    throw new BitloomError(error.code, `the SUM in column "${name}": ${error.message}`, {
      ...error.details,
      column: name,
    });
  }
  return sums.finish();
}

function mergeGroups(batch: Batch, schema: TableSchema, groups: Groups): Batch {
  const columns = schema.columns.map((column, place) => {
    const aggregation = column.aggregation ?? 'replace';
    const vector = batch.columns[place];
    return aggregation === 'sum' ? sumValues(vector, column, groups) : chooseValues(vector, aggregation, groups);
  });
  return { length: groups.ends.length, columns };
}

/** Sorts rows by the table's key, and settles equal keys among them as its model says. Later rows are newer. */
export function arrangeByKey(batch: Batch, schema: TableSchema): Batch {
  if (batch.length < 2) return batch;
  const keys = keysOf(batch, schema);
  const order = keyOrder(keys);
  const groups = schema.model === 'duplicate' ? undefined : groupByKey(keys, order);
  if (!groups || groups.ends.length === batch.length) {
    return order.every((row, place) => row === place) ? batch : gatherBatch(batch, order, order.length);
  }
  if (schema.model !== 'primary') return mergeGroups(batch, schema, groups);
  throw duplicateKey(schema, keys, order[groups.ends.findIndex((end, group) => end !== group + 1)]);
}
