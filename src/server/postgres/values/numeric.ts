// PostgreSQL's binary NUMERIC: digits in base 10,000, and the weight of the first.
import { type Exact, exact } from '../../../api/values/spellings.js';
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

/** By a scale's remainder in groups, the power of ten that holds the decimal digits of the last group. */
const LAST_GROUP_BASES = [BASE, 10, 100, 1000];
/** The digits of the value being written, lowest first. */
const lowestFirst = new Int16Array(MAX_PLACES / GROUP);

/** Fills `lowestFirst`, and returns how many digits there are. */
function splitDigits(magnitude: Exact, scale: number): number {
  let base = LAST_GROUP_BASES[scale % GROUP];
  let count = 0;
  let rest = magnitude;
  for (; typeof rest === 'bigint'; base = BASE) {
    lowestFirst[count++] = Number(rest % BigInt(base)) * (BASE / base);
    rest = exact(rest / BigInt(base));
  }
  for (; rest > 0; base = BASE) {
    const higher: number = Math.floor(rest / base);
    lowestFirst[count++] = (rest - higher * base) * (BASE / base);
    rest = higher;
  }
  return count;
}

export function writeNumeric(writer: MessageWriter, unscaled: Exact, scale: number): void {
  const count = splitDigits(unscaled < 0 ? -unscaled : unscaled, scale);
  let zeros = 0;
  while (zeros < count && lowestFirst[zeros] === 0) zeros++;
  const weight = count === 0 ? 0 : count - 1 - Math.ceil(scale / GROUP);
  writer.int32(HEADER_BYTES + 2 * (count - zeros)).int16(count - zeros);
  writer
    .int16(weight)
    .int16(unscaled < 0 ? NEGATIVE : POSITIVE)
    .int16(scale);
  for (let at = count - 1; at >= zeros; at--) writer.int16(lowestFirst[at]);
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
