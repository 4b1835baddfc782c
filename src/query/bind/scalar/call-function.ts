import { BitloomError } from '../../../core/errors.js';
import { typeName } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { OPERATORS } from '../../expr/print.js';
import { functionsSpelled, isInternal, scalarFunction } from '../../functions/catalogue.js';
import type { ArgumentType, Signature } from '../../functions/function.js';
import { cast, fold, type Operand, typeOf } from './coercion.js';
import { comparedArguments } from './compared-as.js';
import { meet } from './literals.js';

/** A call to a function that is known to be in the catalogue, with its arguments cast to the types that it takes. */
export function callFunction(spelling: string, args: readonly Operand[]): Expr {
  const names = functionsSpelled(spelling);
  if (names.length === 0) throw new Error(`the catalogue has no function ${spelling}`);
  const operands = args.map((arg) =>
    arg.kind === 'untyped' && typeof arg.value === 'number' ? meet(arg, undefined) : arg,
  );
  const types = operands.map(typeOf);
  const constants = operands.map((arg) => (arg.kind === 'constant' ? arg.value : undefined));
  const signatures = names.map((name) => scalarFunction(name)?.resolve(types, constants));
  const chosen = signatures.findIndex(Boolean);
  if (chosen < 0) throw noSuchForm(spelling, types);
  const name = names[chosen];
  const { parameterTypes, type } = signatures[chosen] as Signature;
  // A signature can depend on its arguments' sizes and values, so it is settled again once the literals have types.
  if (types.includes(undefined))
    return callFunction(
      spelling,
      operands.map((arg, i) => meet(arg, parameterTypes[i])),
    );
  const converted = operands.map((arg, i) => cast(arg, parameterTypes[i]));
  return fold({ kind: 'call', name, type, args: comparedArguments(name, converted) });
}

function noSuchForm(name: string, types: readonly ArgumentType[]): BitloomError {
  const shown = types.map((type) => (type ? typeName(type) : 'unknown'));
  const operator = isInternal(name) && shown.length === 2 ? OPERATORS.get(name) : undefined;
  const missing = operator ? `operator ${shown.join(` ${operator} `)}` : `function ${name}(${shown.join(', ')})`;
  return new BitloomError('invalid', `there is no ${missing}`, { sqlState: '42883' });
}
