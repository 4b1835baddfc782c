import { BitloomError } from '../core/errors.js';

/** One line of CSV, or one JSON object. */
export const MAX_RECORD_BYTES = 64 * 2 ** 20;
export const MAX_FIELDS = 4096;
/** Of arrays and objects inside one value. */
export const MAX_VALUE_NESTING = 256;

export function recordTooLong(file: string, line: number): BitloomError {
  const reason = `a row is longer than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB; is a quote left open?`;
  return new BitloomError('limit', `${file}, line ${line}: ${reason}`, { file, line });
}

export function tooManyFields(file: string): BitloomError {
  return new BitloomError('limit', `${file} has more than the limit of ${MAX_FIELDS} columns`, { file });
}
