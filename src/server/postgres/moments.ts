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

function spell(sinceEpoch: number): string {
  const time = EPOCH + sinceEpoch;
  if (time >= FIRST && time < AFTER_LAST) return new Date(time).toISOString().slice(0, SECONDS_END).replace('T', ' ');
  throw new BitloomError('data', 'a date must be in the years 1 to 9999', { sqlState: '22008' });
}
