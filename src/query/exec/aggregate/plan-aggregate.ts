import type { Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import { isVolatile } from '../../expr/volatility.js';
import { outputColumns } from '../../logical/columns.js';
import type { Aggregate, AggregateCall } from '../../logical/plan.js';
import type { Executor } from '../executor.js';
import { filtersThrough, type PushedFilter } from '../join/filter-routing.js';
import { needing, type OpenPipeline } from '../pipeline/open-pipeline.js';
import { joinRelations, type Relation } from '../relation.js';
import type { ScanSpec, Summary } from '../scan/scan-spec.js';
import { mergeGroups } from './merge-groups.js';

/** Nanoseconds to merge a group and read out its results. */
const MERGE_COST = 20;

export async function runAggregate(
  executor: Executor,
  plan: Aggregate,
  pushed: readonly PushedFilter[],
): Promise<Relation> {
  const [input] = plan.inputs;
  const { scheduler } = executor;
  const needs = needing(
    [],
    [...plan.keys.map(({ expr }) => expr), ...plan.calls.flatMap(({ argument }) => argument ?? [])],
  );
  const pipeline = await executor.unite(
    await executor.open(input, needs, filtersThrough(pushed, plan.keys)),
    input,
    needs,
  );
  const keys = plan.keys.map(({ expr }) => pipeline.resolve(expr));
  const calls = plan.calls.map((call) => ({ ...call, argument: call.argument && pipeline.resolve(call.argument) }));
  if (pipeline.source.kind === 'scan' && pipeline.isBare)
    pipeline.source = { ...pipeline.source, summary: summaryFor(pipeline.source, keys, calls) };
  const outputs = await executor.run(pipeline, { kind: 'aggregate', keys, calls, maxRows: maxRowsOf(pipeline) }, input);
  const filled = outputs.filter(({ size }) => size > 0);
  const partials = filled.length > 0 ? filled : outputs.slice(0, 1);
  const cost = MERGE_COST * partials.reduce((sum, { size }) => sum + size, 0);
  const partitions = scheduler.parallelism(cost);
  const requests = Array.from({ length: partitions }, (_, partition) => ({
    arena: scheduler.arena,
    partials,
    partition,
    partitions,
  }));
  return joinRelations(
    await scheduler.runTasks(mergeGroups, requests, cost),
    outputColumns(plan).map(({ type }) => type),
  );
}

/** What an index could give in place of the rows, if the aggregate reads at most one column and sums nothing. */
function summaryFor(scan: ScanSpec, keys: readonly Expr[], calls: readonly AggregateCall[]): Summary | undefined {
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
  return {
    kind: onlyExtremes && keys.length === 0 && read.every(({ kind }) => kind === 'column') ? 'extremes' : 'values',
    column,
  };
}

function maxRowsOf({ source, steps }: OpenPipeline): number {
  const repeats = steps.map((step) =>
    step.kind === 'probe' && step.output.kind === 'pairs' && step.table.chains?.next
      ? Math.max(step.table.length, 1)
      : 1,
  );
  const sourceRows =
    source.kind === 'scan'
      ? source.table.segments.reduce((sum, { rows }) => sum + rows, 0)
      : source.kind === 'series'
        ? source.count
        : source.relation.length;
  return repeats.reduce((product, factor) => product * factor, sourceRows);
}
