import { commonType } from '../../core/cast.js';
import { isFloat, sameType } from '../../core/types.js';
import { scalarFunction } from '../functions/catalogue.js';
import type { Expr } from './expr.js';

/** Whether evaluating it twice may give two answers. Such an expression is never copied, merged or moved. */
export function isVolatile(expr: Expr): boolean {
  if (expr.kind === 'call' && scalarFunction(expr.name)?.volatile) return true;
  return expr.args.some(isVolatile);
}

/** Whether some row might make it throw, leaving aside the overflow of a decimal or a float. */
export function canFail(expr: Expr): boolean {
  if (expr.args.some(canFail)) return true;
  if (expr.kind === 'cast') return !sameType(commonType(expr.args[0].type, expr.type) ?? expr.args[0].type, expr.type);
  if (expr.kind !== 'arithmetic') return expr.kind === 'call';
  return expr.operator === '/' || expr.operator === '%' || !(expr.type.kind === 'decimal' || isFloat(expr.type));
}
