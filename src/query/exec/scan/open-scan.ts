import type { IndexSummary, ScanOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import { attachFilters, type PushedFilter } from '../join/filter-routing.js';
import { OpenPipeline } from '../pipeline/open-pipeline.js';
import { FEW_VALUES } from './column-facts.js';
import type { KeyUses } from './key-uses.js';
import { scanLayouts } from './scan-layouts.js';
import type { ScanSpec } from './scan-spec.js';
import { settleMode } from './segment-modes.js';

/** Counting one value in an index, and finding its code, costs as much as grouping this many rows by a code. */
const ROWS_PER_SUMMARY_VALUE = 64;

/** Adds to a scan what is known only as the query runs: the filters of the joins above, and its columns' layouts. */
export async function openScan(
  { scheduler, settings, profile: { analyze } }: Executor,
  scan: ScanOperator,
  pushed: readonly PushedFilter[],
  keyUses: KeyUses,
): Promise<OpenPipeline> {
  const { plan, needs, columns, filters, topKey } = scan;
  const { table } = plan;
  const joinFilters = attachFilters(scheduler.pool.context, plan, pushed, settings);
  const { layouts, dictionaries } = await scanLayouts(scheduler, { ...plan, columns }, joinFilters, needs, keyUses);
  const modes = scheduler.allocator('a scan')(Int32Array, table.segments.length).fill(0);
  const summary = worthwhileSummary(scan, layouts);
  return new OpenPipeline(
    {
      kind: 'scan',
      table,
      columns,
      layouts,
      dictionaries,
      filters,
      joinFilters,
      settings,
      analyze,
      modes,
      summary,
      topKey,
      within: plan.within,
    },
    plan,
  );
}

/** Has a scan read only the segments that are left. */
export function skipAnswered({ source }: OpenPipeline, left: ReadonlySet<number>): void {
  if (source.kind !== 'scan') return;
  for (const segment of source.modes.keys()) if (!left.has(segment)) settleMode(source.modes, segment, 'answered');
}

function worthwhileSummary(
  { plan, columns, summary }: ScanOperator,
  layouts: ScanSpec['layouts'],
): IndexSummary | undefined {
  if (plan.within) return undefined;
  if (summary?.kind !== 'values') return summary;
  const values = layouts[columns.findIndex(({ column }) => column.id === summary.column)].dictionary?.length ?? 0;
  return values > FEW_VALUES && values * ROWS_PER_SUMMARY_VALUE > (plan.estimatedRows ?? 0) ? undefined : summary;
}
