// What reading costs, in nanoseconds on one arm64 core. These choose between ways to the same rows, never the result.

import { ANCHOR_ROWS } from './encoding/layout.js';
import { LINE_BYTES, LINE_ROWS } from './rows/kernels.js';
import { pagesFor } from './rows/pages.js';

/** Getting one stored byte to a kernel: about 0.03 from the pool, and 0.2 from the OS. */
const READ_BYTE = 0.06;

/** Finding a bitmap's containers, and combining one line of it. */
const OPEN_BITMAP = 200;
const COMBINE_LINE = 3;
/** Setting or testing the bit of one packed row of an index, with its bytes, and finding a stretch of them. */
export const PACKED_ROW = 1.2 + 2.5 * READ_BYTE;
export const PACKED_STRETCH = 30;
/** Finding one key in an index's dictionary. */
export const LOOK_UP_KEY = 80;
/** The same for one of a join's scattered keys, with its share of decoding the dictionary's pages and of finding rows. */
export const LOOK_UP_JOIN_KEY = 800;
/** Getting one value out of an index's dictionary, and the value's rows if it passes a test. */
export const VISIT_VALUE = 25;
/** Nanoseconds to look at the spelling of one JSON term; and to decode its value and interpret a test of it. */
export const VISIT_TERM = 80;
export const TEST_TERM = 400;
/** What a pass over an index spends on each value, besides its rows. */
export const COUNT_VALUE = 8;

/** Readying a column for a segment. */
export const OPEN_COLUMN = 2_000;
/** Finding one page of a column. */
const OPEN_PAGE = 600;
/** Testing one line of packed values. */
const TEST_LINE = 140;
/** A guess at the share of rows that pass a test. */
export const GUESSED_PASS_RATE = 0.3;
/** A guess at the bits of a packed value. */
export const USUAL_WIDTH = 12;
/** Looking packed values up among a join's keys: one alone, and a stretch of 64 at once. */
const TEST_KEY = 2;
const TEST_STRETCH = 45;
/** In an ascending column: asking whether a stretch can hold a key, and testing one that can. */
const SEARCH_STRETCH = 4;
const TEST_SORTED_STRETCH = 20;
/** One row's share of decoding a whole page. */
export const DECODE_ROW = 0.3;
/** Reading one scattered row of a column of numbers or codes, and of other text. */
export const PICK_ROW = 2.5;
export const PICK_TEXT = 60;
/** Reading one row that is likely to be the only wanted one in its block. */
export const PICK_LONE_ROW = 100;
/** For each stored byte of a row's text. */
export const TEXT_BYTE = 0.3;
/** Turning one selected bit into a row number. */
export const LIST_ROW = 0.6;

/** If fewer than one row in this many is wanted, reading each alone costs less than decoding the whole page. */
export const ROWS_PER_PICK = PICK_ROW / DECODE_ROW;
/** The same, where each row is found by a search or a sum. */
export const ROWS_PER_SLOW_PICK = 48;
/**
 * If more than one row in this many is wanted from a page of tiny deltas, nearly every block holds a wanted row, so the
 * whole page is read.
 */
export const ROWS_PER_SUMMED_PICK = 2048;

/** What a count pays, in each segment, for needing a compiled scan at all. */
export const COMPILED_SCAN = 20_000;
/** In a compiled scan: comparing one value, running a function or a pattern on one, and seeking it in a long list. */
const COMPARE_ROW = 1.2;
export const TEST_NUMBER = 3;
export const TEST_TEXT = 20;
export const TEST_LIST = 4;
/** Taking one row's JSON, or its words, apart to test them. */
export const TEST_DOCUMENT = 800;
/** Adding one row to its group. */
export const GROUP_ROW = 1;

/** Kernels skip the lines that have no row left. */
function linesWith(candidates: number, segmentRows: number): number {
  return Math.min(candidates, Math.ceil(segmentRows / LINE_ROWS));
}

/** Narrowing `candidates` of a segment's rows by one stored bitmap. */
export function bitmapCost(candidates: number, segmentRows: number): number {
  return OPEN_BITMAP + linesWith(candidates, segmentRows) * (COMBINE_LINE + LINE_BYTES * READ_BYTE);
}

function openingCost(candidates: number, segmentRows: number): number {
  return OPEN_COLUMN + Math.min(candidates, pagesFor(segmentRows)) * OPEN_PAGE;
}

/** Narrowing them by a test of a column's packed values, which have about this many bits. */
export function packedTestCost(candidates: number, segmentRows: number, width: number): number {
  return (
    openingCost(candidates, segmentRows) +
    linesWith(candidates, segmentRows) * (TEST_LINE + width * LINE_BYTES * READ_BYTE)
  );
}

/** Narrowing them to a join's keys. `sortedShare` is the share of rows that have one, if the column ascends. */
export function keyTestCost(candidates: number, segmentRows: number, sortedShare: number | null): number {
  const stretches = Math.min(candidates, segmentRows / ANCHOR_ROWS);
  const testing =
    sortedShare === null
      ? Math.min(candidates * TEST_KEY, stretches * TEST_STRETCH) +
        linesWith(candidates, segmentRows) * USUAL_WIDTH * LINE_BYTES * READ_BYTE
      : stretches * (SEARCH_STRETCH + Math.min(sortedShare * ANCHOR_ROWS, 1) * TEST_SORTED_STRETCH);
  return openingCost(candidates, segmentRows) + testing;
}

/** Reading their values, at `pickCost` each or by whole pages, and comparing them in a compiled scan. */
export function columnCost(candidates: number, segmentRows: number, pickCost = PICK_ROW): number {
  return (
    OPEN_COLUMN + Math.min(candidates, segmentRows / ROWS_PER_PICK) * pickCost + candidates * (LIST_ROW + COMPARE_ROW)
  );
}
