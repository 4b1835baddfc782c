import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import type { Name } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { ambiguous, type NameIndex } from '../namespace.js';
import type { Operand } from '../scalar/coercion.js';
import { bindExpression } from '../scalar/expressions.js';
import { meet } from '../scalar/literals.js';
import type { Scope } from '../scope.js';
import { namesOf, type Output } from './select-list.js';

/** Lets the text after `expression AS name` use the name, where no column has it. */
export class OutputAliases {
  private readonly operands: Operand[] = [];
  private names: NameIndex | undefined;

  constructor(
    private readonly outputs: readonly Output[],
    private readonly scope: Scope,
  ) {
    scope.aliasCalled = (name) => this.resolve(name);
  }

  /** Binds the select list in order. A volatile output that a later one uses comes back as a column. */
  bindAll(bind: (output: Output) => Operand): readonly Operand[] {
    for (const output of this.outputs) this.operands.push(bind(output));
    return this.operands;
  }

  private resolve(name: Name): Expr | undefined {
    const { outputs, operands, scope } = this;
    this.names ??= namesOf(outputs);
    const [place, other] = this.names.find(name.name.toLowerCase()).filter((at) => isNamedBefore(outputs[at], name));
    if (other !== undefined) throw ambiguous(name);
    const node = outputs[place]?.node;
    if (!node) return undefined;
    // Keys and the arguments of aggregates are computed beneath the outputs, so they bind the expression afresh.
    const operand = scope.aggregation ? operands[place] : undefined;
    if (operand?.kind === 'untyped') return meet({ ...operand, onTyped: undefined }, undefined);
    if (operand && operands.length < outputs.length) {
      const shared = scope.reusable(operand, 2);
      operands[place] = shared;
      return shared;
    }
    const expr = operand ?? bindExpression(node, scope);
    if (isVolatile(expr)) throw unsupported(name, `the name of a volatile output in ${scope.clause}`);
    scope.binding.countRepeat(expr, 1);
    return expr;
  }
}

function isNamedBefore(output: Output, { position = 0 }: Name): boolean {
  return output.node !== undefined && (output.aliasPosition ?? position) < position;
}
