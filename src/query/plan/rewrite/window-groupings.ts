// Windows sort their input. These rewrites let a grouping do the work instead, or most of it.

import { partition } from '../../../core/partition.js';
import { intersection, setOfComparison } from '../../../core/values/value-set.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey, sameExpression } from '../../expr/identity.js';
import { compare, isNull } from '../../expr/predicates.js';
import { printExpr } from '../../expr/print.js';
import { anyOf, renaming } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, join } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Filter, Plan, SortKey, Window } from '../../logical/plan.js';
import { mapExpressions, mapInputs, nodesOf, SharedInputs, windowExpressions } from '../../logical/traverse.js';
import { asAggregateCall } from '../../logical/window-aggregates.js';
import { chooseByCost } from '../choose.js';
import { rowsOf } from '../estimate/values.js';
import { sameValues } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { isNeverNull } from '../properties/origin.js';
import { expandAggregates } from './expand-aggregates.js';
import { type Reusable, reusable } from './reuse.js';

const RANKINGS: readonly string[] = ['row_number', 'rank', 'dense_rank'];

/** With smaller partitions, finding their first rows costs more than sorting them does. */
const MIN_PARTITION_ROWS = 4;
/** With at most this many partitions, their best values make a join filter that lets the scan skip most rows. */
const MAX_SOUGHT_VALUES = 4096;

/** The joins that it makes are left with conditions, and no keys. */
export function groupWindows(root: Plan, planning: Planning): Plan {
  const sharedInputs = new SharedInputs();
  const visit = (plan: Plan): Plan => {
    if (plan.kind !== 'window') {
      const visited = sharedInputs.map(plan, visit);
      return visited.kind === 'filter' ? keepLeaders(visited, planning) : visited;
    }
    const stack: Window[] = [];
    let input: Plan = plan;
    for (; input.kind === 'window'; input = input.inputs[0]) stack.unshift(input);
    return joinTotals(stack, visit(input), planning);
  };
  return visit(root);
}

function isPartitionTotal(window: Window): boolean {
  const { frame, order } = window;
  if (!frame || !asAggregateCall(window) || windowExpressions(window).some(isVolatile)) return false;
  return (frame.unit === 'range' && order.length === 0) || (frame.start === -Infinity && frame.end === Infinity);
}

/** Aggregates of whole partitions become one grouping for each PARTITION BY, joined back. `stack` is lowest first. */
function joinTotals(stack: readonly Window[], input: Plan, planning: Planning): Plan {
  const stackOn = (base: Plan, windows: readonly Window[]): Plan =>
    windows.reduce((below, window) => mapInputs(window, () => below), base);
  const [totals, others] = partition(stack, isPartitionTotal);
  // A join might lose the order of a sorted input.
  if (totals.length === 0 || nodesOf(input).some(({ kind }) => kind === 'sort')) return stackOn(input, stack);
  const families = new Map<string, Window[]>();
  for (const window of totals) {
    const key = JSON.stringify(window.partition.map(exprKey));
    families.set(key, [...(families.get(key) ?? []), window]);
  }
  const rows = reusable(input, planning);
  let plan = stackOn(rows.original, others);
  for (const family of families.values()) {
    const keys = family[0].partition;
    const calls = family.flatMap((window) => asAggregateCall(window) ?? []);
    const groups = groupAgain(rows, keys, calls, planning);
    plan = join('inner', plan, expandAggregates(groups, planning), sameValues(keys, keyColumns(groups)));
  }
  return plan;
}

/**
 * Where only the rows ranked first are wanted, as for DISTINCT ON, the window need see only those that have their
 * partition's best value of the first ORDER BY key. A grouping finds that value, if the input is a table to read again.
 */
function keepLeaders(plan: Filter, planning: Planning): Plan {
  const [window] = plan.inputs;
  if (window.kind !== 'window' || !RANKINGS.includes(window.name)) return plan;
  const { partition: keys, inputs, column } = window;
  const lead = window.order.find(({ expr }) => !keys.some((key) => sameExpression(key, expr)));
  if (!lead || !plan.filters.some((term) => keepsOnlyFirst(term, column))) return plan;
  if (!isTableRead(inputs[0]) || windowExpressions(window).some(isVolatile)) return plan;

  const rows = reusable(inputs[0], planning);
  const name = lead.descending ? 'max' : 'min';
  const best = planning.newColumn({ name, type: lead.expr.type });
  const groups = groupAgain(rows, keys, [{ column: best, name, argument: lead.expr, distinct: false }], planning);
  const estimated = chooseByCost({ plan: groups, columns: [] }, false, planning);
  if (rowsOf(estimated) * MIN_PARTITION_ROWS > rowsOf(estimated.inputs[0] as Plan)) return plan;
  const isSought =
    rowsOf(estimated) <= MAX_SOUGHT_VALUES &&
    lead.expr.kind === 'column' &&
    isNeverNull(lead.expr, inputs[0], planning);
  const leads = isSought ? compare(lead.expr, '=', best) : mayLead(lead, best);
  const leaders = join('semi', rows.original, groups, [...sameValues(keys, keyColumns(groups)), leads]);
  return { ...plan, inputs: [{ ...window, inputs: [leaders] }] };
}

function keepsOnlyFirst(term: Expr, rank: ColumnExpr): boolean {
  if (term.kind !== 'within' || !sameExpression(term.args[0], rank)) return false;
  return intersection(term.set, setOfComparison('>=', 2)).length === 0;
}

function isTableRead(plan: Plan): boolean {
  return plan.kind === 'scan' || (plan.kind === 'project' && isTableRead(plan.inputs[0]));
}

/**
 * The test that a row may rank first. It is an inequality, so that it does not become a second join key, and a lone key
 * is still looked up in an array. `best` ignores NULLs.
 */
function mayLead({ expr, descending, nullsFirst }: SortKey, best: ColumnExpr): Expr {
  return anyOf([compare(expr, descending ? '>=' : '<=', best), isNull(nullsFirst ? expr : best)]);
}

/** Groups a second reading of the rows. The keys and the calls are written over the first. */
function groupAgain(rows: Reusable, keys: readonly Expr[], calls: AggregateCall[], planning: Planning): Aggregate {
  const reader = rows.again();
  const computed = keys.map((expr) => ({
    column: planning.newColumn({ name: printExpr(expr), type: expr.type }),
    expr,
  }));
  const toReader = renaming(outputColumns(rows.original), outputColumns(reader));
  return mapExpressions(aggregate(reader, computed, calls), toReader) as Aggregate;
}

function keyColumns({ keys }: Aggregate): ColumnExpr[] {
  return keys.map(({ column }) => column);
}
