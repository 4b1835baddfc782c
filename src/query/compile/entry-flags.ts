import type { BytesVector } from '../../core/vector.js';
import { rememberLast } from '../functions/function.js';
import type { Source } from './operand.js';
import type { RowWriter } from './row-writer.js';

/** A test of text that can also be run on a whole vector at once. */
export interface BytesMatcher {
  matches(bytes: Uint8Array, start: number, end: number): boolean;
  /** Sets `flags[i]` to 1 or 0 for each entry. */
  flagEntries(vector: BytesVector, flags: Uint8Array): void;
}

/** An array that tells, for each entry of a dictionary, whether it matches. */
export function perEntryFlags(writer: RowWriter, dictionary: Source, matcher: BytesMatcher): Source {
  const flagsOf = rememberLast((vector: BytesVector) => {
    // The code of a NULL row is 0 even when the dictionary is empty.
    const flags = new Uint8Array(vector.length + 1);
    matcher.flagEntries(vector, flags);
    return flags;
  });
  return writer.hoist('flags', `${writer.argument('flagsOf', flagsOf)}(${dictionary})`);
}
