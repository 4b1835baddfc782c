import type { Expr } from '../../expr/expr.js';

/** The rows of one segment that may pass a scan's filters. Deleted rows are never among them. */
export interface Selection {
  readonly count: number;
  /** The scan's filters, in their order, that must still be tested on these rows. */
  readonly recheck: readonly Expr[];
  /** The places, among the scan's join filters, of those that all these rows are known to pass. */
  readonly joinFiltersApplied: readonly number[];
  /** The page's own length if it is wholly selected. */
  countIn(page: number): number;
  /** Writes the page's selected rows, ascending and numbered from the page's start. Returns how many. */
  rowsIn(page: number, out: Int32Array): number;
  /** Writes every selected row, ascending and numbered from the segment's start. Returns how many. */
  allRows(out: Int32Array): number;
  /** Recycles the selection's memory. Optional, and nothing may be read afterwards. */
  release(): void;
}
