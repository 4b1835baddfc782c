import { sliceVector, type Vector } from '../../core/vectors/vector.js';
import type { ThreadField } from '../../core/wasm/kernel.js';
import type { SealedFile } from '../../segment/files/sealed-file.js';
import { ROWS_BEFORE, readPage, seekNumbers, seekText, VALUES } from './dictionary-kernels.js';
import type { SortedValues } from './dictionary-page.js';
import type { Keys } from './keys.js';
import { DICTIONARY_PAGE_VALUES, type DictionaryFooter } from './layout.js';
import { appendCounted, type CountedPositions } from './positions.js';

/** An index's distinct values in order, with running row counts. It is read a page at a time, and none is kept. */
export class IndexDictionary {
  private readonly file: SealedFile;
  private readonly footer: DictionaryFooter;
  private readonly valueRows: number;

  /** `valueRows` is the number of rows that are not NULL. */
  constructor(file: SealedFile, footer: DictionaryFooter, valueRows: number) {
    this.file = file;
    this.footer = footer;
    this.valueRows = valueRows;
  }

  /** Leaves NULL out. */
  seek(keys: Keys): CountedPositions {
    const { numeric, fences, directory, distinctCount } = this.footer;
    const machine = this.file.select();
    const { scratch, words } = machine;
    const seek = machine.use(numeric ? seekNumbers : seekText);
    const found: CountedPositions = { positions: [], rowsBefore: [] };
    const batches = keys.batches(numeric);
    for (let i = 0; i < batches.length; i++) {
      const { image, cuts } = batches[i];
      // Nothing else uses the stack before the results have been read.
      const { used } = scratch;
      const out = scratch.push(8 * cuts + image.length);
      scratch.used = used;
      const address = out + 8 * cuts;
      machine.bytes.set(image, address);
      seek(fences[0], directory[0], distinctCount, this.valueRows, address, cuts, out);
      appendFound(found, words, out / 4, cuts);
    }
    return found;
  }

  /** Gives the number of rows before a value's position. It is quickest for positions that ascend. */
  rowCounter(): (position: number) => number {
    let decoded = -1;
    let counts: Float64Array;
    return (position) => {
      const page = pageOf(position);
      if (page !== decoded) {
        this.decode(page);
        counts = this.viewOf(ROWS_BEFORE, this.lengthOf(page)).slice();
        decoded = page;
      }
      return counts[position % DICTIONARY_PAGE_VALUES];
    };
  }

  /** The values of some ascending spans, a vector for each page that a span has a part of. */
  *values(spans: readonly number[]): Generator<Vector> {
    let decoded = -1;
    let values: SortedValues | undefined;
    for (let i = 0; i < spans.length; i += 2) {
      const end = Math.min(spans[i + 1], this.footer.distinctCount);
      for (let start = spans[i]; start < end; start = (decoded + 1) * DICTIONARY_PAGE_VALUES) {
        const page = pageOf(start);
        if (!values || page !== decoded) values = this.valuesOf(page);
        decoded = page;
        const first = page * DICTIONARY_PAGE_VALUES;
        yield sliceVector(values, start - first, Math.min(end - first, values.length));
      }
    }
  }

  /** Shows each page of a dictionary of numbers, and its first position. `visit` may not read any dictionary. */
  lendNumbers(visit: (values: Float64Array, rowsBefore: Float64Array, first: number) => void): void {
    for (let first = 0; first < this.footer.distinctCount; first += DICTIONARY_PAGE_VALUES) {
      const length = this.lengthOf(pageOf(first));
      this.decode(pageOf(first));
      visit(this.viewOf(VALUES, length), this.viewOf(ROWS_BEFORE, length), first);
    }
  }

  private valuesOf(page: number): SortedValues {
    const text = this.decode(page);
    const length = this.lengthOf(page);
    if (this.footer.numeric)
      return { kind: 'number', length, nulls: null, values: this.viewOf(VALUES, length).slice() };
    const offsets = new Int32Array(this.viewOf(VALUES, length + 1));
    const bytes = new Uint8Array(offsets[length]);
    this.file.copy(text, bytes.length, bytes);
    return { kind: 'bytes', length, nulls: null, offsets, bytes };
  }

  private lengthOf(page: number): number {
    return Math.min(DICTIONARY_PAGE_VALUES, this.footer.distinctCount - page * DICTIONARY_PAGE_VALUES);
  }

  /** Returns the offset of the page's text. */
  private decode(page: number): number {
    const { directory, numeric } = this.footer;
    return this.file.select().use(readPage)(directory[0], page, this.lengthOf(page), Number(!numeric)) >>> 0;
  }

  private viewOf(field: ThreadField, length: number): Float64Array {
    const { doubles, base } = this.file.machine;
    const start = (base + field.offset) / 8;
    return doubles.subarray(start, start + length);
  }
}

/** Apart from `seek`, so that a long list has V8 optimise this loop alone. */
function appendFound(found: CountedPositions, words: Int32Array, first: number, cuts: number): void {
  for (let at = first; at < first + 2 * cuts; at += 4) {
    appendCounted(found, words[at], words[at + 2], words[at + 1], words[at + 3]);
  }
}

function pageOf(position: number): number {
  return (position / DICTIONARY_PAGE_VALUES) | 0;
}
