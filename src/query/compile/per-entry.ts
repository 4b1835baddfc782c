import type { BytesVector } from '../../core/vector.js';
import { withCapacity } from '../../core/vector-builder.js';
import { rememberLast } from '../functions/function.js';
import type { BytesOperand, Operand, Source } from './operand.js';
import type { RowWriter } from './row-writer.js';

// Work on text that is done once for each entry of a dictionary, or for a whole page at once, rather than row by row.
// Frames arrive in runs that share a dictionary, so it is enough to remember the last.

/** A place for one 32-bit result about the operand's dictionary entry, 0 at first. Undefined if it has no entry. */
export function entryMemo(writer: RowWriter, operand: Operand): Source | undefined {
  if (operand.form !== 'bytes' || !operand.entry?.isDictionary) return undefined;
  const memoOf = writer.argument(
    'memoOf',
    rememberLast((dictionary: BytesVector) => new Int32Array(dictionary.length + 1)),
  );
  return `${writer.hoist('memo', `${memoOf}(${operand.entry.vector})`)}[${operand.entry.index}]`;
}

export interface BulkTest {
  /** Sets `flags[i]` to 1 or 0 for each entry. */
  flagEntries(vector: BytesVector, flags: Uint8Array): void;
  /** What that costs for an entry, where testing one row costs 1. */
  readonly bulkCost: number;
}

/** `rowTest`, or a look at the flags of the operand's whole vector once enough of its rows have come to pay for them. */
export function writeEntryTest(writer: RowWriter, { entry }: BytesOperand, test: BulkTest, rowTest: Source): Source {
  if (!entry || (!entry.isDictionary && test.bulkCost >= 1)) return rowTest;
  let flags: Uint8Array = new Uint8Array(0);
  const stateOf = rememberLast((vector: BytesVector) => ({ owed: vector.length * test.bulkCost, flagged: false }));
  const flagsOf = writer.argument('flagsOf', (vector: BytesVector, count: number): Uint8Array | null => {
    const state = stateOf(vector);
    state.owed -= count;
    if (state.owed <= 0 && !state.flagged) {
      flags = withCapacity(flags, vector.length + 1);
      test.flagEntries(vector, flags);
      state.flagged = true;
    }
    return state.flagged ? flags : null;
  });
  const found = writer.hoist('flags', `${flagsOf}(${entry.vector}, count)`);
  return `${found} !== null ? ${found}[${entry.index}] === 1 : ${rowTest}`;
}
