import type { ThreadContext } from '../../core/threads/tasks.js';
import { viewSegment } from '../../table/read/segment-view.js';
import { isVolatile } from '../expr/effects.js';
import type { Expr } from '../expr/expr.js';
import { tellsZerosApart } from '../expr/signed-zeros.js';
import { columnsIn } from '../expr/trees.js';
import type { Aggregate } from '../logical/plan.js';
import { type Feed, feedOf, scannedAs, withScan } from './feed.js';
import type { IndexSummary, Operator } from './operators.js';

/** An aggregate's input, in which the scan may give a summary in place of its rows. */
export function withSummary(input: Operator, aggregate: Aggregate, context: ThreadContext): Operator {
  const feed = feedOf(input);
  // A join that does more than filter needs real rows, so above a join only a summary of the kind 'rows' will do.
  if (!feed || (feed.scan.summary && feed.path.length > 0)) return input;
  return withScan(feed, { ...feed.scan, summary: summaryFor(feed, aggregate, context) });
}

/**
 * The summary that can stand in for the scan's rows. The aggregate must read just one stored column, and sum nothing.
 */
function summaryFor(feed: Feed, { keys, calls }: Aggregate, context: ThreadContext): IndexSummary | undefined {
  if (!calls.every(({ name }) => name === 'count' || name === 'min' || name === 'max')) return undefined;
  const { segments, schema } = feed.scan.plan.table;
  const isNeverNull = (expr: Expr): boolean => {
    const source = scannedAs(feed, expr)?.source;
    return (
      typeof source === 'object' &&
      segments.every((entry) => viewSegment(context, entry, schema).column(source).summary.nullCount === 0)
    );
  };
  const read = [
    ...keys.map(({ expr }) => expr),
    ...calls.flatMap(({ name, argument }) =>
      argument && !(name === 'count' && isNeverNull(argument)) ? argument : [],
    ),
  ];
  const [only, ...others] = columnsIn(read).values();
  const scanned = only && others.length === 0 ? scannedAs(feed, only) : undefined;
  if (!scanned || scanned.source === 'rowId') return undefined;
  if (read.some((expr) => isVolatile(expr) || tellsZerosApart(expr))) return undefined;
  const onlyExtremes =
    keys.length === 0 && calls.every(({ name, argument }) => name !== 'count' && argument?.kind === 'column');
  return { kind: onlyExtremes ? 'extremes' : 'values', column: scanned.column.id };
}
