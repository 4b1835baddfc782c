// The expressions that read one path of a JSON column.
import { decodePath } from '../../../core/json/path.js';
import { isString } from '../../../core/values/types.js';
import type { TermPath } from '../../../index/terms/json-terms.js';
import type { Expr } from '../../expr/expr.js';
import { isNumericCast } from '../../functions/plain-numeric.js';

export interface JsonRead {
  readonly path: TermPath;
  /** Whether it is `->>`, or else `->`. */
  readonly givesText: boolean;
}

/** For a call that takes a document and a path. Undefined unless those are a column and keys: positions have no terms. */
export function pathOfCall(call: Expr): TermPath | undefined {
  const [document, path] = call.args as readonly Expr[];
  if (document.kind !== 'column' || path.kind !== 'constant' || path.value === null) return undefined;
  const steps = decodePath(path.value as string);
  return steps.every((step) => typeof step === 'string') ? steps : undefined;
}

export function asRead(expr: Expr): JsonRead | undefined {
  if (expr.kind !== 'call') return undefined;
  const givesText = expr.name === 'json.extract_text';
  const path = (givesText || expr.name === 'json.extract') && pathOfCall(expr);
  return path ? { path, givesText } : undefined;
}

/** Whether the expression is the comparison key of the JSON at a path. */
export function isKeyOfRead(expr: Expr): boolean {
  return expr.kind === 'call' && expr.name === 'comparison_key' && asRead(expr.args[0]) !== undefined;
}

/** The path, if a test reads nothing but the value there, and does not ask how a string's characters are escaped. */
export function onlyPathOf(test: Expr): TermPath | undefined {
  let path: TermPath | undefined;
  const readsOnePath = (parent: Expr): boolean =>
    (parent.args as readonly Expr[]).every((arg) => {
      const read = asRead(arg);
      if (!read) return arg.kind !== 'column' && readsOnePath(arg);
      path ??= read.path;
      return (read.givesText || ignoresEscapes(parent)) && isSamePath(read.path, path);
    });
  return readsOnePath(test) ? path : undefined;
}

function ignoresEscapes(expr: Expr): boolean {
  if (expr.kind === 'call')
    return expr.name === 'comparison_key' || expr.name.endsWith('_typeof') || isNumericCast(expr.name);
  return expr.kind === 'isNull' || (expr.kind === 'cast' && !isString(expr.type));
}

function isSamePath(a: TermPath, b: TermPath): boolean {
  return a.length === b.length && a.every((step, i) => step === b[i]);
}
