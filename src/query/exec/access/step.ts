import { allPages, type PageMask, PageRows } from '../../../index/rows/dense-rows.js';
import { intersectionOf, type RowSet } from '../../../index/rows/row-set.js';
import type { Condition } from './conditions.js';

/** What answers a condition in a segment. 'scan' means nothing does, so every row is a candidate. */
export const METHODS = ['index', 'zones', 'bloom', 'branch', 'scan'] as const;
export type Method = (typeof METHODS)[number];

/** The plan for one condition in one segment. Its candidates are the rows of `pages` that are also in `rowSet`. */
export interface Step {
  readonly condition: Condition;
  readonly method: Method;
  readonly pages: PageMask;
  /** The pages that zone maps alone would leave. */
  readonly zonePages: PageMask;
  readonly rowSet: RowSet | null;
  /** The number of candidates: exact for one column, else an estimate. Zero only if there are none. */
  readonly rows: number;
  /** Whether every candidate is known to pass. */
  readonly exact: boolean;
  readonly parts: readonly Step[];
}

/** The step's candidates as one set. */
export function candidatesOf({ pages, rowSet }: Step, segmentRows: number): RowSet {
  if (rowSet && pages === allPages(segmentRows)) return rowSet;
  const pageRows = new PageRows(pages, segmentRows);
  return rowSet ? intersectionOf([rowSet, pageRows]) : pageRows;
}
