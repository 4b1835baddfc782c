// Expressions that make JSON, or change it.
import { arrayOf, elementType, JSON_TYPE, TEXT, typeName } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { badArgument } from '../../functions/function.js';
import { underJsonNames } from '../../functions/json/tables.js';
import { callFunction } from './call-function.js';
import { cast, fold, isArray, isJson, type Operand } from './coercion.js';
import { bindOperand } from './expressions.js';
import type { SpecialForm } from './functions.js';
import { asJson, asTexts } from './json.js';
import { meet } from './literals.js';

function jsonCall(name: string, args: readonly Expr[]): Expr {
  return fold({ kind: 'call', name, type: JSON_TYPE, args });
}

/** NULL stays NULL. */
export function toJson(operand: Operand): Expr {
  const value = meet(operand, undefined);
  if (isJson(value)) return value;
  if ((elementType(value.type) ?? value.type).kind !== 'timestamptz') return jsonCall('json.of', [value]);
  return jsonCall('json.of_instant', [cast(value, isArray(value) ? arrayOf(TEXT) : TEXT)]);
}

function toKey(operand: Operand): Expr {
  const key = meet(operand, undefined);
  if (isJson(key) || isArray(key)) throw badArgument(`a key of a JSON object cannot be ${typeName(key.type)}`);
  return key.type.kind === 'text' ? key : cast(key, TEXT);
}

/** From keys and values by turns. */
export function jsonObject(operands: readonly Operand[]): Expr {
  if (operands.length % 2 !== 0) throw badArgument('a JSON object needs a value after each key');
  return jsonCall(
    'json.object',
    operands.map((operand, i) => (i % 2 === 0 ? toKey(operand) : toJson(operand))),
  );
}

/** `||` where some operand is JSON. Beside a quoted literal that joins JSON, and beside anything else, text. */
export function concatenateJson(operands: readonly Operand[]): Expr {
  return operands.reduce((left, right) => {
    const sides = [left, right];
    const joinsJson = sides.some(isJson) && sides.every((side) => isJson(side) || side.kind === 'untyped');
    return callFunction(joinsJson ? 'json.concatenate' : 'textcat', sides);
  }) as Expr;
}

function form(fewest: number, most: number, bind: (operands: readonly Operand[]) => Expr): SpecialForm {
  return { fewest, most, bind: (args, scope) => bind(args.map((arg) => bindOperand(arg, scope))) };
}

export function jsonBuildingForms(): [string, SpecialForm][] {
  const conversion = form(1, 1, ([value]) => toJson(value));
  return [
    ['to_json', conversion],
    ['to_jsonb', conversion],
    ['#-', form(2, 2, ([json, path]) => callFunction('json.delete_path', [asJson(json), asTexts(path)]))],
    ...underJsonNames({
      build_array: form(0, Number.POSITIVE_INFINITY, (values) => jsonCall('json.array', values.map(toJson))),
      build_object: form(0, Number.POSITIVE_INFINITY, jsonObject),
    }),
  ];
}
