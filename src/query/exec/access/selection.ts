import { addPassing } from '../../../index/matches.js';
import { OPERATION } from '../../../segment/rows/kernels.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { RowTest } from '../../../segment/segment.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import type { Expr } from '../../expr/expr.js';
import { isOptional } from './conditions.js';
import type { AccessProfile } from './profile.js';
import { type AccessStep, everyRow, narrow } from './step.js';

/** What must still be done to a step's candidates to leave just the rows that pass. */
export interface Remainder {
  /** What kernels can test on the stored columns. */
  readonly tests: readonly RowTest[];
  /** The other filters, in their order. */
  readonly recheck: readonly Expr[];
  /** The places, among the scan's join filters, of those that all candidates are known to pass. */
  readonly joinFiltersApplied: readonly number[];
}

/** The rows of one segment that may pass a scan's filters. Deleted rows are never among them. Release `rows`. */
export interface Selection extends Remainder {
  readonly rows: RowSet;
  readonly count: number;
}

export function remainderOf({ parts, exact, condition: root }: AccessStep, view: SegmentView): Remainder {
  const tests: RowTest[] = [];
  const unproven: Expr[] = [];
  const joinFiltersApplied: number[] = [];
  for (const part of parts) {
    const { condition, exact: isProven } = part;
    if (isOptional(condition)) {
      if (isProven) joinFiltersApplied.push(condition.joinFilter);
    } else if (!isProven && !exact) {
      const test = testOf(part, view);
      if (test) tests.push(test);
      else for (const term of condition.terms) unproven.push(term);
    }
  }
  const left = unproven.length > 1 && new Set(unproven);
  return { tests, recheck: left ? root.terms.filter((term) => left.has(term)) : unproven, joinFiltersApplied };
}

/** Runs a remainder's tests on `count` rows, and returns how many are left. */
export function runTests(tests: readonly RowTest[], rows: RowSet, count: number, profile: AccessProfile): number {
  if (tests.length === 0 || count === 0) return count;
  for (const test of tests) test(rows);
  const left = rows.count();
  profile.rowsRead += count;
  profile.removedByFilter += count - left;
  return left;
}

/**
 * A function that narrows a set of rows in the step's pages to those that pass. Undefined if kernels cannot do that.
 */
function testOf(step: AccessStep, view: SegmentView): RowTest | undefined {
  const { condition, exact } = step;
  if (exact) return (rows) => narrow(step, rows);
  if (condition.kind === 'opaque') return undefined;
  if (condition.kind === 'column')
    return condition.test ? undefined : view.column(condition.definition).test?.(condition);
  const planned = step.method === 'scan' ? condition.children.map((child) => everyRow(child, view.rows)) : step.parts;
  // Bitmaps go first, so that fewer rows are left to test.
  const parts = planned.filter(({ rows }) => rows > 0).sort((a, b) => Number(b.exact) - Number(a.exact));
  const tests = parts.map((part) => testOf(part, view));
  if (!tests.every((test) => test !== undefined)) return undefined;
  return (rows) => {
    if (condition.kind === 'and') for (const test of tests) test(rows);
    else {
      rows.combineWith(OPERATION.and, 0, (union) => {
        for (const [i, { pages }] of parts.entries()) addPassing(union, rows, pages, tests[i]);
      });
    }
  };
}
