import { partition } from '../../../core/partition.js';
import { sum } from '../../../core/sum.js';
import { isString } from '../../../core/values/types.js';
import { canFail } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import type { Join, Plan, Scan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';
import { measuredSelectivity, selectivityIn } from './selectivity.js';
import { countGroups, estimateValues, rowsOf } from './values.js';

/** The least share of rows that a filter above a scan is estimated to keep, since such estimates are only guesses. */
const MIN_GUESSED_SHARE = 0.01;

/** Rough nanoseconds to test one row. */
export function testCost(expr: Expr): number {
  const operands = sum<Expr>(expr.args, testCost);
  if (expr.kind === 'column') return isString(expr.type) ? 1.5 : 0.5;
  if (expr.kind === 'constant') return 0;
  return operands + (expr.kind === 'like' ? 10 : expr.kind === 'call' ? 20 : 0.5);
}

/**
 * Estimates a scan and orders its filters by the rows they remove for their cost. Those that can fail go last, as
 * written, so that `b <> 0 AND a / b > 1` is safe. `measure` allows reading indexes and samples.
 */
export function estimateScan(scan: Scan, measure: boolean, planning: Planning): Scan {
  const judged = scan.filters.map((filter) => {
    const share = (measure ? measuredSelectivity : selectivityIn)(scan, filter, planning);
    return { filter, share, gain: (1 - share) / testCost(filter) };
  });
  const [fallible, safe] = partition(judged, ({ filter }) => canFail(filter));
  const filters = [...safe.sort((a, b) => b.gain - a.gain), ...fallible].map(({ filter }) => filter);
  const rows = judged.reduce((left, { share }) => left * share, planning.statistics(scan.table).liveRows);
  return withRows({ ...scan, filters }, rows);
}

export function withRows<P extends Plan>(plan: P, rows: number): P {
  // V8 is several times slower to add a property to an object that a spread made.
  return Object.assign({}, plan, { estimatedRows: Math.min(Math.max(Math.round(rows), 1), Number.MAX_SAFE_INTEGER) });
}

/** Estimates a node whose inputs have been estimated. Joins get theirs as they are ordered. */
export function estimateNode(plan: Exclude<Plan, Scan | Join>, planning: Planning): Plan {
  return withRows(plan, expectedRows(plan, planning));
}

/** How many rows a function such as `unnest` is taken to give. */
export const ASSUMED_COPIES = 10;
/** Nothing tells how a recursive query will grow. */
const ASSUMED_STEP_ROWS = 100;
const ASSUMED_STEPS = 10;

function expectedRows(plan: Exclude<Plan, Scan | Join>, planning: Planning): number {
  const inputRows = sum<Plan>(plan.inputs, rowsOf);
  switch (plan.kind) {
    case 'values':
      return plan.batch.length;
    case 'files':
      return plan.files.rows;
    case 'series':
      return plan.count;
    case 'filter':
      return plan.filters.reduce(
        (rows, filter) => rows * Math.max(selectivityIn(plan.inputs[0], filter, planning), MIN_GUESSED_SHARE),
        inputRows,
      );
    case 'aggregate':
      return countGroups(
        plan.keys.map(({ expr }) => estimateValues(expr, plan.inputs[0], planning)),
        inputRows,
      );
    case 'sort':
      return Math.min(inputRows, plan.top ?? inputRows);
    case 'limit':
      return Math.min(inputRows - plan.offset, plan.count ?? inputRows);
    case 'expand':
      return inputRows * (plan.over.kind === 'constant' && !plan.element ? Number(plan.over.value) : ASSUMED_COPIES);
    case 'previous':
      return ASSUMED_STEP_ROWS;
    case 'recursive':
      return inputRows * ASSUMED_STEPS;
    case 'project':
    case 'window':
    case 'union':
    case 'shared':
      return inputRows;
  }
}
