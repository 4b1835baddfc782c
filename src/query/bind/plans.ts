// Shorthands for the plan nodes that the binder makes.

import type { ColumnExpr } from '../expr/expr.js';
import { passThrough } from '../logical/nodes.js';
import type { Computed, Plan } from '../logical/plan.js';

/** The input of a SELECT with no FROM. */
export const ONE_ROW: Plan = { kind: 'values', inputs: [], columns: [], batch: { length: 1, columns: [] } };

export function project(input: Plan, outputs: readonly Computed[]): Plan {
  return { kind: 'project', inputs: [input], outputs: onePerColumn(outputs) };
}

export function distinct(input: Plan, columns: readonly ColumnExpr[]): Plan {
  return { kind: 'aggregate', inputs: [input], keys: onePerColumn(columns.map(passThrough)), calls: [] };
}

function onePerColumn(outputs: readonly Computed[]): readonly Computed[] {
  return outputs.length < 2 ? outputs : [...new Map(outputs.map((output) => [output.column.id, output])).values()];
}
