import { endsAsBytes } from '../../core/set-ends.js';
import type { ValueSet } from '../../core/value-set.js';
import { type NumberVector, sliceVector, type Vector } from '../../core/vector.js';
import { type Allocate, vectorBytes } from '../../core/vector-ops.js';
import { Slot } from '../../segment/cache.js';
import { allocateToCache } from '../../segment/cache-memory.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import { Pieces } from '../../segment/pieces.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import { type DictionaryPage, PageReader, type SortedValues } from './dictionary-page.js';
import { DICTIONARY_PAGE_VALUES, type DictionaryFooter } from './layout.js';
import { appendSpan } from './positions.js';
import { type Key, keyOf, search } from './search.js';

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
    const ends = this.footer.numeric ? null : endsAsBytes(set);
    for (let i = 0, end = 0; i < set.length && end < distinctCount; i++) {
      const { low, lowIncluded, high, highIncluded } = set[i];
      const lowKey = low === null ? null : keyOf(low, ends, 2 * i);
      const start = lowKey === null ? 0 : this.seek(lowKey, !lowIncluded, end);
      if (high === null || start === distinctCount) end = distinctCount;
      else if (lowKey !== null && high === low) end = start + Number(this.isAtMost(start, lowKey));
      else end = this.seek(keyOf(high, ends, 2 * i + 1), highIncluded, start);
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
      const { values } = this.pages.getLasting(page);
      const first = page * DICTIONARY_PAGE_VALUES;
      parts.push(sliceVector(values, Math.max(start - first, 0), Math.min(end - first, values.length)));
    }
  }

  /** Each page of a dictionary of numbers, with the position of its first value. Each is valid until the next. */
  *numericPages(): Generator<{ first: number; values: Float64Array; rowsBefore: Int32Array }> {
    for (let page = 0; page < this.pageCount; page++) {
      const { values, rowsBefore } = this.pages.getOnce(page);
      yield {
        first: page * DICTIONARY_PAGE_VALUES,
        values: (values as NumberVector).values as Float64Array,
        rowsBefore,
      };
    }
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
