import { isString } from '../../../core/values/types.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { columnsIn, isCostly } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import type { AggregateCall, Plan } from '../../logical/plan.js';
import { selfJoinColumn } from '../../plan/properties/origin.js';

/** How an operator above a scan hashes or sorts a column's values, which it does faster on table-wide codes. */
export interface KeyUse {
  readonly rows: number;
  /**
   * The operator searches its hash table only once for each entry of a segment's dictionary, even without table-wide
   * codes.
   */
  readonly byEntry: boolean;
}

export type KeyUses = Map<ColumnId, KeyUse>;

/** A top N up to this size compares too few rows to gain by table-wide codes. */
const SHORT_TOP = 1 << 15;

/** Codes are quicker to compare than wide integers, and let a function of one be looked up. Narrow columns get none. */
function columnsToCode({ name, argument }: AggregateCall): Expr[] {
  const [column, ...others] = argument ? columnsIn([argument]).values() : [];
  if (!column || others.length > 0 || isString(column.type)) return [];
  return (argument?.kind === 'column' ? name === 'min' || name === 'max' : isCostly(argument as Expr)) ? [column] : [];
}

/** Adds the uses that a node makes of its inputs' columns. The nodes above it must have been noted. */
export function noteKeyUses(plan: Plan, uses: KeyUses): void {
  const note = (expr: Expr, use: KeyUse | undefined): void => {
    // A function of a column is worked out once for each entry of its dictionary, and gives codes in turn.
    const varying = expr.kind === 'call' ? expr.args.filter(({ kind }) => kind !== 'constant') : [];
    if (varying.length === 1 && use && !use.byEntry) note(varying[0], use);
    if (use && expr.kind === 'column' && uses.get(expr.id)?.byEntry !== false) uses.set(expr.id, use);
  };
  const input = plan.inputs.at(plan.kind === 'join' && plan.build === 'left' ? 1 : 0);
  if (!input) return;
  const use = { rows: input.estimatedRows ?? 0, byEntry: plan.kind === 'join' };
  if (plan.kind === 'project') for (const { column, expr } of plan.outputs) note(expr, uses.get(column.id));
  if (plan.kind === 'expand' && plan.element) note(plan.over, uses.get(plan.element.id));
  if (plan.kind === 'aggregate') for (const { expr } of plan.keys) note(expr, use);
  if (plan.kind === 'aggregate') for (const wide of plan.calls.flatMap(columnsToCode)) note(wide, use);
  if (plan.kind === 'join' && selfJoinColumn(plan)) {
    for (const [side, key] of [plan.keys[0].left, plan.keys[0].right].entries())
      note(key, { rows: plan.inputs[side].estimatedRows ?? 0, byEntry: false });
  } else if (plan.kind === 'join' && plan.keys.length === 1)
    note(plan.keys[0][plan.build === 'left' ? 'right' : 'left'], use);
  if (plan.kind === 'window' || (plan.kind === 'sort' && (plan.top ?? Infinity) > SHORT_TOP))
    for (const column of outputColumns(input)) note(column, use);
}
