import { isString } from '../../core/values/types.js';
import { isVolatile } from '../expr/effects.js';
import type { Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { withId } from '../logical/columns.js';
import type { Sort } from '../logical/plan.js';
import { beneath, feedOf, scannedAs, streamedPlace, withInput, withScan } from './feed.js';
import {
  type FetchOperator,
  type Needs,
  neededColumns,
  type Operator,
  ROW_ID,
  type SortOperator,
} from './operators.js';

/** Candidates for a top N are held outside the memory limit, so a larger N is done as a whole sort. */
const MAX_TOP = 1 << 15;
/** Columns are fetched after a top N only if it is expected to keep fewer than one row in this many. */
const MIN_ROWS_PER_LATE_ROW = 4;
/** Carrying fewer columns of numbers than this through a top N costs less than going back for them. */
const MIN_LATE_COLUMNS = 4;

export function lowerSort(plan: Sort, input: Operator, needs: Needs): Operator {
  const { keys, top = Infinity } = plan;
  const carried = neededColumns(plan, needs);
  // An index aggregate gives so few rows that sorting them all is quicker than compiling a loop for the top N.
  const keepsTop =
    top > 0 && top <= MAX_TOP && input.kind !== 'indexAggregate' && !keys.some(({ expr }) => isVolatile(expr));
  const sorted = keepsTop ? withTopKey(input, keys[0].expr, keys[0].descending) : input;
  const sort = { kind: 'sort', plan, inputs: [sorted], needs, carried, keepsTop } as const;
  const dropsMost = keepsTop && (input.plan.estimatedRows ?? 0) > top * MIN_ROWS_PER_LATE_ROW;
  return (dropsMost && fetchingLate(sort)) || sort;
}

/** Tells each scan whose rows stream to the sort which of its columns comes first in the order. */
function withTopKey(operator: Operator, key: Expr, descending: boolean): Operator {
  if (key.kind !== 'column') return operator;
  if (operator.kind === 'scan')
    return withId(operator.columns, key.id) ? { ...operator, topKey: { column: key.id, descending } } : operator;
  if (operator.kind === 'union') {
    const inputs = operator.inputs.map((input, i) => {
      const source = withId(operator.outputs[i], key.id)?.expr;
      return source ? withTopKey(input, source, descending) : input;
    });
    return { ...operator, inputs };
  }
  const place = streamedPlace(operator);
  if (place < 0) return operator;
  return withInput(operator, place, withTopKey(operator.inputs[place] as Operator, beneath(key, operator), descending));
}

/**
 * Makes a top N carry row ids in place of the scanned columns that do not order it, if those are costly enough to
 * carry.
 */
function fetchingLate(sort: SortOperator): FetchOperator | undefined {
  const { plan, needs } = sort;
  const feed = feedOf(sort.inputs[0]);
  if (!feed) return undefined;
  const keys = plan.keys.map(({ expr }) => expr);
  const fetched = sort.carried.flatMap((column) => {
    const isKey = keys.some((key) => key.kind === 'column' && key.id === column.id);
    const source = isKey ? undefined : scannedAs(feed, column)?.source;
    return typeof source === 'object' ? { column, source } : [];
  });
  if (fetched.length < MIN_LATE_COLUMNS && !fetched.some(({ source }) => isString(source.type))) return undefined;
  const { scan, path } = feed;
  const carried = [ROW_ID.column, ...sort.carried.filter(({ id }) => !withId(fetched, id))];
  const read = columnsIn([...carried, ...keys, ...scan.filters]);
  // Operators on the way may read any column. One that none asks for is never loaded.
  const kept = path.length > 0 ? scan.columns : scan.columns.filter(({ column }) => read.has(column.id));
  const input = withScan(feed, { ...scan, columns: [...kept, ROW_ID], summary: undefined });
  return {
    kind: 'fetch',
    plan,
    inputs: [{ ...sort, inputs: [input], carried }],
    needs,
    table: scan.plan.table,
    fetched,
  };
}
