import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import type { WindowOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import { joinRelations, type Relation } from '../relation.js';
import { splitByKeys } from '../sort/key-ranges.js';
import { computeWindow } from './compute-window.js';
import { keepContenders } from './contenders.js';

/** Nanoseconds to sort one row and compare it with its neighbour. */
const WINDOW_COST = 100;

/** The result has the `passed` columns of the input, then the function's. */
export async function runWindow(
  executor: Executor,
  { plan, inputs: [input], lastRank }: WindowOperator,
  passed: readonly ColumnExpr[],
): Promise<Relation> {
  const exprs: Expr[] = [...passed];
  const placeOf = (expr: Expr): number => {
    const place = exprs.findIndex((each) => expr.kind === 'column' && sameExpression(each, expr));
    return place >= 0 ? place : exprs.push(expr) - 1;
  };
  const partition = plan.partition.map((expr) => ({ column: placeOf(expr), descending: false, nullsFirst: false }));
  const order = plan.order.map(({ expr, ...direction }) => ({ column: placeOf(expr), ...direction }));
  const args = plan.args.map(placeOf);
  const limits = plan.limits?.map((pair) => pair.map(placeOf)) ?? [];
  const pipelines = await executor.open(input, []);
  const all = await executor.collect(pipelines, exprs, input.plan, 'a window');
  const { scheduler } = executor;
  const relation = lastRank === undefined ? all : await keepContenders(scheduler, all, partition, order, lastRank);
  const { name, column, frame, options = {} } = plan;
  const cost = WINDOW_COST * relation.length;
  const ranges = await splitByKeys(scheduler, relation, partition, cost, 'a window');
  const request = {
    arena: scheduler.arena,
    passed: passed.length,
    name,
    type: column.type,
    order,
    args,
    frame,
    limits,
    options,
  };
  const results = await scheduler.runTasks(
    computeWindow,
    ranges.map((range) => ({ ...request, range })),
    cost,
  );
  const types = results[0].layouts.map(({ type }) => type);
  return joinRelations(results, types);
}
