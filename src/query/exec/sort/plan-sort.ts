import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import type { Sort } from '../../logical/plan.js';
import type { Executor } from '../executor.js';
import type { PushedFilter } from '../join/filter-routing.js';
import { relationOfCollected } from '../pipeline/collect-sink.js';
import { needing, type OpenPipeline } from '../pipeline/open-pipeline.js';
import { joinRelations, type Relation } from '../relation.js';
import type { OrderKey } from './key-order.js';
import { LateColumns } from './late-columns.js';
import { sortRelation } from './sort-relation.js';

/** Candidates for a top N are held outside the memory limit, so a larger N is done as a whole sort. */
const MAX_TOP = 1 << 15;

/** Columns are read late only if the top N is expected to keep under one row in this many. */
const MIN_ROWS_PER_LATE_ROW = 4;

/** The result has `columns` first, then any keys that are not among them. */
export async function runSort(
  executor: Executor,
  plan: Sort,
  columns: readonly ColumnExpr[],
  pushed: readonly PushedFilter[],
): Promise<Relation> {
  const [input] = plan.inputs;
  const exprs: Expr[] = [...columns];
  const keys = plan.keys.map(({ expr, descending, nullsFirst }): OrderKey => {
    const place = columns.findIndex(({ id }) => expr.kind === 'column' && id === expr.id);
    return { column: place >= 0 ? place : exprs.push(expr) - 1, descending, nullsFirst };
  });
  const { top = Infinity } = plan;
  const pipelines = await executor.open(input, needing([], exprs), top === Infinity ? pushed : []);
  if (top === 0 || top > MAX_TOP || exprs.some(isVolatile)) {
    return sortRelation(executor.scheduler, await executor.collect(pipelines, exprs, input, 'a sort'), keys, top);
  }
  const dropsMost = pipelines.length === 1 && (input.estimatedRows ?? 0) > top * MIN_ROWS_PER_LATE_ROW;
  const late = dropsMost ? LateColumns.of(executor.scheduler, pipelines[0], exprs, keys) : undefined;
  const carried = late ?? { exprs, keys };
  const candidates = await collectTop(executor, plan, pipelines, carried.exprs, carried.keys, top);
  const first = await sortRelation(executor.scheduler, candidates, carried.keys, top);
  return late ? late.complete(first) : first;
}

async function collectTop(
  executor: Executor,
  { inputs: [input] }: Sort,
  pipelines: readonly OpenPipeline[],
  exprs: readonly Expr[],
  keys: readonly OrderKey[],
  top: number,
): Promise<Relation> {
  const relations: Relation[] = [];
  for (const pipeline of pipelines) {
    const resolved = exprs.map((expr) => pipeline.resolve(expr));
    const first = resolved[keys[0].column];
    const { source } = pipeline;
    if (
      source.kind === 'scan' &&
      first.kind === 'column' &&
      source.columns.some(({ column }) => column.id === first.id) &&
      !pipeline.flagsBuildRows
    ) {
      pipeline.source = { ...source, topKey: { column: first.id, descending: keys[0].descending } };
    }
    relations.push(
      relationOfCollected(await executor.run(pipeline, { kind: 'top', exprs: resolved, keys, top }, input)),
    );
  }
  return joinRelations(
    relations,
    exprs.map(({ type }) => type),
  );
}
