// Rows in memory that will be used again have a type of their own, so that they cannot be kept by accident.
import { type Batch, sliceBatch, type Vector } from '../vectors/vector.js';
import { copyVector } from '../vectors/vector-ops.js';

declare const content: unique symbol;

/** Shows nothing of its rows but their count. The mark exists only for the compiler. */
interface Lent<T> {
  readonly length: number;
  readonly [content]: T;
}

/**
 * A vector or a batch that is valid only until its loan ends, dictionaries included. An owned one can stand in for it,
 * but not the reverse: the ways out are `peek` and `keep`.
 */
export type Borrowed<T extends Vector | Batch> = T | Lent<T>;

/** For reading at once. Nothing that shares the result's memory may outlive the loan. */
export function peek<T extends Vector | Batch>(borrowed: Borrowed<T>): T {
  return borrowed as T;
}

/** A copy that shares no memory with the loan. */
export function keep(batch: Borrowed<Batch>): Batch {
  return { length: batch.length, columns: peek(batch).columns.map(copyVector) };
}

export function borrowedBatch(length: number, columns: readonly Borrowed<Vector>[]): Borrowed<Batch> {
  return { length, columns: columns as readonly Vector[] };
}

/** Rows `start` up to `end`, under the same loan. */
export function sliceBorrowed(batch: Borrowed<Batch>, start: number, end: number): Borrowed<Batch> {
  return sliceBatch(peek(batch), start, end);
}
