import type { ColumnExpr, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { outputColumns } from '../logical/columns.js';
import { extend, join, ONE_ROW } from '../logical/nodes.js';
import type { Computed, JoinType, Plan, Repetition, WindowCall } from '../logical/plan.js';
import { windowExpressions } from '../logical/traverse.js';
import type { PlanBuilder } from './binding.js';

export interface AttachedJoin {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly build: PlanBuilder;
  readonly conditions: readonly Expr[];
  /** What the right side reads of the left. */
  readonly correlated: readonly Expr[];
  readonly mark?: ColumnExpr;
}

/** Something that must be added to the input rows before an expression can be evaluated on them. */
export type Attachment =
  /** A subquery. */
  | AttachedJoin
  /** A value that is computed once a row. */
  | ({ readonly kind: 'computed' } & Computed)
  | ({ readonly kind: 'expand' } & Repetition)
  | ({ readonly kind: 'window' } & WindowCall);

export function multipliesRows(attachment: Attachment): boolean {
  return attachment.kind === 'expand' || (attachment.kind === 'join' && attachment.type === 'inner');
}

export function attachAll(input: Plan, attachments: readonly Attachment[]): Plan {
  return attachments.reduce(attach, input);
}

export function attach(input: Plan, attachment: Attachment): Plan {
  if (attachment.kind === 'computed') return extend(input, [{ column: attachment.column, expr: attachment.expr }]);
  if (attachment.kind !== 'join') return { ...attachment, inputs: [input] };
  const { type, build, conditions, correlated, mark } = attachment;
  if (input === ONE_ROW && type === 'inner') return build();
  return { ...join(type, input, build(), conditions), ...(mark && { mark }), dependent: correlated.length > 0 };
}

export function readsFrom(attachment: Attachment, plan: Plan): boolean {
  const read = columnsIn(expressionsRead(attachment));
  return outputColumns(plan).some(({ id }) => read.has(id));
}

function expressionsRead(attachment: Attachment): readonly Expr[] {
  if (attachment.kind === 'join') return [...attachment.conditions, ...attachment.correlated];
  if (attachment.kind === 'expand') return [attachment.over];
  return attachment.kind === 'window' ? windowExpressions(attachment) : [attachment.expr];
}
