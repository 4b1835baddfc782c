// The spellings of UUID and BYTEA, as PostgreSQL has them.
import { type Exact, exact } from '../values/values.js';

const UUID = /^(?:[\da-f]{4}-?){7}[\da-f]{4}$/i;

export function parseUuid(text: string): Exact | undefined {
  const bare = text.startsWith('{') && text.endsWith('}') ? text.slice(1, -1) : text;
  return UUID.test(bare) ? exact(BigInt(`0x${bare.replaceAll('-', '')}`)) : undefined;
}

export function formatUuid(value: Exact): string {
  const hex = value.toString(16).padStart(32, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** A BYTEA is held as a string with one character, from U+0000 to U+00FF, for each byte. */
export function byteaOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
}

export function bytesOfBytea(value: string): Buffer {
  return Buffer.from(value, 'latin1');
}

/** Reads `\x` and pairs of hexadecimal digits; or else text as UTF-8, with `\\` and `\` before three octal digits. */
export function parseBytea(text: string): string | undefined {
  if (text.startsWith('\\x')) {
    const hex = text.slice(2).replace(/\s/g, '');
    return hex.length % 2 === 0 && !/[^\da-f]/i.test(hex) ? byteaOf(Buffer.from(hex, 'hex')) : undefined;
  }
  let isValid = true;
  const value = byteaOf(Buffer.from(text)).replace(/\\(\\|[0-3][0-7][0-7])?/g, (_, escaped: string | undefined) => {
    isValid &&= escaped !== undefined;
    return escaped === '\\' ? escaped : String.fromCharCode(Number.parseInt(escaped ?? '0', 8));
  });
  return isValid ? value : undefined;
}

export function formatBytea(value: string): string {
  return `\\x${bytesOfBytea(value).toString('hex')}`;
}
