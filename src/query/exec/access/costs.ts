import type { SqlType } from '../../../core/types.js';
import type { ColumnCondition } from './conditions.js';

// In nanoseconds, measured warm on one arm64 core. Only their ratios decide anything.

/** Comparing one row's value. */
const COMPARE_ROW = 1.2;
/** One row's share of getting a whole page, which is often decoded already. */
const PAGE_ROW = 0.2;
/** Fetching one row out of a page. */
const PICK_ROW = 12;
/** Readying a column for a segment. */
const COLUMN_SETUP = 2_000;
/** What a count pays, in each segment, for needing a compiled scan at all. */
export const PIPELINE_SETUP = 20_000;

/** Evaluating a function or a pattern on one value, in a dictionary or in a column. */
const TEST_NUMBER = 3;
const TEST_TEXT = 20;
/** Looking one row's value up in a long list. */
const TEST_LIST = 4;
/** The most ranges that cost no more than one comparison. */
const SHORT_LIST = 3;
/** Getting one value out of a dictionary, and its rows if it passes a test. */
export const VISIT_VALUE = 25;
/** Finding one key in a dictionary, and where its rows are. */
export const LOOK_UP_KEY = 80;
/** Turning one selected bit into a row id. */
export const EXTRACT_ROW = 1.3;
/** Adding one row to its group. */
export const GROUP_ROW = 1;

export function valueTestCost(type: SqlType): number {
  return type.kind === 'text' ? TEST_TEXT : TEST_NUMBER;
}

/** What a condition costs for each row, beyond a comparison. A join filter is a bit table, so it costs none. */
export function rowTestCost({ column, set, test, joinFilter }: ColumnCondition): number {
  return (test ? valueTestCost(column.type) : 0) + (set.length > SHORT_LIST && joinFilter === null ? TEST_LIST : 0);
}

/** Reading and testing one column for `candidates` of a segment's rows. */
export function columnCost(candidates: number, segmentRows: number): number {
  return COLUMN_SETUP + Math.min(candidates * PICK_ROW, segmentRows * PAGE_ROW) + candidates * COMPARE_ROW;
}
