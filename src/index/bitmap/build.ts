import { sliceVector } from '../../core/vectors/vector.js';
import { gatherVector } from '../../core/vectors/vector-ops.js';
import { pack } from '../../segment/encoding/bit-packing.js';
import { SealedWriter } from '../../segment/files/sealed-writer.js';
import type { ColumnReader } from '../../segment/segment.js';
import { writePage, writeValues } from './dictionary-page.js';
import {
  BITMAP_FORMAT,
  type BitmapFooter,
  bitmapWeight,
  DICTIONARY_PAGE_VALUES,
  type DictionaryFooter,
  type Extent,
  rowIdWidth,
  type StoredBitmap,
} from './layout.js';
import { BitmapBuilder } from './serialize.js';
import { type CountedValues, rareRows, type SortedColumn, sortByValue } from './sorted-column.js';

/**
 * The range layer takes what is left of this size, at one bit a row for each bitmap. The more it has, the fewer rows
 * lie between the end of a range and the nearest one.
 */
export const TARGET_BYTES_PER_ROW = 5.9;
const MIN_CUMULATIVE = 8;
const MAX_CUMULATIVE = 32;

/** Without `hasBitmaps`, every value's rows are packed. That suits a few rows that are indexed for a short while. */
export function buildBitmapIndex(column: ColumnReader, hasBitmaps = true): Uint8Array {
  const sorted = sortByValue(column);
  const { values, starts } = sorted;
  const rows = sorted.rows.length;
  const writer = new SealedWriter(BITMAP_FORMAT);
  const dictionary = writeDictionary(writer, sorted);
  const bitmaps = hasBitmaps ? frequentBitmaps(sorted) : [];
  const frequent = bitmaps.map(({ position, rows, bytes }) => ({ position, rows, extent: append(writer, bytes) }));
  const rare = rareRows(sorted, frequent);
  const packed = alignedEnd(writer);
  writePackedRows(writer, rare, rows);
  const affordable = Math.floor(8 * (TARGET_BYTES_PER_ROW - writer.size / rows));
  const layers = hasBitmaps ? Math.min(Math.max(affordable, MIN_CUMULATIVE), MAX_CUMULATIVE) : 0;
  const boundaries = chooseBoundaries(starts, layers);
  const cumulative = writeCumulative(writer, sorted, boundaries, bitmaps, rare);
  const footer: BitmapFooter = {
    rows,
    nullCount: rows - starts[values.length],
    dictionary,
    frequent,
    cumulative,
    packed,
  };
  return writer.finish(footer);
}

/** The offset that the next piece will get. */
export function alignedEnd(writer: SealedWriter): number {
  return writer.append(new Uint8Array(0));
}

export function append(writer: SealedWriter, piece: ArrayBufferView): Extent {
  return [writer.append(piece), piece.byteLength];
}

export function writeDictionary(writer: SealedWriter, { values, starts }: CountedValues): DictionaryFooter {
  const pages = Math.ceil(values.length / DICTIONARY_PAGE_VALUES);
  const firsts = Int32Array.from({ length: pages }, (_, page) => page * DICTIONARY_PAGE_VALUES);
  const directory = new Int32Array(pages + 1);
  for (const [page, first] of firsts.entries()) {
    const end = Math.min(first + DICTIONARY_PAGE_VALUES, values.length);
    directory[page] = alignedEnd(writer);
    writePage(writer, { values: sliceVector(values, first, end), rowsBefore: starts.subarray(first, end) });
  }
  directory[pages] = alignedEnd(writer);
  writeValues(writer, gatherVector(values, firsts, pages));
  return {
    distinctCount: values.length,
    numeric: values.kind === 'number',
    fences: [directory[pages], alignedEnd(writer) - directory[pages]],
    directory: append(writer, directory),
  };
}

interface FrequentBitmap {
  readonly position: number;
  readonly rows: number;
  readonly bytes: Uint8Array;
}

function frequentBitmaps({ starts, rows }: SortedColumn): FrequentBitmap[] {
  const threshold = bitmapWeight(rows.length);
  const bitmaps: FrequentBitmap[] = [];
  for (let position = 0; position + 1 < starts.length; position++) {
    if (starts[position + 1] - starts[position] < threshold) continue;
    const own = rows.subarray(starts[position], starts[position + 1]);
    bitmaps.push({ position, rows: own.length, bytes: new BitmapBuilder(rows.length).startWith(own).serialize() });
  }
  return bitmaps;
}

/**
 * At most `limit` positions, spaced evenly by the work of gathering the values between them. So a frequent value
 * counts as one bitmap however many rows it has, and a column of few values gets a boundary between each two.
 */
function chooseBoundaries(starts: Int32Array, limit: number): number[] {
  const end = starts.length - 1;
  const unit = bitmapWeight(starts[end]);
  const weightAt = (position: number): number => Math.min(starts[position + 1] - starts[position], unit);
  let total = 0;
  for (let position = 0; position < end; position++) total += weightAt(position);

  const spacing = Math.max(total / (limit + 1), unit);
  const boundaries: number[] = [];
  for (let position = 0, before = 0, due = spacing; position < end && boundaries.length < limit; position++) {
    // Within one bitmap's work of either end, a boundary saves nothing.
    if (before >= due && before > unit && total - before > unit) {
      boundaries.push(position);
      due = (Math.floor(before / spacing) + 1) * spacing;
    }
    before += weightAt(position);
  }
  return boundaries;
}

function writeCumulative(
  writer: SealedWriter,
  { starts, rows }: SortedColumn,
  boundaries: readonly number[],
  frequent: readonly FrequentBitmap[],
  rare: Int32Array,
): StoredBitmap[] {
  if (boundaries.length === 0) return [];
  const builder = new BitmapBuilder(rows.length);
  let [next, frequentRows, rareStart] = [0, 0, 0];
  return boundaries.map((position): StoredBitmap => {
    for (; next < frequent.length && frequent[next].position < position; next++) {
      builder.addSerialized(frequent[next].bytes);
      frequentRows += frequent[next].rows;
    }
    const rareEnd = starts[position] - frequentRows;
    if (rareEnd > rareStart) builder.add(rare.subarray(rareStart, rareEnd));
    rareStart = rareEnd;
    return { position, rows: starts[position], extent: append(writer, builder.serialize()) };
  });
}

/** Rows are packed this many at a time, so that their scratch copy stays in the processor's cache. */
export const PACKING_ROWS = 1 << 14;

export function writePackedRows(writer: SealedWriter, rows: Int32Array, segmentRows: number): void {
  for (let start = 0; start < rows.length; start += PACKING_ROWS) {
    const part = rows.subarray(start, start + PACKING_ROWS);
    writer.append(pack(part, part.length, rowIdWidth(segmentRows), 0, 1));
  }
}
