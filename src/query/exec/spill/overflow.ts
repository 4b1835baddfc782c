import { BitloomError } from '../../../core/errors.js';
import { OUT_OF_MEMORY } from '../../../core/memory.js';
import type { Plan } from '../../logical/plan.js';
import type { Needs } from '../pipeline/open-pipeline.js';
import { reachOf } from './window-reach.js';

const SPILLING_KINDS = ['aggregate', 'join', 'sort', 'window', 'limit', 'shared'] as const;

/** A node that holds rows, and can do without. */
export type SpillingPlan = Extract<Plan, { kind: (typeof SPILLING_KINDS)[number] }>;

export function canSpill(plan: Plan): plan is SpillingPlan {
  if (plan.kind === 'window' && plan.partition.length === 0) return reachOf(plan) !== undefined;
  return (SPILLING_KINDS as readonly string[]).includes(plan.kind);
}

export function isOutOfMemory(error: unknown): error is BitloomError {
  return error instanceof BitloomError && error.sqlState === OUT_OF_MEMORY;
}

/** Thrown up through the executor by the innermost node that ran out of memory. It never reaches a caller. */
export class Overflow {
  readonly plan: SpillingPlan;
  readonly needs: Needs;
  readonly error: BitloomError;

  constructor(plan: SpillingPlan, needs: Needs, error: BitloomError) {
    this.plan = plan;
    this.needs = needs;
    this.error = error;
  }
}
