import { type Allocate, allocateNew, copyNumbers } from './vector-ops.js';

/** Up to here, insertion beats clearing and summing a histogram. */
const INSERTION_ROWS = 40;

/** More buckets than 2^11 scatter writes over more lines than the first-level cache holds. */
const MAX_DIGIT_BITS = 11;

/** A longer stretch outgrows the cache, so it is first split by its top bits, into few enough parts to write at once. */
const MAX_CACHED_ROWS = 1 << 15;
const SPLIT_BITS = 6;

/** Stably sorts stretches of `rows` by the unsigned 32-bit `words` beside them. Both arrays are reordered. */
export class RadixSorter {
  readonly rows: Int32Array;
  readonly words: Int32Array;
  private readonly allocate: Allocate;
  private spareRows: Int32Array | undefined;
  private spareWords: Int32Array | undefined;

  /** Takes `rows` over. */
  constructor(rows: Int32Array, allocate = allocateNew) {
    this.rows = rows;
    this.words = allocate(Int32Array, rows.length);
    this.allocate = allocate;
  }

  sort(start: number, end: number): void {
    if (end - start <= INSERTION_ROWS) insertionSort(this.words, this.rows, start, end);
    else this.sortByDigits(start, end, unsortedBits(this.words, start, end));
  }

  private sortByDigits(start: number, end: number, varying: number): void {
    if (varying === 0) return;
    this.spareRows ??= this.allocate(Int32Array, this.rows.length);
    this.spareWords ??= this.allocate(Int32Array, this.rows.length);
    const lowest = 31 - Math.clz32(varying & -varying);
    const highest = 32 - Math.clz32(varying);
    if (end - start > MAX_CACHED_ROWS && highest - lowest > SPLIT_BITS) {
      distribute(
        this.words,
        this.rows,
        this.spareWords,
        this.spareRows,
        start,
        end,
        highest - SPLIT_BITS,
        (1 << SPLIT_BITS) - 1,
      );
      this.takeBack(this.spareRows, this.spareWords, start, end);
      let partStart = start;
      for (const partEnd of buckets.slice(0, 1 << SPLIT_BITS)) {
        this.sort(partStart, partEnd);
        partStart = partEnd;
      }
      return;
    }
    const passes = Math.ceil((highest - lowest) / Math.min(MAX_DIGIT_BITS, 32 - Math.clz32(end - start)));
    const bits = Math.ceil((highest - lowest) / passes);
    let { rows, words, spareRows, spareWords } = this;
    for (let shift = lowest; shift < highest; shift += bits) {
      distribute(words, rows, spareWords, spareRows, start, end, shift, (1 << bits) - 1);
      [rows, words, spareRows, spareWords] = [spareRows, spareWords, rows, words];
    }
    if (rows !== this.rows) this.takeBack(rows, words, start, end);
  }

  private takeBack(rows: Int32Array, words: Int32Array, start: number, end: number): void {
    copyNumbers(rows.subarray(start), end - start, this.rows, start);
    copyNumbers(words.subarray(start), end - start, this.words, start);
  }
}

/** The bits in which the words differ, or none if they are in order already. */
function unsortedBits(words: Int32Array, start: number, end: number): number {
  let sorted = start + 1;
  while (sorted < end && words[sorted - 1] >>> 0 <= words[sorted] >>> 0) sorted++;
  if (sorted === end) return 0;
  const first = words[start];
  let varying = 0;
  for (let i = start + 1; i < end; i++) varying |= words[i] ^ first;
  return varying;
}

function insertionSort(words: Int32Array, rows: Int32Array, start: number, end: number): void {
  for (let i = start + 1; i < end; i++) {
    const word = words[i];
    const row = rows[i];
    let at = i;
    for (; at > start && words[at - 1] >>> 0 > word >>> 0; at--) {
      words[at] = words[at - 1];
      rows[at] = rows[at - 1];
    }
    words[at] = word;
    rows[at] = row;
  }
}

/** `distribute` leaves each digit's end here. */
const buckets = new Int32Array(1 << MAX_DIGIT_BITS);

function distribute(
  words: Int32Array,
  rows: Int32Array,
  toWords: Int32Array,
  toRows: Int32Array,
  start: number,
  end: number,
  shift: number,
  mask: number,
): void {
  buckets.fill(0, 0, mask + 1);
  for (let i = start; i < end; i++) buckets[(words[i] >>> shift) & mask]++;
  for (let digit = 0, at = start; digit <= mask; digit++) {
    const count = buckets[digit];
    buckets[digit] = at;
    at += count;
  }
  for (let i = start; i < end; i++) {
    const word = words[i];
    const at = buckets[(word >>> shift) & mask]++;
    toWords[at] = word;
    toRows[at] = rows[i];
  }
}
