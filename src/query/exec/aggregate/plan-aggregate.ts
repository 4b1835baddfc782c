import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import { isString } from '../../../core/values/types.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import type { Layout } from '../../compile/layout.js';
import { LayoutScope } from '../../compile/scope.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { column, columnsIn } from '../../expr/trees.js';
import { hasPercentiles, mapOperands, operandsOf } from '../../logical/aggregate-calls.js';
import type { Aggregate, Plan } from '../../logical/plan.js';
import type { AggregateOperator, IndexAggregateOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import { MAX_COPIES } from '../expand.js';
import { filtersThrough, type PushedFilter } from '../join/filter-routing.js';
import { slotCount } from '../key-slots.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import { sourceRows } from '../pipeline/sources.js';
import { joinRelations, type Relation } from '../relation.js';
import { columnFacts } from '../scan/column-facts.js';
import { type AggregateSpec, resultTypes } from './aggregate-sink.js';
import { distinctByBits } from './distinct-bits.js';
import { mergeGroups } from './merge-groups.js';
import { groupPartitions } from './partitions.js';
import { groupPercentiles } from './percentiles.js';

/** Nanoseconds to find a group and update it. */
const GROUP_COST = 12;

/** A larger table of groups misses the cache so often that it is quicker to split the rows into partitions first. */
const MAX_CACHED_TABLE_BYTES = 32 << 20;
const PARTITION_BYTES = 1 << 19;
const MAX_PARTITIONS = 256;
const PARTITION_MEMORY_SHARE = 1 / 4;
/** A guess at the size of a text value. */
const TEXT_BYTES = 48;

export async function runAggregate(
  executor: Executor,
  operator: AggregateOperator,
  pushed: readonly PushedFilter[],
): Promise<Relation> {
  const pipelines = await executor.open(operator.inputs[0], filtersThrough(pushed, operator.plan.keys));
  return groupRows(executor, operator, pipelines);
}

/** Groups the rows of an operator's input, which has been opened. */
export async function groupRows(
  executor: Executor,
  { plan, inputs }: AggregateOperator | IndexAggregateOperator,
  pipelines: readonly OpenPipeline[],
): Promise<Relation> {
  const [input] = plan.inputs;
  const pipeline = await executor.unite(pipelines, inputs[0]);
  const keys = plan.keys.map(({ expr }) => pipeline.resolve(expr));
  const calls = plan.calls.map((call) => mapOperands(call, (expr) => pipeline.resolve(expr)));
  const layouts = sourceLayouts(pipeline, keys);
  const distinct = calls.length === 0 && layouts && (await distinctByBits(executor, pipeline, keys, layouts, input));
  if (distinct) return distinct;
  const spec = {
    kind: 'aggregate',
    keys,
    calls,
    maxRows: maxRowsOf(pipeline),
    expectedGroups: Math.min(plan.estimatedRows ?? 0, layouts ? slotCount(layouts) : Infinity),
  } as const;
  if (hasPercentiles(spec))
    return joinRelations(await groupPercentiles(executor, pipeline, spec, input), resultTypes(spec));
  const partitions = partitionsFor(plan, pipeline, spec, executor.scheduler.pool.context);
  const relations =
    partitions > 1
      ? await groupByPartition(executor, pipeline, spec, input, partitions)
      : await groupAndMerge(executor, pipeline, spec, input);
  return joinRelations(relations, resultTypes(spec));
}

/** The keys' layouts, if there are keys and they read only the source's columns. A loop may find narrower bounds. */
function sourceLayouts(pipeline: OpenPipeline, keys: readonly Expr[]): Layout[] | undefined {
  const scope = new LayoutScope();
  for (const read of columnsIn(keys).values()) {
    const layout = pipeline.sourceLayout(read);
    if (!layout) return undefined;
    scope.define(read.id, layout);
  }
  return keys.length > 0 ? keys.map((key) => scope.layoutOf(key)) : undefined;
}

/** Each thread groups the rows it happens to get, and the tables are merged. */
async function groupAndMerge(
  executor: Executor,
  pipeline: OpenPipeline,
  spec: AggregateSpec,
  input: Plan,
): Promise<Relation[]> {
  const { scheduler } = executor;
  const outputs = await executor.run(pipeline, spec, input);
  const filled = outputs.filter(({ size }) => size > 0);
  const partials = filled.length > 0 ? filled : outputs.slice(0, 1);
  const cost = GROUP_COST * sum(partials, ({ size }) => size);
  const partitions = scheduler.parallelism(cost);
  const requests = Array.from({ length: partitions }, (_, partition) => ({
    arena: scheduler.arena,
    partials,
    partition,
    partitions,
  }));
  return scheduler.runTasks(mergeGroups, requests, cost);
}

/** The rows are set aside by the hash of their keys, and then each partition is grouped on its own. */
async function groupByPartition(
  executor: Executor,
  pipeline: OpenPipeline,
  spec: AggregateSpec,
  input: Plan,
  partitions: number,
): Promise<Relation[]> {
  const { scheduler } = executor;
  const exprs = [...spec.keys];
  const held = (expr: Expr, place: number): Expr => column(place, 'held', expr.type);
  const calls = spec.calls.map((call) => mapOperands(call, (expr) => held(expr, exprs.push(expr) - 1)));
  const shares = await executor.run(
    pipeline,
    { kind: 'partition', exprs, keyCount: spec.keys.length, partitions },
    input,
  );
  const batches = shares.flatMap((share) => share.batches);
  const rows = totalLength(batches);
  const grouping = { ...spec, keys: spec.keys.map(held), calls, maxRows: rows, expectedGroups: 0 };
  const tasks = scheduler.parallelism(GROUP_COST * rows);
  const claims = scheduler.allocator('a grouping')(Uint8Array, partitions).fill(0);
  const request = { arena: scheduler.arena, layouts: shares[0].layouts, batches, grouping, claims };
  return scheduler.runTasks(
    groupPartitions,
    Array.from({ length: tasks }, () => request),
    GROUP_COST * rows,
  );
}

/** Into how many partitions the rows should go. One if the groups stay in the cache, or the rows would not fit in memory. */
function partitionsFor(
  plan: Aggregate,
  { source }: OpenPipeline,
  { keys, calls, expectedGroups }: AggregateSpec,
  context: ThreadContext,
): number {
  const fields = keys.length + calls.length;
  const tableBytes = expectedGroups * (fields + 1) * 8;
  const rowBytes = [...keys, ...calls.flatMap(operandsOf)].reduce(
    (sum, { type }) => sum + (isString(type) ? TEXT_BYTES : 8),
    0,
  );
  const fits = (plan.inputs[0].estimatedRows ?? Infinity) * rowBytes < context.memory.limit * PARTITION_MEMORY_SHARE;
  if (tableBytes < MAX_CACHED_TABLE_BYTES || !fits || keys.some(isVolatile)) return 1;
  // Rows that arrive in key order touch one group after another, which is as good as cached.
  const isSorted = (key: Expr): boolean =>
    source.kind === 'scan' &&
    source.columns.some(
      (each) =>
        key.kind === 'column' &&
        each.column.id === key.id &&
        each.source !== 'rowId' &&
        columnFacts(context, source.table, each.source).sorted,
    );
  return keys.length === 1 && isSorted(keys[0])
    ? 1
    : Math.min(2 ** Math.ceil(Math.log2(tableBytes / PARTITION_BYTES)), MAX_PARTITIONS);
}

function maxRowsOf({ source, steps }: OpenPipeline): number {
  const repeats = steps.map((step) => {
    if (step.kind === 'expand') return MAX_COPIES;
    const isRepeating = step.kind === 'probe' && step.output.kind === 'pairs' && step.table.chains?.next;
    return isRepeating ? Math.max(step.table.length, 1) : 1;
  });
  return repeats.reduce((product, factor) => product * factor, sourceRows(source));
}
