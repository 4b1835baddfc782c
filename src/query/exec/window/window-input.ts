import type { SqlType } from '../../../core/values/types.js';
import type { Vector } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import type { WindowFrame, WindowOptions } from '../../logical/plan.js';
import type { OrderKey } from '../sort/key-order.js';

/** What begins at a row. Peers are the rows of one partition that are equal in every ORDER BY key. */
export enum RowBoundary {
  None,
  Peers,
  Partition,
}

/** Each row's ORDER BY key, and the value of it that the row's frame reaches. */
export interface RangeLimit {
  readonly keys: Vector;
  readonly limits: Vector;
  /** It has room for both. */
  readonly type: SqlType;
}

export interface WindowInput {
  /** Row numbers, by partition and then in the window's order. */
  readonly rows: Int32Array;
  /** One for each place in `rows`. Under a ROWS frame, peers may be left unmarked. */
  readonly boundaries: Uint8Array;
  readonly args: readonly Vector[];
  readonly argTypes: readonly SqlType[];
  readonly frame: WindowFrame | undefined;
  /** For each end of a RANGE frame that has an offset. */
  readonly limits: readonly RangeLimit[];
  readonly options: WindowOptions;
  readonly order: readonly OrderKey[];
  /** The type of the function's result. */
  readonly type: SqlType;
  /** For memory that the result does not keep. */
  readonly temporary: Allocate;
}

/** Visits the places from `first` up to `next`, for each partition. */
export function forEachPartition(boundaries: Uint8Array, visit: (first: number, next: number) => void): void {
  const { length } = boundaries;
  for (let first = 0, next = 1; first < length; first = next++) {
    while (next < length && boundaries[next] !== RowBoundary.Partition) next++;
    visit(first, next);
  }
}

/** Gives a value for each row, in the rows' own order. */
export type WindowFunction = (input: WindowInput, allocate: Allocate) => Vector;
