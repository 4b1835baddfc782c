import { BitloomError, JsonNumber } from '../../api/index.js';
import { fromJsonText } from '../../api/values/spellings.js';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** As `JSON.parse`, except that a number which that would round keeps all its digits. */
export function parseJsonBody(bytes: Buffer): unknown {
  try {
    // A long integer is no bigint here: the API refuses it as a key or an amount, since the sender may have rounded it.
    return fromJsonText(UTF8.decode(bytes), (text) => new JsonNumber(text));
  } catch (error) {
    throw new BitloomError('invalid', `the body is not valid JSON: ${(error as Error).message}`);
  }
}
