// Writing and reading by a template, where that needs the session's zone.

import { TEXT, TIMESTAMP } from '../../../../core/values/types.js';
import type { Expr } from '../../../expr/expr.js';
import { constant } from '../../../expr/trees.js';
import { mayShowOffset } from '../../../functions/templates/tables.js';
import type { Expression } from '../../../parse/ast.js';
import type { Scope } from '../../scope.js';
import { sessionZoneName } from '../../session-zone.js';
import { callFunction } from '../call-function.js';
import { cast, type Operand, typeOf } from '../coercion.js';
import { bindOperand } from '../expressions.js';
import type { SpecialForm } from '../functions.js';
import { meet } from '../literals.js';
import { extract } from './time-functions.js';

function writeMoment(name: string, value: Operand, layout: Operand, scope: Scope): Expr {
  const isNumber = value.kind === 'untyped' && typeof value.value === 'number';
  const [source, template] = [meet(value, isNumber ? undefined : TIMESTAMP), meet(layout, TEXT)];
  const needsOffset = template.kind !== 'constant' || mayShowOffset(String(template.value));
  if (source.type.kind !== 'timestamptz' || !needsOffset) return callFunction(name, [source, template]);
  const instant = scope.reusable(source, 2);
  return callFunction(name, [instant, template, extract('timezone', instant, scope)]);
}

function writer(name: string): [string, SpecialForm] {
  const bind = (args: readonly Expression[], scope: Scope): Expr => {
    const [first, second] = args.map((arg) => bindOperand(arg, scope));
    // DuckDB takes the template first, too.
    const isSwapped = name === 'strftime' && (typeOf(second) ?? TEXT).kind !== 'text';
    return isSwapped ? writeMoment(name, second, first, scope) : writeMoment(name, first, second, scope);
  };
  return [name, { fewest: 2, bind }];
}

function namer(name: string, template: string): [string, SpecialForm] {
  const bind = ([node]: readonly Expression[], scope: Scope): Expr =>
    writeMoment('strftime', bindOperand(node, scope), constant(template, TEXT), scope);
  return [name, { fewest: 1, bind }];
}

function bindToTimestamp(args: readonly Expression[], scope: Scope): Expr {
  const operands = args.map((arg) => bindOperand(arg, scope));
  if (operands.length === 1) return callFunction('to_timestamp', operands);
  return callFunction('read_instant', [...operands.map((operand) => cast(operand, TEXT)), sessionZoneName()]);
}

export function templateForms(): [string, SpecialForm][] {
  return [
    ...['to_char', 'strftime', 'date_format'].map(writer),
    namer('dayname', '%A'),
    namer('monthname', '%B'),
    ['to_timestamp', { fewest: 1, most: 2, bind: bindToTimestamp }],
  ];
}
