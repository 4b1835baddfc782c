// WHERE, ON and HAVING. They keep only the rows for which they are true, which lets subqueries take cheaper forms.

import { NEGATED } from '../../../core/values/comparisons.js';
import type { Expr } from '../../expr/expr.js';
import { not } from '../../expr/predicates.js';
import { TRUE } from '../../expr/trees.js';
import type { Expression } from '../../parse/ast.js';
import { placed } from '../../parse/errors.js';
import { fold } from '../scalar/coercion.js';
import { bindBoolean, junction } from '../scalar/expressions.js';
import { joinListedRows } from '../scalar/long-lists.js';
import type { Scope } from '../scope.js';
import { bindAnySubquery, bindExists, type Use } from './subqueries.js';

/** Terms that must all hold. Without `mayDropRows`, as in an outer join's ON, no semi or anti join is attached. */
export function bindCondition(node: Expression | undefined, scope: Scope, mayDropRows = true): Expr[] {
  const terms: Expr[] = [];
  const add = (part: Expression): void => {
    if (part.kind === 'and') scope.guarded(() => part.terms.forEach(add));
    else {
      const term = bindTruth(part, scope, mayDropRows);
      if (term.kind !== 'constant' || term.value !== 1) terms.push(term);
    }
  };
  if (node) add(node);
  return terms;
}

/** An expression that is true for the same rows as `node`; where that is NULL, this may be false. */
function bindTruth(node: Expression, scope: Scope, mayDropRows: boolean): Expr {
  if (node.kind === 'and' || node.kind === 'or') {
    return junction(
      node.kind,
      scope.guarded(() => node.terms.map((term) => bindTruth(term, scope, false))),
    );
  }
  try {
    return bindSubqueryTest(node, scope, mayDropRows) ?? bindBoolean(node, scope, scope.clause);
  } catch (error) {
    throw placed(error, node);
  }
}

function bindSubqueryTest(node: Expression, scope: Scope, mayDropRows: boolean): Expr | undefined {
  const test = node.kind === 'not' ? node.operand : node;
  const negated = (node.kind === 'not') !== (test.kind === 'all');
  const use: Use = negated ? (mayDropRows ? 'drop' : 'value') : mayDropRows ? 'keep' : 'truth';
  if (use === 'keep' && test.kind === 'any' && joinListedRows(test, scope)) return TRUE;
  let answer: Expr;
  if (test.kind === 'exists') answer = bindExists(test.query, scope, use);
  else if ((test.kind === 'any' || test.kind === 'all') && test.candidates.kind === 'subquery') {
    const operator = test.kind === 'any' ? test.operator : NEGATED[test.operator];
    answer = bindAnySubquery(test.operand, operator, test.candidates.query, scope, use);
  } else return undefined;
  return negated ? fold(not(answer)) : answer;
}
