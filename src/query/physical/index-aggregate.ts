import type { ThreadContext } from '../../core/threads/tasks.js';
import { isFloat } from '../../core/values/types.js';
import { type ColumnDefinition, hasBitmapIndex } from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';
import { isVolatile } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { exprKey } from '../expr/identity.js';
import { isNull, not } from '../expr/predicates.js';
import { column, conjuncts, substitute } from '../expr/trees.js';
import { withId } from '../logical/columns.js';
import type { Aggregate } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { type Feed, feedOf, scannedAs } from './feed.js';
import type { FilterPass, IndexAggregateOperator, Needs, Operator, ScanOperator } from './operators.js';

/** Past this many values in a segment, or nanoseconds to count them there, a column is left to an ordinary grouping. */
const MAX_VALUES = 256;
const MAX_SEGMENT_COST = 400_000;

/** Lowers the aggregates that kernels can count, and keeps one pass for each distinct filter of a table. */
export class FilterPasses {
  private readonly context: ThreadContext;
  private readonly settings: PlanSettings;
  private first: FilterPass | undefined;
  /** Made only once there is a second filter to compare. */
  private byFilter: Map<string, FilterPass> | undefined;

  constructor(context: ThreadContext, settings: PlanSettings) {
    this.context = context;
    this.settings = settings;
  }

  /** Undefined unless the aggregate only counts the rows of one scan, in all or by an indexed column of few values. */
  lower(plan: Aggregate, input: Operator, needs: Needs): IndexAggregateOperator | undefined {
    const feed = plan.keys.length < 2 && plan.calls.every(({ name }) => name === 'count') ? feedOf(input) : undefined;
    if (!feed?.path.every(mayOnlyFilter) || feed.scan.plan.within) return undefined;
    const counted: ColumnExpr[] = [];
    const counts: number[] = [];
    for (const { argument } of plan.calls) {
      const scanned = argument && scannedAs(feed, argument)?.column;
      if (scanned === undefined) return undefined;
      if (scanned && !counted.includes(scanned)) counted.push(scanned);
      counts.push(scanned ? counted.indexOf(scanned) : -1);
    }
    const lowered = (input: Operator, pass: FilterPass, grouping?: number): IndexAggregateOperator => {
      pass.readers++;
      return { kind: 'indexAggregate', plan, inputs: [input], needs, pass, grouping, counts };
    };
    const isDirect = feed.path.length === 0;
    if (plan.keys.length > 0) {
      const key = isDirect && counted.length === 0 && plan.calls.length > 0 && this.groupable(feed, plan.keys[0].expr);
      if (!key) return undefined;
      const scan = { ...feed.scan, summary: { kind: 'values', column: key.column.id } } as const;
      const pass = this.passOver(scan);
      if (!pass.grouped.includes(key.source)) pass.grouped.push(key.source);
      return lowered(scan, pass, pass.grouped.indexOf(key.source));
    }
    // To count just one column's values is to count the rows where it is not NULL.
    const isOfRows = counted.length === 0 || (counted.length === 1 && !counts.includes(-1));
    if (!isDirect || !isOfRows) return lowered(input, { scan: feed.scan, counted, grouped: [], readers: 0 });
    const filters = counted.length > 0 ? [...feed.scan.filters, not(isNull(counted[0]))] : feed.scan.filters;
    const scan = { ...feed.scan, filters, summary: undefined };
    counts.fill(-1);
    return lowered(scan, this.passOver(scan));
  }

  private groupable(feed: Feed, key: Expr): { column: ColumnExpr; source: ColumnDefinition } | undefined {
    const { segments, schema } = feed.scan.plan.table;
    const scanned = this.settings.enable_bitmapscan ? scannedAs(feed, key) : undefined;
    if (!scanned || scanned.source === 'rowId') return undefined;
    const { column, source } = scanned;
    if (isFloat(source.type) || !hasBitmapIndex(schema, source)) return undefined;
    const isCheap = segments.every((entry) => {
      const index = viewSegment(this.context, entry, schema).bitmapIndex(source.id);
      return index && index.distinctCount <= MAX_VALUES && index.fullPassCost() <= MAX_SEGMENT_COST;
    });
    return isCheap ? { column, source } : undefined;
  }

  private passOver(scan: ScanOperator): FilterPass {
    const own: FilterPass = { scan, counted: [], grouped: [], readers: 0 };
    this.first ??= own;
    if (this.first === own || scan.filters.some(isVolatile)) return own;
    this.byFilter ??= new Map([[filterKey(this.first.scan), this.first]]);
    const key = filterKey(scan);
    const pass = this.byFilter.get(key) ?? own;
    this.byFilter.set(key, pass);
    return pass;
  }
}

/**
 * Whether the operator may turn into a mere filter on the scan. A join does if a filter of its build side's keys is
 * exact.
 */
function mayOnlyFilter(operator: Operator): boolean {
  if (operator.kind !== 'join') return operator.kind === 'project';
  const { type, conditions } = operator.plan;
  return (type === 'semi' || type === 'inner') && conditions.length === 0;
}

/** Equal for scans of one snapshot that keep the same rows, whatever ids their columns have. */
function filterKey({ plan, columns, filters }: ScanOperator): string {
  const stored = (id: number): Expr | undefined => {
    const scanned = withId(columns, id);
    return scanned && column(scanned.source === 'rowId' ? -1 : scanned.source.id, '', scanned.column.type);
  };
  const terms = filters.flatMap(conjuncts).map((term) => exprKey(substitute(term, stored)));
  return JSON.stringify([plan.table.id, terms.sort()]);
}
