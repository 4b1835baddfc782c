// A calendar or a counter adds a row at each step. Setting up a pipeline costs a hundred times more than interpreting that row.

import type { Value } from '../../../core/values/values.js';
import { interpret, type RowFunction } from '../../compile/interpret.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { Plan, Recursive } from '../../logical/plan.js';

export type StepRow = readonly Value[];

/** The row that follows from one, or undefined if a filter drops it. */
export type RowStep = (row: StepRow) => StepRow | undefined;

/** Undefined unless the step only filters and projects the previous rows. */
export function rowStepOf({ id, inputs, sources }: Recursive): RowStep | undefined {
  const nodes: Plan[] = [];
  let leaf = inputs[1];
  for (; leaf.kind === 'filter' || leaf.kind === 'project'; leaf = leaf.inputs[0]) nodes.unshift(leaf);
  if (leaf.kind !== 'previous' || leaf.id !== id) return undefined;

  // Each column has a slot in `values`, and the previous row's come first.
  const slots = new Map<ColumnId, number>(leaf.columns.map((column, place) => [column.id, place]));
  const values: Value[] = leaf.columns.map(() => null);
  const functionOf = (expr: Expr): RowFunction => {
    if (expr.kind !== 'column') return interpret(expr, functionOf);
    const slot = slots.get(expr.id) as number;
    return () => values[slot];
  };
  /** Each returns whether the row goes on. */
  const actions: (() => boolean)[] = [];
  for (const node of nodes) {
    if (node.kind === 'filter') for (const test of node.filters.map(functionOf)) actions.push(() => test(0) === 1);
    if (node.kind !== 'project') continue;
    for (const { column, expr } of node.outputs) {
      const compute = functionOf(expr);
      const slot = values.push(null) - 1;
      slots.set(column.id, slot);
      actions.push(() => {
        values[slot] = compute(0);
        return true;
      });
    }
  }
  const outputs = sources[1].map(functionOf);
  return (row) => {
    for (let place = 0; place < row.length; place++) values[place] = row[place];
    for (const action of actions) if (!action()) return undefined;
    return outputs.map((output) => output(0));
  };
}
