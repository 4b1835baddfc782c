import { isVolatile } from '../../expr/effects.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { ColumnSet } from '../../expr/trees.js';
import { outputIds } from '../../logical/columns.js';
import type { Join, Plan } from '../../logical/plan.js';
import { joinConditions } from '../join-keys.js';

/** How a part joins, when it is the right side of anything but a plain inner join. */
export interface PartJoin extends Pick<Join, 'type' | 'mark'> {
  readonly conditions: readonly Expr[];
}

export interface JoinPart {
  /** Already planned and estimated. */
  readonly plan: Plan;
  /** Its output columns, and its mark. */
  readonly columns: ReadonlySet<ColumnId>;
  readonly attachment?: PartJoin;
}

/**
 * A tree of joins with its order forgotten. The parts with no attachment are inner-joined under the predicates.
 * Each other part can be joined on at any point after the parts that its conditions read.
 */
export interface Region {
  readonly parts: readonly JoinPart[];
  readonly predicates: readonly Expr[];
}

export function newPart(plan: Plan, attachment?: PartJoin): JoinPart {
  const columns = outputIds(plan);
  if (attachment?.mark) columns.add(attachment.mark.id);
  return { plan, columns, attachment };
}

/** A 'single' join must not see rows that a join below it would drop, since it might fail on them. */
function isMovable(plan: Plan): boolean {
  if (plan.kind === 'filter') return isMovable(plan.inputs[0]) && !plan.filters.some(isVolatile);
  return plan.kind === 'join' && plan.type !== 'full' && plan.type !== 'single' && !plan.conditions.some(isVolatile);
}

export function isRegion(plan: Plan): boolean {
  return plan.kind === 'join' || isMovable(plan);
}

export function flattenRegion(root: Plan, planPart: (plan: Plan) => Plan): Region {
  const parts: JoinPart[] = [];
  const predicates: Expr[] = [];
  const attach = (plan: Join): void => {
    parts.push(
      newPart(planPart(plan.inputs[1]), { type: plan.type, mark: plan.mark, conditions: joinConditions(plan) }),
    );
  };
  const visit = (plan: Plan): void => {
    if (!isMovable(plan)) parts.push(newPart(planPart(plan)));
    else if (plan.kind === 'filter') {
      visit(plan.inputs[0]);
      predicates.push(...plan.filters);
    } else if (plan.kind === 'join') {
      visit(plan.inputs[0]);
      if (plan.type !== 'inner') attach(plan);
      else {
        visit(plan.inputs[1]);
        predicates.push(...joinConditions(plan));
      }
    }
  };
  if (root.kind === 'join' && !isMovable(root)) {
    parts.push(newPart(planPart(root.inputs[0])));
    attach(root);
  } else visit(root);
  return { parts, predicates };
}

/** Whether the region's result may be regrouped freely. */
export function isRearrangeable({ parts }: Region): boolean {
  return parts.every(
    ({ attachment }) =>
      !attachment ||
      (attachment.type !== 'full' && attachment.type !== 'single' && !attachment.conditions.some(isVolatile)),
  );
}

/** The columns of several parts, as one set. */
export function columnsOfParts(parts: readonly JoinPart[]): ColumnSet {
  return { has: (id) => parts.some(({ columns }) => columns.has(id)) };
}
