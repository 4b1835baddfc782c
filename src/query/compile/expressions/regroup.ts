import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { simplify } from '../../expr/simplify.js';
import { anyOf } from '../../expr/trees.js';

/** A loop can take this many simple terms. */
const MAX_TERMS = 32;

/**
 * Rewrites a long AND, OR, COALESCE or CASE as a short one over pieces, each of which is small enough for a loop of its
 * own. Pieces of the same shape share one compiled module.
 */
export function regroupIfLong(expr: Expr): Expr | undefined {
  const args: readonly Expr[] = expr.args;
  const withArgs = (some: readonly Expr[]): Expr => ({ ...expr, args: some }) as Expr;
  if (expr.kind === 'and' || expr.kind === 'or' || expr.kind === 'coalesce') {
    return args.length > MAX_TERMS ? withArgs(piecesOf(args).map(withArgs)) : undefined;
  }
  if (expr.kind !== 'case' || args.length <= 2 * MAX_TERMS + 1) return undefined;
  const branches = Array.from({ length: args.length >> 1 }, (_, i) => args.slice(2 * i, 2 * i + 2));
  // The conditions of the piece that applies are evaluated twice.
  if (branches.some(([condition]) => isVolatile(condition))) return undefined;
  const pieces = piecesOf(branches).flatMap((piece) => {
    const inner = piece.flat();
    // Once a piece applies and no other branch of it does, its last branch does.
    return [
      simplify(anyOf(piece.map(([condition]) => condition))),
      piece.length > 1 ? withArgs(inner.toSpliced(-2, 1)) : inner[1],
    ];
  });
  return withArgs([...pieces, args[args.length - 1]]);
}

function piecesOf<T>(items: readonly T[]): T[][] {
  const size = Math.max(MAX_TERMS, Math.ceil(items.length / MAX_TERMS));
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}
