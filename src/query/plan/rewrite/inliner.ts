import { sum } from '../../../core/sum.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { readsOnly, substitute } from '../../expr/trees.js';
import type { Computed } from '../../logical/plan.js';

function sizeOf(expr: Expr): number {
  return (expr.args as readonly Expr[]).reduce((size, arg) => size + sizeOf(arg), 1);
}

/** In nodes. Without a bound, nested projections that each use a column twice would double it at every level. */
const MAX_INLINED_SIZE = 64;

/** Writes expressions over a node's outputs as expressions over its input. */
export class Inliner {
  private readonly definitions = new Map<ColumnId, Expr>();

  constructor(outputs: readonly Computed[]) {
    for (const { column, expr } of outputs) {
      if (expr.kind === 'column' || (sizeOf(expr) <= MAX_INLINED_SIZE && !isVolatile(expr))) {
        this.definitions.set(column.id, expr);
      }
    }
  }

  accepts(expr: Expr): boolean {
    return readsOnly(expr, this.definitions) && this.growth(expr) <= MAX_INLINED_SIZE;
  }

  inline(expr: Expr): Expr {
    return substitute(expr, (id) => this.definitions.get(id));
  }

  /** How many nodes inlining would add. */
  private growth(expr: Expr): number {
    if (expr.kind === 'column') return sizeOf(this.definitions.get(expr.id) ?? expr) - 1;
    return sum<Expr>(expr.args, (arg) => this.growth(arg));
  }
}
