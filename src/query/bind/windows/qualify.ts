import type { Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import type { Computed } from '../../logical/plan.js';
import type { Expression, Name } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { ambiguous, type NameIndex } from '../namespace.js';
import { bindCondition } from '../relational/conditions.js';
import type { Scope } from '../scope.js';

/**
 * A bare name means an input column if one can stand here, and else the output of that name. A volatile output that
 * is named is replaced in `computed`, so that the condition tests the value that is shown.
 */
export function bindQualify(condition: Expression, names: NameIndex, computed: Computed[], scope: Scope): Expr[] {
  const { keys = [], calls = [] } = scope.aggregation ?? {};
  const grouped = keys.length + calls.length > 0 ? columnsIn(keys.map(({ expr }) => expr)) : undefined;
  const canStand = ({ expr }: { readonly expr: Expr }): boolean =>
    !grouped || [...columnsIn([expr]).keys()].some((id) => grouped.has(id));
  scope.outputCalled = (name: Name): Expr | undefined => {
    const key = name.name.toLowerCase();
    const [place, ...others] = names.find(key);
    // There is no aggregation inside an aggregate, whose argument reads the input.
    if (place === undefined || !scope.aggregation || scope.namespace.find(key).some(canStand)) return undefined;
    if (others.length > 0) throw ambiguous(name);
    computed[place] = { ...computed[place], expr: scope.reusable(computed[place].expr, 2) };
    return computed[place].expr;
  };
  scope.clause = 'QUALIFY';
  // No subquery may drop rows, since a window that is attached after it must see them all.
  const terms = bindCondition(condition, scope, false);
  scope.outputCalled = undefined;
  if (scope.attachments.some(({ kind }) => kind === 'window')) return terms;
  throw errorAt(condition, 'invalid', 'QUALIFY needs a window function, in it or in the select list', '42P20');
}
