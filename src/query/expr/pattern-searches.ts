import type { CallExpr, Expr } from './expr.js';

/** Whether it seeks the first match of a regular expression in its first argument. */
export function isPatternSearch(expr: Expr): expr is CallExpr & { readonly name: `regexp_${string}` } {
  return expr.kind === 'call' && (expr.name === 'regexp_like' || expr.name === 'regexp_extract');
}
