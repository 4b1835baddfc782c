import { compareBytes, MAX_WIDE_BYTES, writeWide } from '../../core/bytes.js';
import type { ValueSet } from '../../core/value-set.js';
import type { Scalar } from '../../core/values.js';
import { type NumberArray, type NumberVector, sliceVector, type Vector } from '../../core/vector.js';
import { type Allocate, allocateNew, vectorBytes } from '../../core/vector-ops.js';
import { Slot } from '../../segment/cache.js';
import { allocateToCache } from '../../segment/cache-memory.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import { Pieces } from '../../segment/pieces.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import { type DictionaryPage, PageReader, type SortedValues } from './dictionary-page.js';
import { DICTIONARY_PAGE_VALUES, type DictionaryFooter } from './layout.js';
import { appendSpan } from './positions.js';

/** A value in the form that the dictionary holds. */
type Key = number | Uint8Array;

interface Outline {
  readonly fences: SortedValues;
  readonly directory: Int32Array;
}

/** An index's distinct values in order, with running row counts. It is read a page at a time. */
export class Dictionary {
  private readonly file: SealedFile;
  private readonly footer: DictionaryFooter;
  private readonly pageCount: number;
  private readonly outlineSlot = new Slot<Outline>();
  private readonly pages: Pieces<DictionaryPage>;

  constructor(file: SealedFile, footer: DictionaryFooter) {
    this.file = file;
    this.footer = footer;
    this.pageCount = Math.ceil(footer.distinctCount / DICTIONARY_PAGE_VALUES);
    this.pages = new Pieces(
      file,
      this.pageCount,
      (page, allocate) => this.decodePage(page, allocate),
      ({ values, rowsBefore }) => vectorBytes(values) + rowsBefore.byteLength,
    );
  }

  /** The set's ranges ascend, so each search starts where the last one ended. */
  positionsOf(set: ValueSet): number[] {
    const cuts: number[] = [];
    const { distinctCount } = this.footer;
    for (let i = 0, end = 0; i < set.length && end < distinctCount; i++) {
      const { low, lowIncluded, high, highIncluded } = set[i];
      const lowKey = low === null ? null : this.keyOf(low);
      const start = lowKey === null ? 0 : this.seek(lowKey, !lowIncluded, end);
      if (high === null || start === distinctCount) end = distinctCount;
      else if (lowKey !== null && high === low) end = start + Number(this.isAtMost(start, lowKey));
      else end = this.seek(this.keyOf(high), highIncluded, start);
      appendSpan(cuts, start, end);
    }
    return cuts;
  }

  /** `position` is that of a value. */
  rowsBefore(position: number): number {
    return this.page(pageOf(position)).rowsBefore[position % DICTIONARY_PAGE_VALUES];
  }

  /** Appends the values from `start` up to `end`, a vector for each page. */
  appendValues(start: number, end: number, parts: Vector[]): void {
    if (start >= end) return;
    for (let page = pageOf(start); page * DICTIONARY_PAGE_VALUES < end; page++) {
      const { values } = this.page(page);
      const first = page * DICTIONARY_PAGE_VALUES;
      parts.push(sliceVector(values, Math.max(start - first, 0), Math.min(end - first, values.length)));
    }
  }

  /** Each page of a dictionary of numbers, with the position of its first value. None is cached. */
  *numericPages(): Generator<{ first: number; values: Float64Array; rowsBefore: Int32Array }> {
    for (let page = 0; page < this.pageCount; page++) {
      const { values, rowsBefore } = this.decodePage(page, allocateNew);
      yield {
        first: page * DICTIONARY_PAGE_VALUES,
        values: (values as NumberVector).values as Float64Array,
        rowsBefore,
      };
    }
  }

  private keyOf(value: Scalar): Key {
    // A bigint is past every safe integer, and stays so when it is rounded.
    if (this.footer.numeric) return Number(value);
    if (typeof value === 'string') return Buffer.from(value);
    const bytes = Buffer.allocUnsafe(MAX_WIDE_BYTES);
    return bytes.subarray(0, writeWide(value, bytes, 0));
  }

