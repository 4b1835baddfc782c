import { commonType } from '../../core/values/cast.js';
import { isFloat, isString, sameType } from '../../core/values/types.js';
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

/** A constant of this many characters makes a page of rows that each hold it take 16 MB. */
const LONG_CONSTANT = 256;

/** Whether it may give far more text than the columns that it reads hold. */
export function expandsText(expr: Expr): boolean {
  if (!isString(expr.type)) return false;
  if (expr.kind === 'constant') return typeof expr.value === 'string' && expr.value.length >= LONG_CONSTANT;
  return (expr.kind === 'call' && scalarFunction(expr.name)?.expands === true) || expr.args.some(expandsText);
}
