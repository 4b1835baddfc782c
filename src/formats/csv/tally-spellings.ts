// Counts how the first rows spell numbers and dates, so that one stray value cannot speak for a column or a file.
import { sum } from '../../core/sum.js';
import type { DecimalMark } from '../read-options.js';
import { DATE_READINGS, examine, NUMBER_READINGS, Reading } from '../records/evidence.js';
import type { SampleRow } from './sniff.js';

export interface SpellingTally {
  /** The decimal marks that more than one value proves. */
  readonly shownMarks: readonly DecimalMark[];
  /** For each field, the readings (such as day-first dates) that some values need, but that more values contradict. */
  readonly outvoted: readonly number[];
}

const OPPOSITES = [
  [Reading.point, Reading.comma],
  [Reading.comma, Reading.point],
  [Reading.mdy, Reading.dmy],
  [Reading.dmy, Reading.mdy],
] as const;

/** Only a value with one of these between two digits can need a reading. */
const MARKED = /\d[.,/-]\d/;

export function tallySpellings(rows: readonly SampleRow[], width: number): SpellingTally {
  const columns = Array.from({ length: width }, (_, field) =>
    rows
      .map(({ fields }) => fields[field] ?? '')
      .filter((text) => MARKED.test(text))
      .map((text) => examine(text.trim(), 0, NUMBER_READINGS | DATE_READINGS, true).readings),
  );
  const needing = (column: readonly number[], reading: number): number =>
    column.filter((readings) => readings === reading).length;
  const isShown = (mark: DecimalMark): boolean =>
    sum(columns, (column) => needing(column, mark === '.' ? Reading.point : Reading.comma)) > 1;
  const outvotedIn = (column: readonly number[]): number =>
    sum(OPPOSITES, ([reading, opposite]) => {
      const votes = needing(column, reading);
      return votes > 0 && votes < needing(column, opposite) ? reading : 0;
    });
  return { shownMarks: (['.', ','] as const).filter(isShown), outvoted: columns.map(outvotedIn) };
}
