import type { ColumnExpr, ColumnId, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import type { Expand, Plan, Shared, Window } from './plan.js';

/** The columns that a node offers to the one above, in order. */
export function outputColumns(plan: Plan): readonly ColumnExpr[] {
  switch (plan.kind) {
    case 'scan':
    case 'files':
      return plan.columns.map(({ column }) => column);
    case 'values':
    case 'union':
    case 'shared':
    case 'recursive':
    case 'previous':
      return plan.columns;
    case 'series':
      return [plan.column];
    case 'project':
      return plan.outputs.map(({ column }) => column);
    case 'aggregate':
      return [...plan.keys, ...plan.calls].map(({ column }) => column);
    case 'filter':
    case 'sort':
    case 'limit':
      return outputColumns(plan.inputs[0]);
    case 'window':
    case 'expand':
    case 'join':
      return appendColumns(plan, []);
  }
}

/** Fills one list, so that a tall stack of joins is not copied at every level. */
function appendColumns(plan: Plan, columns: ColumnExpr[]): ColumnExpr[] {
  if (plan.kind === 'window' || plan.kind === 'expand')
    appendColumns(plan.inputs[0], columns).push(...addedColumns(plan));
  else if (plan.kind !== 'join') for (const column of outputColumns(plan)) columns.push(column);
  else {
    appendColumns(plan.inputs[0], columns);
    if (plan.mark) columns.push(plan.mark);
    else if (plan.type !== 'semi' && plan.type !== 'anti') appendColumns(plan.inputs[1], columns);
  }
  return columns;
}

/** The columns of its input that are stored for a shared node's readers. The input may offer more, such as a join's keys. */
export function sharedColumns({ sources }: Shared): ColumnExpr[] {
  return [...columnsIn(sources).values()];
}

/** What one of a node's output columns is computed from, if the node is a projection. Else the column itself. */
export function sourceOf(plan: Plan, output: ColumnExpr): Expr {
  return (plan.kind === 'project' && withId(plan.outputs, output.id)?.expr) || output;
}

/** Longer lists are indexed, so that looking up each of their columns in turn is not quadratic. */
const LONGEST_SEARCHED_LIST = 32;
const PLACES = new WeakMap<object, ReadonlyMap<ColumnId, number>>();

/** The item of a node's list that defines a column. */
export function withId<T extends { readonly column: ColumnExpr }>(items: readonly T[], id: ColumnId): T | undefined {
  if (items.length <= LONGEST_SEARCHED_LIST) return items.find(({ column }) => column.id === id);
  const places = PLACES.get(items) ?? new Map(items.map(({ column }, place) => [column.id, place]));
  PLACES.set(items, places);
  return items[places.get(id) ?? items.length];
}

export function outputIds(plan: Plan): Set<ColumnId> {
  const ids = new Set<ColumnId>();
  for (const { id } of outputColumns(plan)) ids.add(id);
  return ids;
}

/** What the node outputs after its input's columns. */
export function addedColumns(plan: Window | Expand): ColumnExpr[] {
  return plan.kind === 'expand' && plan.element ? [plan.column, plan.element] : [plan.column];
}
