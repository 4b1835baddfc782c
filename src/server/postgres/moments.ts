// PostgreSQL's binary dates and times count from 2000-01-01.
import { BitloomError } from '../../api/index.js';

const EPOCH = Date.UTC(2000, 0, 1);
const MILLISECONDS_PER_DAY = 86_400_000;
const MICROS_PER_SECOND = 1_000_000n;
const SECONDS_END = 'YYYY-MM-DD hh:mm:ss'.length;
const FIRST = Date.parse('0001-01-01');
const AFTER_LAST = Date.parse('+010000-01-01');

export function daysOf(date: string): number {
  return (Date.parse(date) - EPOCH) / MILLISECONDS_PER_DAY;
}

export function microsOf(timestamp: string): bigint {
  const milliseconds = Date.parse(`${timestamp.slice(0, SECONDS_END).replace(' ', 'T')}Z`) - EPOCH;
  return BigInt(milliseconds) * 1000n + BigInt(timestamp.slice(SECONDS_END + 1).padEnd(6, '0'));
}

export function dateAt(days: number): string {
  return spell(days * MILLISECONDS_PER_DAY).slice(0, 'YYYY-MM-DD'.length);
}

export function timestampAt(micros: bigint): string {
  const fraction = ((micros % MICROS_PER_SECOND) + MICROS_PER_SECOND) % MICROS_PER_SECOND;
  return `${spell(Number((micros - fraction) / 1000n))}.${String(fraction).padStart(6, '0')}`;
}

const ZONED = /^(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(\.\d+)? ?(?:Z|([+-])(\d\d)(?::?(\d\d))?(?::(\d\d))?)?$/;

/** The text of a TIMESTAMPTZ as a TIMESTAMP in UTC. */
export function inUtc(text: string): string {
  const [, local, fraction = '', sign, hours = 0, minutes = 0, seconds = 0] = ZONED.exec(text) ?? [];
  const milliseconds = local ? Date.parse(`${local.replace(' ', 'T')}Z`) - EPOCH : Number.NaN;
  // Date.parse would carry 30 February into March.
  if (Number.isNaN(milliseconds) || spell(milliseconds) !== local.replace('T', ' ')) {
    throw new BitloomError('data', 'a TIMESTAMPTZ must be like 2024-05-17 08:30:00+02', { sqlState: '22007' });
  }
  const offset = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return spell(sign === '-' ? milliseconds + offset : milliseconds - offset) + fraction;
}

function spell(sinceEpoch: number): string {
  const time = EPOCH + sinceEpoch;
  if (time >= FIRST && time < AFTER_LAST) return new Date(time).toISOString().slice(0, SECONDS_END).replace('T', ' ');
  throw new BitloomError('data', 'a date must be in the years 1 to 9999', { sqlState: '22008' });
}
