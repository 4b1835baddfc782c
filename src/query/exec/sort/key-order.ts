// A place in the order of some keys, as a condition that rows can be filtered by.

import { type SortOptions, sortRows } from '../../../core/sorting/sort-rows.js';
import { BOOLEAN } from '../../../core/values/types.js';
import { ALL_VALUES, complement, NO_VALUES, setOfComparison, type ValueSet } from '../../../core/values/value-set.js';
import type { Value } from '../../../core/values/values.js';
import { type Batch, valueAt } from '../../../core/vectors/vector.js';
import type { Layout } from '../../compile/layout.js';
import type { Expr } from '../../expr/expr.js';
import { isNull, within } from '../../expr/predicates.js';
import { anyOf, FALSE, TRUE } from '../../expr/trees.js';

export interface OrderKey {
  /** Its place among the batch's columns. */
  readonly column: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** The batch's row numbers in the order of the keys. */
export function orderOf(batch: Batch, keys: readonly OrderKey[], options?: SortOptions): Int32Array {
  return sortRows(
    keys.map((key) => ({ ...key, vector: batch.columns[key.column] })),
    batch.length,
    options,
  );
}

export function keyValuesAt(batch: Batch, layouts: readonly Layout[], keys: readonly OrderKey[], row: number): Value[] {
  return keys.map(({ column }) => valueAt(batch.columns[column], row, layouts[column].type));
}

/** The values of a key that sort before some value, or with it. */
export interface Cutoff {
  readonly values: ValueSet;
  readonly nulls: boolean;
}

export function cutoffAt({ descending, nullsFirst }: OrderKey, value: Value, orEqual: boolean): Cutoff {
  if (value === null) return { values: nullsFirst ? NO_VALUES : ALL_VALUES, nulls: orEqual };
  const comparison = descending ? (orEqual ? '>=' : '>') : orEqual ? '<=' : '<';
  return { values: setOfComparison(comparison, value), nulls: nullsFirst };
}

export function testOf(expr: Expr, { values, nulls }: Cutoff): Expr {
  return anyOf([within(expr, values), ...(nulls ? [isNull(expr)] : [])]);
}

/** Whether a row sorts before one whose keys are `values`. The first key that differs decides. */
export function sortsBefore(exprs: readonly Expr[], keys: readonly OrderKey[], values: readonly Value[]): Expr {
  const branches = keys.flatMap((key, i) => {
    const before = testOf(exprs[key.column], cutoffAt(key, values[i], false));
    if (i === keys.length - 1) return [before];
    const notAfter = cutoffAt(key, values[i], true);
    const after = testOf(exprs[key.column], { values: complement(notAfter.values), nulls: !notAfter.nulls });
    return [before, TRUE, after, FALSE];
  });
  return keys.length === 1 ? branches[0] : { kind: 'case', type: BOOLEAN, args: branches };
}
