import { bitAt } from '../../core/bits.js';
import { Bitset, pagesFor } from './bitset.js';
import { allPages, DenseRows, hasPage, type PageMask, rowsInPages } from './dense-rows.js';
import { intersectionOf, type RowSet } from './row-set.js';

/** One version of a segment's deleted rows. */
interface Deleted {
  readonly count: number;
  readonly words: Int32Array;
}

const versions = new WeakMap<Deleted, LiveRows>();
let versionCount = 0;

/** The same object for the same version of the deleted rows, so that facts derived from it can be kept. */
export function liveRowsOf(deleted: Deleted | null, segmentRows: number): LiveRows {
  if (!deleted) return new LiveRows(null, segmentRows);
  let live = versions.get(deleted);
  if (!live) {
    live = new LiveRows(deleted, segmentRows);
    versions.set(deleted, live);
  }
  return live;
}

/** The rows of a segment that are not deleted. */
export class LiveRows extends DenseRows {
  /** Tells this set from every other, without keeping it alive. */
  readonly version = versionCount++;
  private readonly deleted: Deleted | null;
  private bitset: Bitset | null = null;
  private pageCounts: number[] | null = null;

  constructor(deleted: Deleted | null, segmentRows: number) {
    super(segmentRows);
    this.deleted = deleted;
  }

  get isEveryRow(): boolean {
    return this.deleted === null;
  }

  count(): number {
    return this.segmentRows - (this.deleted?.count ?? 0);
  }

  /** A few rows are tested against the deleted ones, since each delete would have `bits` made again. */
  keep(rows: Int32Array, start: number, end: number): number {
    if (!this.deleted) return end;
    const { words } = this.deleted;
    let kept = start;
    for (let i = start; i < end; i++) {
      const row = rows[i];
      rows[kept] = row;
      kept += 1 - bitAt(words, row);
    }
    return kept;
  }

  restrict(set: RowSet): RowSet {
    return this.deleted ? intersectionOf([set, this]) : set;
  }

  countOf(set: RowSet): number {
    return set.count(this.deleted ? this : undefined);
  }

  countInPages(pages: PageMask): number {
    if (pages === allPages(this.segmentRows)) return this.count();
    if (!this.deleted || pages === 0) return rowsInPages(pages, this.segmentRows);
    this.pageCounts ??= Array.from({ length: this.bits().pages }, (_, page) => this.bits().countInPage(page));
    return this.pageCounts.reduce((total, count, page) => total + (hasPage(pages, page) ? count : 0), 0);
  }

  bits(): Bitset {
    if (this.bitset) return this.bitset;
    const bitset = new Bitset(pagesFor(this.segmentRows));
    const { words } = bitset;
    if (this.deleted) words.set(this.deleted.words.subarray(0, words.length));
    for (let i = 0; i < words.length; i++) words[i] = ~words[i];
    bitset.clearFrom(this.segmentRows);
    this.bitset = bitset;
    return bitset;
  }
}
