import { encodeElement, splitElements } from '../../core/values/array-values.js';
import type { ColumnExpr, Expr } from './expr.js';

/** A test of an array column against constants: `@>`, `&&`, `<@` and `= ANY`, in that order of kinds. */
export interface ElementTest {
  readonly kind: 'hasAll' | 'hasAny' | 'hasOnly' | 'has';
  readonly column: ColumnExpr;
  /** As they lie in an array, each once. NULL may be among them, except for `has`. */
  readonly elements: readonly string[];
}

export function asElementTest(expr: Expr): ElementTest | undefined {
  if (expr.kind !== 'call' || expr.args.length !== 2) return undefined;
  const isMirrored = expr.args[0].kind === 'constant';
  const [column, other] = isMirrored ? expr.args.toReversed() : expr.args;
  if (column.kind !== 'column' || other.kind !== 'constant' || other.value === null) return undefined;
  const listing = (kind: ElementTest['kind']): ElementTest => {
    return { kind, column, elements: [...new Set(splitElements(other.value as string))] };
  };
  if (expr.name === 'array.contains') return listing(isMirrored ? 'hasOnly' : 'hasAll');
  if (expr.name === 'array.overlaps') return listing('hasAny');
  if (expr.name !== 'array_contains' || isMirrored) return undefined;
  return { kind: 'has', column, elements: [encodeElement(other.value, other.type)] };
}
