import { RadixSorter } from '../../../core/radix-sort.js';
import { countBelow } from '../../../index/bitmap/positions.js';
import type { Bitset } from '../../../index/rows/bitset.js';
import { hasPage, type PageMask, rowsInPages } from '../../../index/rows/dense-rows.js';
import { evaluate } from '../../../index/rows/formula.js';
import { isSparse, type RowSet, withList } from '../../../index/rows/row-set.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { Expr } from '../../expr/expr.js';
import type { Selection } from './selection.js';

/** What is known of a selection besides its rows. */
export type Outcome = Pick<Selection, 'recheck' | 'joinFiltersApplied'>;

export function selectPages(pages: PageMask, segmentRows: number, outcome: Outcome): Selection {
  return new PageSelection(pages, segmentRows, outcome);
}

export function selectRows(set: RowSet, outcome: Outcome): Selection {
  if (!isSparse(set)) return new BitsetSelection(evaluate(set.formula(), set.segmentRows), outcome);

  return new ListSelection(ascending(withList(set, (rows, count) => rows.slice(0, count))), outcome);
}

/** From this many rows, a radix sort beats the built-in one. */
const RADIX_ROWS = 200;

function ascending(rows: Int32Array): Int32Array {
  if (rows.length < RADIX_ROWS) return rows.every((row, i) => i === 0 || rows[i - 1] < row) ? rows : rows.sort();
  const sorter = new RadixSorter(new Int32Array(rows.length));
  sorter.words.set(rows);
  sorter.sort(0, rows.length);
  return sorter.words;
}

abstract class BaseSelection implements Selection {
  readonly count: number;
  readonly recheck: readonly Expr[];
  readonly joinFiltersApplied: readonly number[];

  constructor(count: number, outcome: Outcome) {
    this.count = count;
    this.recheck = outcome.recheck;
    this.joinFiltersApplied = outcome.joinFiltersApplied;
  }

  abstract countIn(page: number): number;
  /** Appends a page's rows, numbered from `firstRow`, to `out` from `at`. Returns the new end. */
  protected abstract writePage(page: number, firstRow: number, out: Int32Array, at: number): number;

  rowsIn(page: number, out: Int32Array): number {
    return this.writePage(page, 0, out, 0);
  }

  allRows(out: Int32Array): number {
    let end = 0;
    for (let page = 0; end < this.count; page++) end = this.writePage(page, page * PAGE_ROWS, out, end);
    return end;
  }

  release(): void {}
}

class PageSelection extends BaseSelection {
  private readonly pages: PageMask;
  private readonly segmentRows: number;

  constructor(pages: PageMask, segmentRows: number, outcome: Outcome) {
    super(rowsInPages(pages, segmentRows), outcome);
    this.pages = pages;
    this.segmentRows = segmentRows;
  }

  countIn(page: number): number {
    return hasPage(this.pages, page) ? Math.min(PAGE_ROWS, this.segmentRows - page * PAGE_ROWS) : 0;
  }

  protected writePage(page: number, firstRow: number, out: Int32Array, at: number): number {
    const count = this.countIn(page);
    for (let i = 0; i < count; i++) out[at + i] = firstRow + i;
    return at + count;
  }
}

class ListSelection extends BaseSelection {
  private readonly rows: Int32Array;

  constructor(rows: Int32Array, outcome: Outcome) {
    super(rows.length, outcome);
    this.rows = rows;
  }

  countIn(page: number): number {
    return this.startOf(page + 1) - this.startOf(page);
  }

  protected writePage(page: number, firstRow: number, out: Int32Array, at: number): number {
    const shift = firstRow - page * PAGE_ROWS;
    let end = at;
    for (let i = this.startOf(page), stop = this.startOf(page + 1); i < stop; i++) out[end++] = this.rows[i] + shift;
    return end;
  }

  private startOf(page: number): number {
    return countBelow(this.rows, page * PAGE_ROWS);
  }
}

class BitsetSelection extends BaseSelection {
  private bits: Bitset | null;
  private readonly pageCounts: number[] = [];

  constructor(bits: Bitset, outcome: Outcome) {
    super(bits.count(), outcome);
    this.bits = bits;
  }

  countIn(page: number): number {
    this.pageCounts[page] ??= this.held().countInPage(page);
    return this.pageCounts[page];
  }

  protected writePage(page: number, firstRow: number, out: Int32Array, at: number): number {
    return this.held().writePage(page, firstRow, out, at);
  }

  override release(): void {
    this.bits?.release();
    this.bits = null;
  }

  private held(): Bitset {
    if (!this.bits) throw new Error('the selection was released');
    return this.bits;
  }
}
