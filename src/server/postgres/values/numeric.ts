// PostgreSQL's binary NUMERIC: digits in base 10,000, and the weight of the first.
import { BodyReader, malformed } from '../wire/body-reader.js';
import type { MessageWriter } from '../wire/message-writer.js';

const GROUP = 4;
const BASE = 10 ** GROUP;
const HEADER_BYTES = 8;
const POSITIVE = 0;
const NEGATIVE = 0x4000;
const NOT_FINITE: Readonly<Record<number, string>> = { 49152: 'NaN', 53248: 'Infinity', 61440: '-Infinity' };
/** Far past any DECIMAL or DOUBLE. It keeps ten bytes from growing into a hundred thousand digits. */
const MAX_PLACES = 400;

export function writeNumeric(writer: MessageWriter, text: string): void {
  const negative = text.startsWith('-');
  const [whole, fraction = ''] = text.slice(negative ? 1 : 0).split('.');
  const wholeGroups = Math.ceil(whole.length / GROUP);
  const padded = whole.padStart(wholeGroups * GROUP, '0') + fraction;
  const digits: number[] = [];
  let weight = wholeGroups - 1;
  for (let at = 0; at < padded.length; at += GROUP) {
    const digit = Number(padded.slice(at, at + GROUP).padEnd(GROUP, '0'));
    if (digit === 0 && digits.length === 0) weight--;
    else digits.push(digit);
  }
  while (digits.at(-1) === 0) digits.pop();
  writer.int32(HEADER_BYTES + 2 * digits.length).int16(digits.length);
  writer
    .int16(digits.length === 0 ? 0 : weight)
    .int16(negative ? NEGATIVE : POSITIVE)
    .int16(fraction.length);
  for (const digit of digits) writer.int16(digit);
}

export function readNumeric(bytes: Buffer): string {
  const reader = new BodyReader(bytes);
  const [count, weight, sign, scale] = [reader.uint16(), reader.int16(), reader.uint16(), reader.uint16()];
  const digits = reader.list(() => reader.uint16(), count);
  reader.end();
  if (sign in NOT_FINITE) return NOT_FINITE[sign];
  const valid = (sign === POSITIVE || sign === NEGATIVE) && digits.every((digit) => digit < BASE);
  if (!valid) throw malformed('a NUMERIC has a bad sign or digit');
  if (Math.max(weight * GROUP, scale) > MAX_PLACES) throw malformed(`a NUMERIC has over ${MAX_PLACES} digits`);
  const spell = (first: number, groups: number): string =>
    Array.from({ length: groups }, (_, at) => String(digits[first + at] ?? 0).padStart(GROUP, '0')).join('');
  const whole = BigInt(spell(0, weight + 1));
  const fraction = spell(weight + 1, Math.ceil(scale / GROUP)).slice(0, scale);
  return `${sign === NEGATIVE ? '-' : ''}${whole}${scale > 0 ? '.' : ''}${fraction}`;
}
