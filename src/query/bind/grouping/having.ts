import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import { operandsOf } from '../../logical/aggregate-calls.js';
import type { Expression, Name } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { ambiguous } from '../namespace.js';
import { bindCondition } from '../relational/conditions.js';
import { namesOf, type Output } from '../relational/select-list.js';
import { bindExpression } from '../scalar/expressions.js';
import type { Scope } from '../scope.js';
import type { SelectAggregation } from './aggregates.js';

/**
 * Binds HAVING. A bare name means the output of that name, but only if it is neither a column that a key reads nor one
 * of an enclosing query. So a query that PostgreSQL accepts keeps its meaning.
 */
export function bindHaving(
  condition: Expression,
  outputs: readonly Output[],
  keyOutputs: ReadonlyMap<Output, Expr> | undefined,
  aggregation: SelectAggregation,
  scope: Scope,
): Expr[] {
  const names = namesOf(outputs);
  const grouped = columnsIn(aggregation.keys.map(({ expr }) => expr));
  const isTaken = (key: string): boolean => {
    const inputs = scope.namespace.find(key).map(({ expr }) => expr);
    if (inputs.length > 0) return [...columnsIn(inputs).keys()].some((id) => grouped.has(id));
    return scope.chain().some(({ namespace }) => namespace.find(key).length > 0);
  };
  const outputCalled = (name: Name): Expr | undefined => {
    const key = name.name.toLowerCase();
    const places = names.find(key);
    // Inside an aggregate's argument the clause is no longer HAVING, and a name means an input column.
    if (scope.clause !== 'HAVING' || places.length === 0 || isTaken(key)) return undefined;
    if (places.length > 1) throw ambiguous(name);
    const output = outputs[places[0]];
    if (keyOutputs?.has(output) || !output.node) return keyOutputs?.get(output);
    scope.outputCalled = undefined;
    const callsBefore = aggregation.calls.length;
    const expr = bindExpression(output.node, scope);
    scope.outputCalled = outputCalled;
    scope.binding.countRepeat(expr, 1);
    const addedCalls = aggregation.calls.slice(callsBefore);
    if (isVolatile(expr) || addedCalls.flatMap(operandsOf).some(isVolatile)) {
      throw unsupported(name, 'the name of a volatile output in HAVING; filter in an enclosing query');
    }
    return expr;
  };
  scope.outputCalled = outputCalled;
  const terms = bindCondition(condition, scope);
  scope.outputCalled = undefined;
  return terms;
}
