import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { columnsIn } from '../../expr/trees.js';
import type { AggregateCall } from '../../logical/plan.js';
import { FEW_VALUES } from '../scan/column-facts.js';
import type { ScanSpec, Summary } from '../scan/scan-spec.js';

/** Counting one value in an index, and finding its code, costs as much as grouping this many rows by a code. */
const ROWS_PER_SUMMARY_VALUE = 64;

/** What an index could give in place of the rows, if the aggregate reads at most one column and sums nothing. */
export function summaryFor(
  scan: ScanSpec,
  keys: readonly Expr[],
  calls: readonly AggregateCall[],
  rows: number,
): Summary | undefined {
  const isNeverNull = (expr: Expr): boolean =>
    expr.kind === 'column' && scan.columns.some(({ column }, i) => column.id === expr.id && !scan.layouts[i].nullable);
  const read = calls.flatMap(({ name, argument }) =>
    argument && !(name === 'count' && isNeverNull(argument)) ? [argument] : [],
  );
  const [column, ...others] = columnsIn([...keys, ...read]).keys();
  const onlyExtremes = calls.every(({ name }) => name === 'min' || name === 'max');
  const heedsWeights = calls.every(({ name }) => name === 'count' || name === 'min' || name === 'max');
  if (others.length > 0 || !heedsWeights || [...keys, ...read].some(isVolatile)) return undefined;
  if (column === undefined) return { kind: 'count' };
  if (scan.columns.some((each) => each.column.id === column && each.source === 'rowId')) return undefined;
  if ([...keys, ...read].some(tellsZerosApart)) return undefined;
  if (onlyExtremes && keys.length === 0 && read.every(({ kind }) => kind === 'column'))
    return { kind: 'extremes', column };
  const values = scan.layouts[scan.columns.findIndex((each) => each.column.id === column)]?.dictionary?.length ?? 0;
  return values > FEW_VALUES && values * ROWS_PER_SUMMARY_VALUE > rows ? undefined : { kind: 'values', column };
}
