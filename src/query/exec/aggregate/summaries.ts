import type { ThreadContext } from '../../../core/tasks.js';
import { hasBitmapIndex } from '../../../table/catalog.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { columnsIn } from '../../expr/trees.js';
import type { AggregateCall } from '../../logical/plan.js';
import { columnFacts } from '../scan/column-facts.js';
import type { ScanSpec, Summary } from '../scan/scan-spec.js';

/** What an index could give in place of the rows, if the aggregate reads at most one column and sums nothing. */
export function summaryFor(
  scan: ScanSpec,
  keys: readonly Expr[],
  calls: readonly AggregateCall[],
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
  return {
    kind: onlyExtremes && keys.length === 0 && read.every(({ kind }) => kind === 'column') ? 'extremes' : 'values',
    column,
  };
}

/** Counting one value in an index, and hashing it, costs as much as grouping this many rows by a code. */
const ROWS_PER_SUMMARY_VALUE = 64;

/** Whether the scan can give a column's values from an index, and they are far fewer than its `rows`. */
export function isSummaryShort(context: ThreadContext, { summary, table, columns }: ScanSpec, rows: number): boolean {
  const source = summary?.kind === 'values' && columns.find(({ column }) => column.id === summary.column)?.source;
  return (
    typeof source === 'object' &&
    hasBitmapIndex(table.schema, source) &&
    columnFacts(context, table, source).distinctCount * ROWS_PER_SUMMARY_VALUE < rows
  );
}
