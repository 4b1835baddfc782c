import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type { Case, Expression } from '../../parse/ast.js';
import type { Scope } from '../scope.js';
import { fold, meetEachOther, unify } from './coercion.js';
import { comparison } from './comparisons.js';
import { bindBoolean, bindExpression, bindOperand } from './expressions.js';

export function bindCase({ operand, branches, otherwise }: Omit<Case, 'kind'>, scope: Scope): Expr {
  const subject = operand && scope.reusable(bindExpression(operand, scope), branches.length);
  return scope.guarded(() => {
    const conditions = branches.map(({ when }) =>
      subject ? comparison(subject, '=', bindOperand(when, scope)) : bindBoolean(when, scope, 'WHEN'),
    );
    const results = [...branches.map(({ result }) => result), otherwise ?? ({ kind: 'value', value: null } as const)];
    return choose(
      conditions,
      unify(
        results.map((result) => bindOperand(result, scope)),
        'CASE',
      ),
    );
  });
}

export function bindIf([when, result, otherwise]: readonly Expression[], scope: Scope): Expr {
  return bindCase({ branches: [{ when, result }], otherwise }, scope);
}

export function bindCoalesce(nodes: readonly Expression[], scope: Scope): Expr {
  const args = unify(
    scope.guarded(() => nodes.map((node) => bindOperand(node, scope))),
    'COALESCE',
  );
  return args.length === 1 ? args[0] : fold({ kind: 'coalesce', type: args[0].type, args });
}

export function bindNullIf([first, second]: readonly Expression[], scope: Scope): Expr {
  const [left, right] = meetEachOther(bindOperand(first, scope), bindOperand(second, scope));
  const value = scope.reusable(left, 2);
  return choose([comparison(value, '=', right)], [constant(null, value.type), value]);
}

/** There is one more result than there are conditions. Branches with a constant condition are settled now. */
export function choose(conditions: readonly Expr[], results: readonly Expr[]): Expr {
  const certain = conditions.findIndex((condition) => condition.kind === 'constant' && condition.value === 1);
  const last = certain < 0 ? conditions.length : certain;
  const open = conditions
    .slice(0, last)
    .flatMap((condition, i) => (condition.kind === 'constant' ? [] : [condition, results[i]]));
  return open.length === 0 ? results[last] : { kind: 'case', type: results[last].type, args: [...open, results[last]] };
}
