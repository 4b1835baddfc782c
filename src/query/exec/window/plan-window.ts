import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey, sameExpression } from '../../expr/identity.js';
import { columnsIn } from '../../expr/trees.js';
import type { Window } from '../../logical/plan.js';
import { windowExpressions } from '../../logical/traverse.js';
import { neededColumns, type Operator, type WindowOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import { type OpenPipeline, readRelation } from '../pipeline/open-pipeline.js';
import { joinRelations, type Relation } from '../relation.js';
import { splitByKeys } from '../sort/key-ranges.js';
import { computeWindow } from './compute-window.js';
import { keepContenders } from './contenders.js';

/** Nanoseconds to sort one row and compare it with its neighbour. */
const WINDOW_COST = 100;

/** Whether the lower window's call can be computed from the same sorted rows as those above it. */
function sharesSort(lower: WindowOperator, above: readonly Window[]): boolean {
  const keysOf = ({ partition, order }: Window): string =>
    JSON.stringify([partition.map(exprKey), order.map(({ expr, ...direction }) => [exprKey(expr), direction])]);
  const exprs = above.flatMap(windowExpressions);
  return (
    keysOf(lower.plan) === keysOf(above[0]) && !exprs.some(isVolatile) && !columnsIn(exprs).has(lower.plan.column.id)
  );
}

/** Runs a window, and with it those directly beneath that have the same keys. */
export async function openWindow(executor: Executor, top: WindowOperator): Promise<OpenPipeline> {
  const { profile } = executor;
  const windows = [top.plan];
  let [input] = top.inputs;
  // Under a filter on its rank, a window drops rows that the others' frames may need.
  for (; input.kind === 'window' && top.lastRank === undefined && sharesSort(input, windows); [input] = input.inputs) {
    windows.push(input.plan);
    if (profile.analyze) profile.startNode(input.plan);
  }
  const passed = neededColumns(input.plan, top.needs);
  const relation = await runWindows(executor, windows, input, passed, top.lastRank);
  for (const lower of windows.slice(1)) profile.addRowsOf(lower, relation.length);
  return readRelation(relation, [...passed, ...windows.map(({ column }) => column)]);
}

/** The result has the `passed` columns of the input, then one for each window. */
async function runWindows(
  executor: Executor,
  windows: readonly Window[],
  input: Operator,
  passed: readonly ColumnExpr[],
  lastRank: number | undefined,
): Promise<Relation> {
  const [plan] = windows;
  const exprs: Expr[] = [...passed];
  const placeOf = (expr: Expr): number => {
    const place = exprs.findIndex((each) => expr.kind === 'column' && sameExpression(each, expr));
    return place >= 0 ? place : exprs.push(expr) - 1;
  };
  const partition = plan.partition.map((expr) => ({ column: placeOf(expr), descending: false, nullsFirst: false }));
  const order = plan.order.map(({ expr, ...direction }) => ({ column: placeOf(expr), ...direction }));
  const calls = windows.map(({ name, column, args, frame, limits = [], options = {} }) => ({
    name,
    type: column.type,
    args: args.map(placeOf),
    frame,
    limits: limits.map((pair) => pair.map(placeOf)),
    options,
  }));
  const pipelines = await executor.open(input, []);
  const all = await executor.collect(pipelines, exprs, input.plan, 'a window');
  const { scheduler } = executor;
  const relation = lastRank === undefined ? all : await keepContenders(scheduler, all, partition, order, lastRank);
  const cost = WINDOW_COST * relation.length;
  const ranges = await splitByKeys(scheduler, relation, partition, cost, 'a window');
  const requests = ranges.map((range) => ({ arena: scheduler.arena, range, passed: passed.length, order, calls }));
  const results = await scheduler.runTasks(computeWindow, requests, cost);
  const types = results[0].layouts.map(({ type }) => type);
  return joinRelations(results, types);
}
