import type { Plan } from '../../logical/plan.js';
import { mapInputs, SharedInputs } from '../../logical/traverse.js';

/** Tells each sort how many rows are wanted of it, and removes the sorts whose order nothing can see. */
export function pushLimits(root: Plan): Plan {
  const sharedInputs = new SharedInputs();
  const visit = (plan: Plan, isOrderSeen: boolean, wanted?: number): Plan => {
    switch (plan.kind) {
      case 'limit': {
        const count =
          Math.min(plan.count ?? Number.POSITIVE_INFINITY, wanted ?? Number.POSITIVE_INFINITY) + plan.offset;
        return mapInputs(plan, (input) => visit(input, true, Number.isSafeInteger(count) ? count : undefined));
      }
      case 'project':
        return mapInputs(plan, (input) => visit(input, isOrderSeen, wanted));
      case 'filter':
        return mapInputs(plan, (input) => visit(input, isOrderSeen));
      case 'sort': {
        const input = visit(plan.inputs[0], false);
        return isOrderSeen ? { ...plan, inputs: [input], top: wanted } : input;
      }
      case 'window':
        return mapInputs(plan, (input) => visit(input, true));
      default:
        return sharedInputs.map(plan, (input) => visit(input, plan.kind === 'shared' || plan.kind === 'union'));
    }
  };
  return visit(root, true);
}
