import type { NumberVector } from '../../../core/vectors/vector.js';
import { allocateNew } from '../../../core/vectors/vector-ops.js';
import type { Expr } from '../../expr/expr.js';
import type { Plan } from '../../logical/plan.js';
import type { FetchOperator, SortOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import type { PushedFilter } from '../join/filter-routing.js';
import { relationOfCollected } from '../pipeline/collect-sink.js';
import { type OpenPipeline, readRelation } from '../pipeline/open-pipeline.js';
import { concatRelation, joinRelations, type Relation, relationOf } from '../relation.js';
import { columnFacts } from '../scan/column-facts.js';
import { fetchRows } from '../scan/fetch-rows.js';
import type { OrderKey } from './key-order.js';
import { sortRelation } from './sort-relation.js';

/** The result has the carried columns first, then any keys that are not among them. */
export async function runSort(
  executor: Executor,
  { plan, inputs: [input], carried: columns, keepsTop }: SortOperator,
  pushed: readonly PushedFilter[],
): Promise<Relation> {
  const exprs: Expr[] = [...columns];
  const keys = plan.keys.map(({ expr, descending, nullsFirst }): OrderKey => {
    const place = columns.findIndex(({ id }) => expr.kind === 'column' && id === expr.id);
    return { column: place >= 0 ? place : exprs.push(expr) - 1, descending, nullsFirst };
  });
  const { top = Infinity } = plan;
  const pipelines = await executor.open(input, top === Infinity ? pushed : []);
  if (!keepsTop) {
    return sortRelation(executor.scheduler, await executor.collect(pipelines, exprs, input.plan, 'a sort'), keys, top);
  }
  return sortRelation(
    executor.scheduler,
    await collectTop(executor, input.plan, pipelines, exprs, keys, top),
    keys,
    top,
  );
}

/** Runs the top N beneath, and gives its rows the rest of their columns. */
export async function openFetch(
  executor: Executor,
  { inputs: [sort], table, fetched }: FetchOperator,
): Promise<OpenPipeline> {
  const { scheduler } = executor;
  const sorted = await runSort(executor, sort, []);
  const { length, columns } = concatRelation(sorted, allocateNew);
  const sources = fetched.map(({ source }) => source);
  const vectors = await fetchRows(scheduler, table, sources, columns[0] as NumberVector);
  const layouts = sources.map((source) => columnFacts(scheduler.pool.context, table, source).layout);
  const relation = relationOf([{ length, columns: [...vectors, ...columns] }], [...layouts, ...sorted.layouts]);
  return readRelation(relation, [...fetched.map(({ column }) => column), ...sort.carried]);
}

async function collectTop(
  executor: Executor,
  input: Plan,
  pipelines: readonly OpenPipeline[],
  exprs: readonly Expr[],
  keys: readonly OrderKey[],
  top: number,
): Promise<Relation> {
  const relations: Relation[] = [];
  for (const pipeline of pipelines) {
    const resolved = exprs.map((expr) => pipeline.resolve(expr));
    relations.push(
      relationOfCollected(await executor.run(pipeline, { kind: 'top', exprs: resolved, keys, top }, input)),
    );
  }
  return joinRelations(
    relations,
    exprs.map(({ type }) => type),
  );
}
