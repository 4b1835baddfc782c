import { OPERATION } from '../../../segment/rows/kernels.js';
import { EVERY_PAGE, type RowSet } from '../../../segment/rows/row-set.js';
import type { RowTest } from '../../../segment/segment.js';
import type { SegmentView } from '../../../table/segment-view.js';
import type { Expr } from '../../expr/expr.js';
import { type Condition, isOptional } from './conditions.js';
import type { AccessProfile } from './profile.js';
import { addPassing, type Step } from './step.js';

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

export function remainderOf({ parts, exact, condition: root }: Step, view: SegmentView): Remainder {
  const tests: RowTest[] = [];
  const unproven: Expr[] = [];
  const joinFiltersApplied: number[] = [];
  for (const { condition, exact: isProven } of parts) {
    if (isOptional(condition)) {
      if (isProven) joinFiltersApplied.push(condition.joinFilter);
    } else if (!isProven && !exact) {
      const test = testOf(condition, view);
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

/** Undefined unless kernels can test every column in the condition. */
function testOf(condition: Condition, view: SegmentView): RowTest | undefined {
  if (condition.kind === 'opaque') return undefined;
  if (condition.kind === 'column')
    return condition.test ? undefined : view.column(condition.definition).test?.(condition);
  const parts: RowTest[] = [];
  for (const child of condition.children) {
    const part = testOf(child, view);
    if (!part) return undefined;
    parts.push(part);
  }
  return (rows) => {
    if (condition.kind === 'and') for (const part of parts) part(rows);
    else {
      rows.combineWith(OPERATION.and, 0, (union) => {
        for (const part of parts) addPassing(union, rows, EVERY_PAGE, part);
      });
    }
  };
}
