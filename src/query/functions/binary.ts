// Functions of BYTEA and UUID.
import { isUtf8 } from 'node:buffer';
import { BitloomError } from '../../core/errors.js';
import { byteaOf, bytesOfBytea, parseUuid } from '../../core/text/binary.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { checkTextLength } from '../../core/text/long-text.js';
import { BYTEA, TEXT, UUID } from '../../core/values/types.js';
import type { Exact } from '../../core/values/values.js';
import { badArgument, type FunctionTable, fixed } from './function.js';

/** What each spelling may hold, once its white space is gone. */
const SPELLINGS = { hex: /^[\da-f]*$/i, base64: /^[\w+/]*={0,2}$/ } as const;

function spellingOf(format: string): keyof typeof SPELLINGS {
  const name = format.toLowerCase();
  if (name === 'hex' || name === 'base64') return name;
  throw new BitloomError(
    'unsupported',
    `Bitloom supports the encodings 'hex' and 'base64', not ${quoteForMessage(format)}`,
  );
}

/** As in PostgreSQL, base64 is broken into lines of 76 characters. */
function encode(value: string, format: string): string {
  checkTextLength(2 * value.length);
  const spelling = spellingOf(format);
  const text = bytesOfBytea(value).toString(spelling);
  return spelling === 'base64' ? text.replace(/.{76}/g, '$&\n') : text;
}

function decode(text: string, format: string): string {
  const spelling = spellingOf(format);
  const bare = text.replace(/\s/g, '');
  if (!SPELLINGS[spelling].test(bare) || bare.includes('_') || bare.length % (spelling === 'hex' ? 2 : 4) !== 0)
    throw badArgument(`${quoteForMessage(text)} is not valid ${spelling}`);
  return byteaOf(Buffer.from(bare, spelling));
}

function requireUtf8(encoding: string): void {
  if (!/^utf-?8$/i.test(encoding))
    throw new BitloomError('unsupported', `Bitloom supports the encoding UTF8, not ${quoteForMessage(encoding)}`);
}

function convertFrom(value: string, encoding: string): string {
  requireUtf8(encoding);
  const bytes = bytesOfBytea(value);
  if (!isUtf8(bytes)) throw new BitloomError('data', 'the bytes are not UTF-8', { sqlState: '22021' });
  return bytes.toString();
}

function convertTo(text: string, encoding: string): string {
  requireUtf8(encoding);
  return byteaOf(Buffer.from(text));
}

export const BINARY_FUNCTIONS: FunctionTable = {
  encode: fixed([BYTEA, TEXT], TEXT, encode),
  decode: fixed([TEXT, TEXT], BYTEA, decode),
  convert_from: fixed([BYTEA, TEXT], TEXT, convertFrom),
  convert_to: fixed([TEXT, TEXT], BYTEA, convertTo),
  gen_random_uuid: { ...fixed([], UUID, () => parseUuid(crypto.randomUUID()) as Exact), volatile: true },
};
