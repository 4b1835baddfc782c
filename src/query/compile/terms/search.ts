import type { SqlType } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { elementTest } from './elements.js';
import { everyOf, NULL_ROWS, someOf, type TermSearch, UNDECIDED, without } from './finding.js';
import { containmentTest } from './json-containment.js';
import { valueSearch } from './json-values.js';
import { wordTest } from './words.js';

/**
 * How a term index finds the rows in which a test of its column is TRUE, or FALSE. A row has many terms, so each part
 * of the test is searched for by itself, and rows are combined, never terms. Undefined if the index is of no help.
 */
export function termSearch(expr: Expr, type: SqlType, outcome = true): TermSearch | undefined {
  if (expr.kind === 'not') return termSearch(expr.args[0], type, !outcome);
  if (expr.kind === 'and' || expr.kind === 'or') {
    const parts = expr.args.map((arg) => termSearch(arg, type, outcome) ?? UNDECIDED);
    const isUndecided = (part: TermSearch): boolean => part === UNDECIDED;
    if ((expr.kind === 'and') === outcome) return parts.every(isUndecided) ? undefined : everyOf(parts);
    return parts.some(isUndecided) ? undefined : someOf(parts);
  }
  if (expr.kind === 'isNull' && expr.args[0].kind === 'column') return outcome ? NULL_ROWS : without(NULL_ROWS);
  const test = (type.kind === 'json' ? containmentTest : type.kind === 'array' ? elementTest : wordTest)(expr);
  if (test) return outcome ? test.isTrue : without(someOf([test.isTrue, test.isUnknown], true));
  return type.kind === 'json' ? valueSearch(expr, outcome) : undefined;
}
