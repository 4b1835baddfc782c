import { countBits } from '../../core/bits.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { CONTAINER_WORDS } from '../roaring-format.js';
import { type Bitset, pagesFor, takeBitset } from './bitset.js';
import { type Formula, formulaOf, inputCost } from './formula.js';
import type { LiveRows } from './live-rows.js';
import type { RowSet } from './row-set.js';

/** Bit p stands for page p of a segment. */
export type PageMask = number;

export function allPages(segmentRows: number): PageMask {
  return (1 << pagesFor(segmentRows)) - 1;
}

export function hasPage(pages: PageMask, page: number): boolean {
  return ((pages >>> page) & 1) === 1;
}

export function rowsInPages(pages: PageMask, segmentRows: number): number {
  const last = pagesFor(segmentRows) - 1;
  return countBits(pages) * PAGE_ROWS - (hasPage(pages, last) ? (last + 1) * PAGE_ROWS - segmentRows : 0);
}

/** A set that only ever narrows others, and so is never listed. */
export abstract class DenseRows implements RowSet {
  readonly segmentRows: number;
  readonly listSize = Infinity;

  constructor(segmentRows: number) {
    this.segmentRows = segmentRows;
  }

  abstract count(live?: LiveRows): number;
  protected abstract bits(): Bitset;

  cost(candidates: number): number {
    return inputCost(candidates, this.segmentRows);
  }

  formula(): Formula {
    return formulaOf(this.bits());
  }

  list(): never {
    throw new Error('a dense set cannot be listed');
  }
}

/** Every row of some pages. */
export class PageRows extends DenseRows {
  private readonly pages: PageMask;

  constructor(pages: PageMask, segmentRows: number) {
    super(segmentRows);
    this.pages = pages;
  }

  count(live?: LiveRows): number {
    return live ? live.countInPages(this.pages) : rowsInPages(this.pages, this.segmentRows);
  }

  protected bits(): Bitset {
    const bits = takeBitset(pagesFor(this.segmentRows));
    for (let page = 0; page < bits.pages; page++) {
      bits.words.fill(hasPage(this.pages, page) ? -1 : 0, page * CONTAINER_WORDS, (page + 1) * CONTAINER_WORDS);
    }
    bits.clearFrom(this.segmentRows);
    return bits;
  }
}
