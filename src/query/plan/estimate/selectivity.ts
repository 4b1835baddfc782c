import type { Expr } from '../../expr/expr.js';
import type { Plan, Scan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';
import { originOf } from '../properties/origin.js';
import { estimateValues, shareOfValues, type ValueEstimate } from './values.js';

const LIKE_SHARE = 0.1;
/** For a comparison of two columns, or a test that nothing is known about. */
const UNKNOWN_SHARE = 0.4;

/** The share of rows that pass a filter, taking values to be spread evenly and columns to be independent. */
export function selectivity(filter: Expr, valuesOf: (expr: Expr) => ValueEstimate): number {
  switch (filter.kind) {
    case 'constant':
      return Number(filter.value === 1);
    case 'and':
      return filter.args.reduce((share, term) => share * selectivity(term, valuesOf), 1);
    case 'or':
      return 1 - filter.args.reduce((share, term) => share * (1 - selectivity(term, valuesOf)), 1);
    case 'not':
      return 1 - selectivity(filter.args[0], valuesOf);
    case 'isNull':
      return valuesOf(filter.args[0]).nullShare;
    case 'within': {
      const values = valuesOf(filter.args[0]);
      return shareOfValues(filter.set, values, filter.args[0].type) * (1 - values.nullShare);
    }
    case 'like':
      return LIKE_SHARE;
    case 'compare': {
      if (filter.operator !== '=' && filter.operator !== '<>' && filter.operator !== 'not distinct')
        return UNKNOWN_SHARE;
      const equal = 1 / Math.max(valuesOf(filter.args[0]).domain, valuesOf(filter.args[1]).domain);
      return filter.operator === '<>' ? Math.max(1 - equal, UNKNOWN_SHARE) : equal;
    }
    default:
      return UNKNOWN_SHARE;
  }
}

export function selectivityIn(plan: Plan, filter: Expr, planning: Planning): number {
  return selectivity(filter, (expr) => estimateValues(expr, plan, planning));
}

/** Looks at the data: an index's exact counts if it has them, else a sample. */
export function measuredSelectivity(scan: Scan, filter: Expr, planning: Planning): number {
  const table = planning.statistics(scan.table);
  if (filter.kind === 'within' && filter.args[0].kind === 'column') {
    const definition = originOf(scan, filter.args[0].id)?.definition;
    // A sample of a few pages says little about a sorted column.
    if (!definition || table.column(definition).sorted) return selectivityIn(scan, filter, planning);
    const share = table.indexedShare(definition, filter.set);
    if (share) return share;
  }
  return selectivityIn(scan, filter, planning);
}
