import { scalarFunction } from '../functions/catalogue.js';
import type { Expr } from './expr.js';

/** Whether evaluating it twice may give two answers. Such an expression is never copied, merged or moved. */
export function isVolatile(expr: Expr): boolean {
  if (expr.kind === 'call' && scalarFunction(expr.name)?.volatile) return true;
  return expr.args.some(isVolatile);
}
