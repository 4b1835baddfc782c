// The expressions that read one path of a JSON column.
import { decodePath, encodePath } from '../../../core/json/path.js';
import { isString } from '../../../core/types.js';
import type { JsonPath } from '../../../index/terms/json-terms.js';
import type { Expr } from '../../expr/expr.js';

export interface JsonRead {
  readonly path: JsonPath;
  /** Whether it is `->>`, or else `->`. */
  readonly givesText: boolean;
  /** The one kind of value that it reads, if it gives NULL for the others. */
  readonly kind?: string;
}

/** For a call that takes a document and a path. Undefined unless those are a column and keys: positions have no terms. */
export function pathOfCall(call: Expr): JsonPath | undefined {
  const [document, path] = call.args as readonly Expr[];
  if (document.kind !== 'column' || path.kind !== 'constant' || path.value === null) return undefined;
  const steps = decodePath(path.value as string);
  return steps.every((step) => typeof step === 'string') ? steps : undefined;
}

export function asRead(expr: Expr): JsonRead | undefined {
  if (expr.kind !== 'call' || expr.args[1]?.kind !== 'constant') return undefined;
  const [source, { value }] = [expr.args[0], expr.args[1]];
  const givesText = expr.name === 'json.extract_text';
  if (source.kind === 'column') {
    const path = (givesText || expr.name === 'json.extract') && pathOfCall(expr);
    return path ? { path, givesText } : undefined;
  }
  const inner = asRead(source);
  if (inner && givesText && value === encodePath([])) return { ...inner, givesText };
  const picksKind = expr.name === 'json_if_type' && typeof value === 'string';
  return inner && picksKind && !inner.kind ? { ...inner, kind: value } : undefined;
}

/** All that a test reads, if that is one path, and it does not ask how a string's characters are escaped. */
export function readsOfOnePath(test: Expr): JsonRead[] | undefined {
  const reads: JsonRead[] = [];
  const collect = (parent: Expr): boolean =>
    (parent.args as readonly Expr[]).every((arg) => {
      const read = asRead(arg);
      if (!read) return arg.kind !== 'column' && collect(arg);
      reads.push(read);
      return (read.givesText || ignoresEscapes(parent)) && isSamePath(read.path, reads[0].path);
    });
  return collect(test) && reads.length > 0 ? reads : undefined;
}

function ignoresEscapes(expr: Expr): boolean {
  if (expr.kind === 'call') return expr.name === 'comparison_key' || expr.name.endsWith('_typeof');
  return expr.kind === 'isNull' || (expr.kind === 'cast' && !isString(expr.type));
}

function isSamePath(a: JsonPath, b: JsonPath): boolean {
  return a.length === b.length && a.every((step, i) => step === b[i]);
}
