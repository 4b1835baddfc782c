import type { Bounds } from '../values/values.js';
import type { Batch } from '../vectors/vector.js';
import type { Borrowed } from './borrowed.js';

/** Rows that may lie in their maker's shared memory. They stay valid until they are given back, or the loan ends. */
export interface Loan {
  readonly batches: AsyncIterable<Borrowed<Batch>> | Iterable<Borrowed<Batch>>;
  /** Says that the next `rows` rows, in order, are no longer being read. */
  giveBack?(rows: number): void;
  /** How many rows there will be in all, judging by those so far. */
  readonly expectedRows?: number | undefined;
  /** Rough bounds on all of an exact column's values, if any are known. Ask after the first batch, or the end. */
  boundsOf?(column: number): Bounds<number> | undefined;
}

/** The same loan, with a call for each batch as it is read. */
export function watchLoan(loan: Loan, onBatch: (batch: Borrowed<Batch>) => void): Loan {
  async function* batches(): AsyncGenerator<Borrowed<Batch>> {
    for await (const batch of loan.batches) {
      onBatch(batch);
      yield batch;
    }
  }
  return {
    batches: batches(),
    giveBack: (rows) => loan.giveBack?.(rows),
    boundsOf: (column) => loan.boundsOf?.(column),
  };
}

/** Makes something of lent rows. However its results end, no thread is still reading the rows by then. */
export type Borrower<T> = (loan: Loan) => AsyncIterable<T>;
