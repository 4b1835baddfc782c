import { BitloomError } from '../api/index.js';

/** The bytes for `COPY ... FROM STDIN`. Input that was read to its end, as a script is, must not pass for no rows. */
export function rowsFromStdin(): AsyncIterable<Uint8Array> {
  if (!process.stdin.isTTY && !process.stdin.readableEnded) return process.stdin;
  const message = 'COPY FROM STDIN needs rows piped to standard input, and its statement in an argument or --file';
  throw new BitloomError('invalid', message);
}
