// The binary forms of the types of time. PostgreSQL's dates and timestamps count from 2000-01-01.
import { BitloomError } from '../../../api/index.js';
import { addExact, type Exact, intervalText, textAt, unpackInterval } from '../../../api/values/spellings.js';
import type { Codec } from './values.js';

const EPOCH_DAYS = 10_957;
const EPOCH_MICROS = EPOCH_DAYS * 86_400_000_000;

function inRange(text: string | undefined, rule = 'a date must be in the years 1 to 9999'): string {
  if (text !== undefined) return text;
  throw new BitloomError('data', rule, { sqlState: '22008' });
}

export const DATE_CODEC: Codec = {
  sqlType: 'DATE',
  read: (bytes) => inRange(textAt(BigInt(bytes.readInt32BE() + EPOCH_DAYS), 'date')),
  write: (writer, days) => writer.int32(4).int32(Number(days) - EPOCH_DAYS),
};

export function timestampCodec(kind: 'timestamp' | 'timestamptz'): Codec {
  return {
    sqlType: kind.toUpperCase(),
    read: (bytes) => inRange(textAt(bytes.readBigInt64BE() + BigInt(EPOCH_MICROS), kind)),
    write: (writer, micros) => writer.int32(8).int64(addExact(micros as Exact, -EPOCH_MICROS)),
  };
}

export const TIME_CODEC: Codec = {
  sqlType: 'TIME',
  read: (bytes) => inRange(textAt(bytes.readBigInt64BE(), 'time'), 'a time must be from 00:00 to 24:00'),
  write: (writer, micros) => writer.int32(8).int64(micros as Exact),
};

export const INTERVAL_CODEC: Codec = {
  sqlType: 'INTERVAL',
  read: (bytes) =>
    intervalText({ micros: bytes.readBigInt64BE(), days: bytes.readInt32BE(8), months: bytes.readInt32BE(12) }),
  write(writer, value) {
    const { micros, days, months } = unpackInterval(value as Exact);
    writer.int32(16).int64(micros).int32(days).int32(months);
  },
};
