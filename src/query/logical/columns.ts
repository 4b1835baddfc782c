import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { Plan } from './plan.js';

/** The columns that a node offers to the one above, in order. */
export function outputColumns(plan: Plan): readonly ColumnExpr[] {
  switch (plan.kind) {
    case 'scan':
      return plan.columns.map(({ column }) => column);
    case 'values':
    case 'union':
    case 'shared':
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
      return [...outputColumns(plan.inputs[0]), plan.column];
    case 'join':
      if (plan.type === 'semi' || plan.type === 'anti') return outputColumns(plan.inputs[0]);
      return [...outputColumns(plan.inputs[0]), ...(plan.mark ? [plan.mark] : outputColumns(plan.inputs[1]))];
  }
}

/** What one of a node's output columns is computed from, if the node is a projection. Else the column itself. */
export function sourceOf(plan: Plan, output: ColumnExpr): Expr {
  return (plan.kind === 'project' && plan.outputs.find(({ column }) => column.id === output.id)?.expr) || output;
}
