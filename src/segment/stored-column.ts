import { perArrayKind } from '../core/array-kernels.js';
import { isFloat, type SqlType, TEXT } from '../core/types.js';
import {
  type ArrayType,
  arrayTypeFor,
  type BytesVector,
  type CodeArray,
  type DictionaryVector,
  type NumberArray,
  type NumberVector,
  type Vector,
} from '../core/vector.js';
import { toBytesVector, VectorBuilder } from '../core/vector-builder.js';
import { type Allocate, vectorBytes } from '../core/vector-ops.js';
import { Slot } from './cache.js';
import { decodeBytes } from './encoding/bytes-codec.js';
import { decodeMessage } from './message-pack.js';
import type { SealedFile } from './sealed-file.js';
import { type ColumnReader, type ColumnSummary, PAGE_ROWS, type Passing, type ZoneMap } from './segment.js';
import type { ColumnDescription } from './segment-format.js';
import { StoredPage } from './stored-page.js';

/** The array for a column's numbers or codes. Null if its values are held as bytes. */
function arrayTypeOfColumn({ summary, dictionary }: ColumnDescription, type: SqlType): ArrayType | null {
  if (dictionary) return arrayTypeFor(0, summary.distinctCount - 1);
  if (type.kind === 'text') return null;
  if (isFloat(type)) return Float64Array;
  const { min, max } = summary.bounds ?? { min: 0, max: 0 };
  return typeof min === 'number' && typeof max === 'number' ? arrayTypeFor(min, max) : null;
}

/** Where the stretch of `rows` that shares a page with `rows[start]` ends. */
function endOfPage(rows: Int32Array, start: number, count: number): number {
  const last = rows[start] | (PAGE_ROWS - 1);
  if (rows[count - 1] <= last) return count;
  let end = start + 1;
  while (rows[end] <= last) end++;
  return end;
}

const copyRows = perArrayKind(
  (page: NumberArray, firstRow: number, rows: Int32Array, start: number, end: number, out: NumberArray): void => {
    for (let i = start; i < end; i++) out[i] = page[rows[i] - firstRow];
  },
);

export class StoredColumn implements ColumnReader {
  readonly summary: ColumnSummary;
  private readonly file: SealedFile;
  private readonly description: ColumnDescription;
  private readonly rows: number;
  private readonly arrayType: ArrayType | null;
  private readonly pages: (StoredPage | undefined)[];
  private readonly dictionarySlot = new Slot<BytesVector>();
  /** While any vector still uses an evicted dictionary, later ones must get that same object. */
  private lastDictionary: WeakRef<BytesVector> | undefined;
  private unpackedZones: readonly ZoneMap[] | undefined;

  constructor(file: SealedFile, description: ColumnDescription, type: SqlType, rows: number) {
    this.summary = description.summary;
    this.file = file;
    this.description = description;
    this.rows = rows;
    this.arrayType = arrayTypeOfColumn(description, type);
    this.pages = description.pages.map(() => undefined);
  }

  get zones(): readonly ZoneMap[] {
    this.unpackedZones ??= decodeMessage<ZoneMap[]>(this.description.zones);
    return this.unpackedZones;
  }

  dictionary(): BytesVector | null {
    const layout = this.description.dictionary;
    if (!layout) return null;
    const cached = this.dictionarySlot.get();
    if (cached) return cached;
    const dictionary = this.lastDictionary?.deref() ?? decodeBytes(this.file, layout, this.summary.distinctCount, null);
    this.lastDictionary = new WeakRef(dictionary);
    return this.file.keep(this.dictionarySlot, dictionary, vectorBytes(dictionary));
  }

  page(page: number, passing?: Passing): Vector {
    const stored = this.stored(page);
    const { cache } = this.file;
    const vector =
      stored.get() ??
      (!passing || passing.admits(cache.pageBytesRead - stored.readAt)
        ? this.decodeToCache(page)
        : this.decode(page, passing.allocate));
    cache.pageBytesRead += vectorBytes(vector);
    stored.readAt = cache.pageBytesRead;
    return vector;
  }

  pick(rows: Int32Array, count: number, passing?: Passing): Vector {
    return this.arrayType ? this.pickNumbers(rows, count, this.arrayType, !passing) : this.pickBytes(rows, count);
  }

  private stored(page: number): StoredPage {
    this.pages[page] ??= new StoredPage(this.file, decodeMessage(this.description.pages[page]));
    return this.pages[page];
  }

  private decode(page: number, allocate?: Allocate): Vector {
    const length = Math.min(PAGE_ROWS, this.rows - page * PAGE_ROWS);
    const decoded = this.stored(page).decode(length, this.arrayType ?? Float64Array, allocate);
    return this.arrayType && decoded.kind === 'number'
      ? this.vectorOf(decoded.values, decoded.nulls, decoded.length)
      : toBytesVector(decoded);
  }

  private decodeToCache(page: number): Vector {
    const vector = this.decode(page);
    return this.file.keep(this.stored(page), vector, vectorBytes(vector));
  }

  private vectorOf(values: NumberArray, nulls: Uint8Array | null, length: number): Vector {
    const dictionary = this.dictionary();
    if (dictionary) return { kind: 'dictionary', length, nulls, codes: values as CodeArray, dictionary };
    return { kind: 'number', length, nulls, values };
  }

  /** The decoded page, if it is cached or `count` rows make it worth decoding. */
  private pageForPicking(page: number, count: number): Vector | undefined {
    const stored = this.stored(page);
    return stored.get() ?? (stored.worthDecoding(count) ? this.decodeToCache(page) : undefined);
  }

  private pickNumbers(rows: Int32Array, count: number, type: ArrayType, mayDecode: boolean): Vector {
    const values = new type(count);
    const nulls = this.summary.nullCount > 0 ? new Uint8Array(count) : null;
    const copy = copyRows(values);
    for (let start = 0, end = 0; start < count; start = end) {
      end = endOfPage(rows, start, count);
      const page = Math.floor(rows[start] / PAGE_ROWS);
      const firstRow = page * PAGE_ROWS;
      const vector = this.pageForPicking(page, mayDecode ? end - start : 0) as
        | NumberVector
        | DictionaryVector
        | undefined;
      if (vector) {
        copy(vector.kind === 'number' ? vector.values : vector.codes, firstRow, rows, start, end, values);
        if (nulls && vector.nulls) copyRows(nulls)(vector.nulls, firstRow, rows, start, end, nulls);
        continue;
      }
      const stored = this.stored(page);
      for (let i = start; i < end; i++) {
        values[i] = stored.numberAt(rows[i] - firstRow);
        if (nulls && stored.isNull(rows[i] - firstRow)) nulls[i] = 1;
      }
    }
    return this.vectorOf(values, nulls?.includes(1) ? nulls : null, count);
  }

  private pickBytes(rows: Int32Array, count: number): Vector {
    const builder = new VectorBuilder(TEXT);
    for (let start = 0, end = 0; start < count; start = end) {
      end = endOfPage(rows, start, count);
      const page = Math.floor(rows[start] / PAGE_ROWS);
      const vector = this.pageForPicking(page, end - start);
      for (let i = start; i < end; i++) {
        if (vector) builder.pushFrom(vector, rows[i] - page * PAGE_ROWS);
        else this.stored(page).pushTo(builder, rows[i] - page * PAGE_ROWS);
      }
    }
    return builder.finish();
  }
}
