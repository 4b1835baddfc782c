import type { FileMetaData, ParquetParsers } from 'hyparquet';
import { parquetReadObjects } from 'hyparquet';
import { divideExact } from '../../core/rounding.js';
import { formatDate, formatTimestamp } from '../../core/text/dates.js';
import { DOUBLE, TEXT } from '../../core/types.js';
import { exact } from '../../core/values.js';
import type { Vector } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { jsonText } from '../json/json-text.js';
import { DECOMPRESSORS, readRange } from './pages.js';
import type { RowRange } from './read-column.js';

/** The library's own would make `Date`s, which stop at milliseconds. */
const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (millis) => formatTimestamp(exact(millis * 1000n)),
  timestampFromMicroseconds: (micros) => formatTimestamp(exact(micros)),
  timestampFromNanoseconds: (nanos) => formatTimestamp(divideExact(exact(nanos), 1000, 'floor')),
  dateFromDays: formatDate,
  jsonFromBytes: (bytes) => Buffer.from(bytes).toString(),
};

export function asyncBuffer(file: SharedFile): { byteLength: number; slice(start: number, end?: number): ArrayBuffer } {
  return { byteLength: file.size, slice: (start, end = file.size) => readRange(file, start, end).buffer };
}

/** A column of lists, maps or structs, as JSON text. `metadata` has the one row group. */
export async function readNestedColumn(
  file: SharedFile,
  metadata: FileMetaData,
  name: string,
  range: RowRange,
): Promise<Vector> {
  const rows = await parquetReadObjects({
    file: asyncBuffer(file),
    metadata,
    columns: [name],
    rowStart: range.start,
    rowEnd: range.end,
    compressors: DECOMPRESSORS,
    parsers: PARSERS,
  });
  if (rows.length !== range.end - range.start) throw new RangeError('a column has fewer rows than its row group');
  return vectorOf(
    rows.map((row) => (row[name] === null || row[name] === undefined ? null : toJson(row[name]))),
    TEXT,
  );
}

function toJson(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'number') return jsonText(value, DOUBLE);
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object') return String(value);
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, toJson).join(',')}]`;
  return `{${Object.entries(value)
    .map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`)
    .join(',')}}`;
}
