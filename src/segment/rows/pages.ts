import { countBits } from '../../core/bits.js';
import { PAGE_ROWS } from '../segment.js';

/** Bit p stands for page p of a segment. */
export type PageMask = number;

export function pagesFor(rows: number): number {
  return Math.ceil(rows / PAGE_ROWS);
}

export function pageLength(page: number, segmentRows: number): number {
  return Math.min(PAGE_ROWS, segmentRows - page * PAGE_ROWS);
}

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
