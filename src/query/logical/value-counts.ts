import { BIGINT, type SqlType } from '../../core/values/types.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { isNull } from '../expr/predicates.js';
import { printExpr } from '../expr/print.js';
import { constant } from '../expr/trees.js';
import { aggregate } from './nodes.js';
import type { Aggregate } from './plan.js';

export interface ValueCounts {
  /** A row for each value in each group. */
  readonly counted: Aggregate;
  /** The original keys, as read from there. */
  readonly keys: Aggregate['keys'];
  readonly value: ColumnExpr;
  /** How often the value counts. NULL does not, but keeps its row so that no group is lost. */
  readonly rows: Expr;
}

/** For modes or percentiles, all of one argument. */
export function planValueCounts(
  plan: Aggregate,
  newColumn: (like: { name: string; type: SqlType }) => ColumnExpr,
): ValueCounts {
  const { distinct, paired } = plan.calls[0];
  const argument = plan.calls[0].argument as Expr;
  const value = newColumn({ name: printExpr(argument), type: argument.type });
  const count = newColumn({ name: 'count', type: BIGINT });
  const inner = plan.keys.map(({ column, expr }) => ({ column: newColumn(column), expr }));
  const counting = { column: count, name: paired ? 'sum' : 'count', argument: paired ?? null, distinct } as const;
  return {
    counted: aggregate(plan.inputs[0], [...inner, { column: value, expr: argument }], distinct ? [] : [counting]),
    keys: plan.keys.map(({ column }, i) => ({ column, expr: inner[i].column })),
    value,
    rows: {
      kind: 'case',
      type: BIGINT,
      args: [isNull(value), constant(0, BIGINT), distinct ? constant(1, BIGINT) : count],
    },
  };
}
