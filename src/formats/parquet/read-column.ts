import type { ColumnMetaData, SchemaElement } from 'hyparquet';
import { dataViewOf } from '../../core/bytes.js';
import { rank } from '../../core/rank.js';
import type { SqlType } from '../../core/types.js';
import { type BytesVector, sliceVector, type Vector } from '../../core/vector.js';
import { concatVectors, constantVector, gatherVector, totalLength } from '../../core/vector-ops.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { readHybrid, repeatedBit } from './hybrid.js';
import { type Page, pagesOf } from './pages.js';
import { decodeValues } from './values.js';

/** Rows `start` up to `end` of a row group. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

/** Sorting a text dictionary costs less than copying its entries into every row, if it is small or they repeat. */
const SMALL_DICTIONARY = 4096;
const MIN_REPEATS = 8;
const MAX_KEPT_DICTIONARY = 2 ** 16;

/** What one slice of a row group leaves for the next: a column's dictionary, and a page that runs on past it. */
export interface ColumnCarry {
  dictionary?: Vector;
  page?: { readonly firstRow: number; readonly vector: Vector };
}

/** Reads a column that is not nested. Pages outside the range are passed over. */
export function readFlatColumn(
  file: SharedFile,
  chunk: ColumnMetaData,
  element: SchemaElement,
  type: SqlType,
  { start, end }: RowRange,
  carry: ColumnCarry,
): Vector {
  const parts: Vector[] = [];
  let row = 0;
  for (const page of pagesOf(file, chunk)) {
    const { dictionary_page_header: entries, data_page_header: v1, data_page_header_v2: v2 } = page.header;
    if (entries && !carry.dictionary) {
      const values = decodeValues(page.read().content, 'PLAIN', entries.num_values, element);
      carry.dictionary = asDictionary(values, type, Number(chunk.num_values));
    }
    const count = (v1 ?? v2)?.num_values ?? 0;
    if (count < 0 || count > Number(chunk.num_values)) throw new RangeError('a page has more rows than its row group');
    if (count > 0 && row + count > start) {
      const vector =
        carry.page?.firstRow === row ? carry.page.vector : readPage(page, count, element, carry.dictionary, type);
      carry.page = row + count > end ? { firstRow: row, vector } : undefined;
      parts.push(sliceVector(vector, Math.max(start - row, 0), Math.min(end - row, count)));
    }
    row += count;
    if (row >= end) break;
  }
  if (totalLength(parts) !== end - start) throw new RangeError('a column has fewer rows than its row group');
  return concatVectors(parts, type);
}

function asDictionary(entries: Vector, type: SqlType, rows: number): Vector {
  const most = Math.min(MAX_KEPT_DICTIONARY, Math.max(SMALL_DICTIONARY, rows / MIN_REPEATS));
  if (type.kind !== 'text' || entries.length === 0 || entries.length > most) return entries;
  const { values, codes } = rank([entries]);
  const dictionary = values as BytesVector;
  return { kind: 'dictionary', length: entries.length, nulls: null, codes: Uint16Array.from(codes), dictionary };
}

function readPage(
  page: Page,
  count: number,
  element: SchemaElement,
  dictionary: Vector | undefined,
  type: SqlType,
): Vector {
  const { data_page_header: v1, data_page_header_v2: v2 } = page.header;
  const encoding = (v1 ?? v2)?.encoding ?? 'PLAIN';
  let { levels, content } = page.read();
  let places: Int32Array | undefined;
  let present = count;
  if (element.repetition_type !== 'REQUIRED') {
    if (v1) {
      const size = 4 + dataViewOf(content).getUint32(0, true);
      [levels, content] = [content.subarray(4, size), content.subarray(size)];
    }
    if (Buffer.compare(levels, repeatedBit(1, count)) !== 0) {
      places = new Int32Array(count);
      readHybrid(levels, 1, places);
      present = numberPresent(places);
      if (present === count) places = undefined;
    }
  }
  if (present === 0) return constantVector(null, type, count);
  if (!encoding.endsWith('_DICTIONARY')) {
    const values = decodeValues(content, encoding, present, element);
    return places ? gatherVector(values, places, count) : values;
  }
  if (!dictionary) throw new RangeError('a page has codes but no dictionary');
  return withScratch<Int32Array, Vector>(Int32Array, present, (scratch) => {
    const codes = scratch.subarray(0, present);
    if (content[0] > 0) readHybrid(content.subarray(1), content[0], codes);
    else codes.fill(0);
    if (!allBelow(codes, dictionary.length)) throw new RangeError('a code is outside its dictionary');
    if (places) spreadCodes(codes, places);
    return gatherVector(dictionary, places ?? codes, count);
  });
}

/** Turns each row's flag into the place of its value among those stored, or -1 for NULL. Returns their count. */
function numberPresent(flags: Int32Array): number {
  let present = 0;
  for (let row = 0; row < flags.length; row++) {
    const flag = flags[row];
    flags[row] = present | (flag - 1);
    present += flag;
  }
  return present;
}

function spreadCodes(codes: Int32Array, places: Int32Array): void {
  for (let row = 0; row < places.length; row++) if (places[row] >= 0) places[row] = codes[places[row]];
}

function allBelow(codes: Int32Array, limit: number): boolean {
  // Two at a time and with no branch: the sign bit is set by a code that is negative or too large.
  const max = (limit - 1) | 0;
  let signs = 0;
  for (let low = 0, high = codes.length - 1; low <= high; low++, high--) {
    signs |= codes[low] | (max - codes[low]) | codes[high] | (max - codes[high]);
  }
  return signs >= 0;
}
