import type { BitloomError } from '../../../core/errors.js';
import type { ColumnExpr } from '../../expr/expr.js';
import type { Plan } from '../../logical/plan.js';
import { reachOf } from './window-reach.js';

const SPILLING_KINDS = ['aggregate', 'join', 'sort', 'window', 'limit', 'shared'] as const;

/** A node that holds its rows in memory, and that can spill them. */
export type SpillingPlan = Extract<Plan, { kind: (typeof SPILLING_KINDS)[number] }>;

export function canSpill(plan: Plan): plan is SpillingPlan {
  if (plan.kind === 'window' && plan.partition.length === 0) return reachOf(plan) !== undefined;
  return (SPILLING_KINDS as readonly string[]).includes(plan.kind);
}

/** Thrown up through the executor by the innermost node that ran out of memory. It never reaches a caller. */
export class Overflow {
  readonly plan: SpillingPlan;
  /** The node's columns that are wanted. */
  readonly columns: readonly ColumnExpr[];
  readonly error: BitloomError;

  constructor(plan: SpillingPlan, columns: readonly ColumnExpr[], error: BitloomError) {
    this.plan = plan;
    this.columns = columns;
    this.error = error;
  }
}