  /** The first position from `from` on whose value is at least `key`, or greater if `past`. */
  private seek(key: Key, past: boolean, from: number): number {
    let page = pageOf(from);
    if (page + 1 < this.pageCount) {
      const { fences } = this.outline();
      const isLater = search(fences, key, true, page + 1, page + 2) > page + 1;
      if (isLater) page = search(fences, key, true, page + 2, fences.length) - 1;
    }
    const { values } = this.page(page);
    const first = page * DICTIONARY_PAGE_VALUES;
    return first + search(values, key, past, Math.max(from - first, 0), values.length);
  }

  private isAtMost(position: number, key: Key): boolean {
    const place = position % DICTIONARY_PAGE_VALUES;
    return search(this.page(pageOf(position)).values, key, true, place, place + 1) > place;
  }

  private outline(): Outline {
    return this.outlineSlot.get() ?? this.loadOutline();
  }

  private page(page: number): DictionaryPage {
    return this.pages.get(page);
  }

  private loadOutline(): Outline {
    const { file, footer } = this;
    const fences = this.read(...footer.fences, allocateToCache, (reader) =>
      reader.values(this.pageCount, footer.numeric),
    );
    const directory = new Int32Array(file.read(...footer.directory).buffer);
    return file.keep(this.outlineSlot, { fences, directory }, vectorBytes(fences) + directory.byteLength);
  }

  private decodePage(page: number, allocate: Allocate): DictionaryPage {
    const { directory } = this.outline();
    const { distinctCount, numeric } = this.footer;
    const length = Math.min(DICTIONARY_PAGE_VALUES, distinctCount - page * DICTIONARY_PAGE_VALUES);
    return this.read(directory[page], directory[page + 1] - directory[page], allocate, (reader) =>
      reader.page(length, numeric),
    );
  }

  private read<T>(offset: number, length: number, allocate: Allocate, decode: (reader: PageReader) => T): T {
    return withScratch<Int32Array, T>(Int32Array, length / 4, (words) => {
      this.file.words.copy(offset / 4, length / 4, words);
      return decode(new PageReader(words, allocate));
    });
  }
}

function pageOf(position: number): number {
  return (position / DICTIONARY_PAGE_VALUES) | 0;
}

/** The first place in `[start, end)` whose value is at least `key`, or greater if `past`; else `end`. */
function search(sorted: SortedValues, key: Key, past: boolean, start: number, end: number): number {
  if (sorted.kind === 'number') return searchNumbers(sorted.values, key as number, past, start, end);
  const { bytes, offsets } = sorted;
  const wanted = key as Uint8Array;
  let low = start;
  for (let high = end; low < high; ) {
    const middle = (low + high) >>> 1;
    const order = compareBytes(bytes, offsets[middle], offsets[middle + 1], wanted, 0, wanted.length);
    if (past ? order <= 0 : order < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Keys tend to be evenly spread, so a guess is usually this close, and spares most of a search's cache misses. */
const GUESS_ERROR = 4;

function searchNumbers(values: NumberArray, key: number, past: boolean, start: number, end: number): number {
  // NaN is last. As a value it fails every comparison below, which puts it there too.
  if (Number.isNaN(key)) return !past && end > start && Number.isNaN(values[end - 1]) ? end - 1 : end;
  let low = start;
  let high = end;
  if (high - low > 4 * GUESS_ERROR) {
    const share = (key - values[low]) / (values[high - 1] - values[low]);
    const guess = share > 0 ? low + ((Math.min(share, 1) * (high - 1 - low)) | 0) : low;
    if (guess - GUESS_ERROR >= low && values[guess - GUESS_ERROR] < key) low = guess - GUESS_ERROR + 1;
    if (guess + GUESS_ERROR < high && values[guess + GUESS_ERROR] > key) high = guess + GUESS_ERROR;
  }
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (past ? values[middle] <= key : values[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
