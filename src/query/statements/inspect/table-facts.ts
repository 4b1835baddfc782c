import { sum } from '../../../core/sum.js';
import { type ColumnDefinition, hasIndex, type IndexDefinition, type Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/read/segment-view.js';
import { fullNameOf } from '../../bind/context.js';
import type { Expression } from '../../parse/ast.js';
import { StatisticsCache } from '../../plan/estimate/statistics.js';
import type { StatementScope } from '../scope.js';
import { columnNamed, selectFrom } from '../syntax.js';

/** Past this many values, summed over segments, counting the distinct ones takes more than a moment. */
const MOST_VALUES_COUNTED = 1 << 22;
/** Generous, so that the count leaves room for other work. */
const MEMORY_PER_VALUE_COUNTED = 512;

export type IndexState = 'BUILDING' | 'READY';

export function indexState({ segments }: Table, index: IndexDefinition): IndexState {
  return segments.every((segment) => hasIndex(segment, index)) ? 'READY' : 'BUILDING';
}

export function indexBytes({ segments }: Table, index: IndexDefinition): number {
  return sum(segments, ({ indexFiles }) => indexFiles[index.id]?.size ?? 0);
}

/** Exact where that is quick, else the planner's estimate. */
export async function distinctCount(table: Table, column: ColumnDefinition, scope: StatementScope): Promise<number> {
  const { context } = scope.pool;
  let values = 0;
  for (const entry of table.segments) {
    values += viewSegment(context, entry, table.schema).column(column).summary.distinctCount;
  }
  if (values > Math.min(MOST_VALUES_COUNTED, context.memory.limit / MEMORY_PER_VALUE_COUNTED))
    return Math.round(context.local(StatisticsCache).of(table).column(column).distinctCount);
  const count: Expression = { kind: 'call', name: 'count', args: [columnNamed(column.name)], distinct: true };
  return scope.count(selectFrom(fullNameOf({ kind: 'table', table }), [count]));
}
