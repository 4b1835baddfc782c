// Parts of a plan that can give no row are never run. Tools learn a query's columns by adding `WHERE 1 = 0`.
import { batchOf } from '../../../core/vectors/vector-builder.js';
import { isFalse } from '../../expr/simplify.js';
import { outputColumns } from '../../logical/columns.js';
import type { Plan } from '../../logical/plan.js';

/** The plan's columns, with no rows. */
export function emptied(plan: Plan): Plan {
  const columns = outputColumns(plan);
  const types = columns.map(({ type }) => type);
  return { kind: 'values', inputs: [], columns, batch: batchOf([], types) };
}

function isEmpty(plan: Plan): boolean {
  return plan.kind === 'values' && plan.batch.length === 0;
}

/** Replaces a node that can give no row, going by its own filters and by which of its inputs are empty. */
export function collapseIfEmpty(plan: Plan): Plan {
  const passesNothing = plan.kind === 'filter' && plan.filters.some(isFalse);
  return passesNothing || (plan.inputs.some(isEmpty) && givesNoRow(plan)) ? emptied(plan) : plan;
}

/** For a node with at least one empty input. */
function givesNoRow(plan: Plan): boolean {
  switch (plan.kind) {
    case 'filter':
    case 'project':
    case 'sort':
    case 'limit':
    case 'window':
    case 'expand':
      return true;
    case 'aggregate':
      return plan.keys.length > 0;
    case 'union':
      return plan.inputs.every(isEmpty);
    case 'join':
      if (plan.type === 'full') return plan.inputs.every(isEmpty);
      return isEmpty(plan.inputs[0]) || plan.type === 'inner' || plan.type === 'semi';
    default:
      return false;
  }
}
