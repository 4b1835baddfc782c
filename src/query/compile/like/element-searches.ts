// No element's bytes can be found inside another's, so the LIKE kernel can seek one in a whole vector of arrays.
import { NULL_ELEMENT } from '../../../core/values/array-values.js';
import { BOOLEAN, TEXT } from '../../../core/values/types.js';
import { asElementTest } from '../../expr/element-tests.js';
import type { Expr } from '../../expr/expr.js';
import { allOf, anyOf, constant, mapArgs, UNKNOWN } from '../../expr/trees.js';

/** Each search is a pass over the vector. Past this many, it is quicker to take each array apart once. */
const MAX_SEARCHES = 16;

/** A condition that keeps the same rows, with its tests for constant elements as substring searches. */
export function withElementSearches(condition: Expr, isNegated = false): Expr {
  if (condition.kind === 'and' || condition.kind === 'or' || condition.kind === 'not')
    return mapArgs(condition, (arg) => withElementSearches(arg, isNegated || condition.kind === 'not'));
  const test = asElementTest(condition);
  if (!test || test.kind === 'hasOnly') return condition;
  const { kind, column, elements } = test;
  if (elements.length === 0 || elements.length > MAX_SEARCHES || elements.includes(NULL_ELEMENT)) return condition;
  const search = (element: string): Expr => {
    const pattern = constant(`%${element.replace(/[\\%_]/g, '\\$&')}%`, TEXT);
    return { kind: 'like', type: BOOLEAN, args: [column, pattern], ignoreCase: false };
  };
  // A NULL element makes `= ANY` unknown where it would be false, which only a NOT can tell.
  if (kind === 'has' && isNegated) return anyOf([search(elements[0]), allOf([search(NULL_ELEMENT), UNKNOWN])]);
  return (kind === 'hasAny' ? anyOf : allOf)(elements.map(search));
}
