import type { ColumnExpr, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { outputColumns } from '../logical/columns.js';
import type { Computed, JoinType, Plan } from '../logical/plan.js';
import type { PlanBuilder } from './binding.js';
import { join, ONE_ROW, passThrough, project } from './plans.js';

export interface AttachedJoin {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly build: PlanBuilder;
  readonly conditions: readonly Expr[];
  /** What the right side reads of the left. */
  readonly correlated: readonly Expr[];
  readonly mark?: ColumnExpr;
}

/** Something that an expression needs of its input: a subquery joined to it, or a value computed once a row. */
export type Attachment = AttachedJoin | ({ readonly kind: 'computed' } & Computed);

export function attachAll(input: Plan, attachments: readonly Attachment[]): Plan {
  return attachments.reduce(attach, input);
}

export function attach(input: Plan, attachment: Attachment): Plan {
  if (attachment.kind === 'computed') {
    const { column, expr } = attachment;
    return project(input, [...outputColumns(input).map(passThrough), { column, expr }]);
  }
  const { type, build, conditions, correlated, mark } = attachment;
  if (input === ONE_ROW && type === 'inner') return build();
  return { ...join(type, input, build(), conditions), ...(mark && { mark }), dependent: correlated.length > 0 };
}

export function readsFrom(attachment: Attachment, plan: Plan): boolean {
  const read = columnsIn(
    attachment.kind === 'join' ? [...attachment.conditions, ...attachment.correlated] : [attachment.expr],
  );
  return outputColumns(plan).some(({ id }) => read.has(id));
}
