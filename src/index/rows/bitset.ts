import { isMainThread } from 'node:worker_threads';
import type { RoaringBitmap32 } from 'roaring';
import { endLoan } from '../../core/end-loan.js';
import { allocateNew } from '../../core/vector-ops.js';
import { allocateToCache } from '../../segment/cache-memory.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { allocateDense, CONTAINER_WORDS } from '../roaring-format.js';
import { lastingViewOf, serializeView, viewOf, viewOfCopy } from '../roaring-views.js';

export function pagesFor(rows: number): number {
  return Math.ceil(rows / PAGE_ROWS);
}

/**
 * One bit for each row of a segment, in whole pages; bits past the last row are zero. This is the form in which
 * bitmaps are combined: roaring's own AND spends most of its time allocating and converting containers.
 */
export class Bitset {
  readonly pages: number;
  /** Row r is bit `r & 31` of word `r >>> 5`. */
  readonly words: Int32Array;
  /** The same memory, 64 bits at a time. */
  readonly lanes: BigInt64Array;
  /** Whether this is an intermediate result, which its one consumer may change and must release. */
  readonly scratch: boolean;
  private view: RoaringBitmap32 | null = null;

  constructor(pages: number, use: 'cached' | 'scratch' | 'other' = 'other') {
    this.pages = pages;
    this.words = allocateDense(pages, use === 'cached' ? allocateToCache : allocateNew);
    this.lanes = new BigInt64Array(this.words.buffer, this.words.byteOffset);
    this.scratch = use === 'scratch';
  }

  /** The number of rows in both sets. */
  countShared(other: Bitset): number {
    const view = this.asBitmap(0);
    return view.andCardinality(other === this ? view : other.asBitmap(1));
  }

  count(): number {
    return this.countShared(this);
  }

  countInPage(page: number): number {
    const view = viewOfCopy(this.words.subarray(page * CONTAINER_WORDS, (page + 1) * CONTAINER_WORDS), 0);
    return view.andCardinality(view);
  }

  /** Toggles each of `rows[start, end)`. */
  flip(rows: Int32Array, start: number, end: number): void {
    const { words } = this;
    for (let i = start; i < end; i++) {
      const row = rows[i];
      words[row >>> 5] ^= 1 << row;
    }
  }

  /** Adds `rows[start, end)`, and keeps in that span only those that were not in the set. Returns their end. */
  addNew(rows: Int32Array, start: number, end: number): number {
    const { words } = this;
    let kept = start;
    for (let i = start; i < end; i++) {
      const row = rows[i];
      rows[kept] = row;
      kept += (~words[row >>> 5] >>> row) & 1;
      words[row >>> 5] |= 1 << row;
    }
    return kept;
  }

  /** How many of `rows[start, end)` are in the set. */
  countAmong(rows: Int32Array, start: number, end: number): number {
    const { words } = this;
    let count = 0;
    for (let i = start; i < end; i++) {
      const row = rows[i];
      count += (words[row >>> 5] >>> row) & 1;
    }
    return count;
  }

  clearFrom(row: number): void {
    if (row === this.pages * PAGE_ROWS) return;
    this.words[row >>> 5] &= ~(-1 << row);
    this.words.fill(0, (row >>> 5) + 1);
  }

  /**
   * Appends a page's rows to `out` from `at`, ascending and numbered from `firstRow`. Returns the new end.
   * The place after that is overwritten too, if `out` has it.
   */
  writePage(page: number, firstRow: number, out: Int32Array, at: number): number {
    const { words } = this;
    let end = at;
    for (let i = page * CONTAINER_WORDS, stop = i + CONTAINER_WORDS, top = firstRow + 31; i < stop; i++, top += 32) {
      // Most words have under three rows. Writing two whether or not they exist spares a mispredicted branch.
      let word = words[i];
      out[end] = top - Math.clz32(word & (-word | 0));
      end = (end + ((word | (-word | 0)) >>> 31)) | 0;
      word &= (word - 1) | 0;
      out[end] = top - Math.clz32(word & (-word | 0));
      end = (end + ((word | (-word | 0)) >>> 31)) | 0;
      for (word &= (word - 1) | 0; word !== 0; word &= (word - 1) | 0)
        out[end++] = top - Math.clz32(word & (-word | 0));
    }
    return end;
  }

  /** As a roaring bitmap in the portable format. */
  serialize(): Uint8Array {
    return serializeView(this.asBitmap(0));
  }

  /** Hands a scratch set back for reuse. Does nothing to any other. */
  release(): void {
    if (!this.scratch || idlePages + this.pages > MAX_IDLE_PAGES) return;
    endLoan(this.words.buffer, this.words.byteOffset, this.words.byteOffset + this.words.byteLength);
    idlePages += this.pages;
    idle[this.pages].push(this);
  }

  private asBitmap(side: 0 | 1): RoaringBitmap32 {
    if (isMainThread) this.view ??= viewOf(this.words);
    else if (this.scratch) this.view ??= lastingViewOf(this.words);
    return this.view ?? viewOfCopy(this.words, side);
  }
}

/** 4 MiB a thread. */
const MAX_IDLE_PAGES = 512;
/** Released scratch sets, by size in pages. */
const idle: Bitset[][] = [];
let idlePages = 0;

/** A scratch set whose bits are arbitrary. */
export function takeBitset(pages: number): Bitset {
  idle[pages] ??= [];
  const reused = idle[pages].pop();
  if (!reused) return new Bitset(pages, 'scratch');
  idlePages -= pages;
  return reused;
}

export function takeEmptyBitset(pages: number): Bitset {
  const bits = takeBitset(pages);
  bits.words.fill(0);
  return bits;
}
