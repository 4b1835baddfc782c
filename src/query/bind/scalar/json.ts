// JSON's operators. Steps with constant keys gather into one path, so that a test names the column that an index covers.

import { SCALAR_KEYS } from '../../../core/json/compare.js';
import { decodePath, encodePath } from '../../../core/json/path.js';
import { decodeArray } from '../../../core/values/array-values.js';
import { arrayOf, elementType, isInteger, JSON_TYPE, TEXT, typeName } from '../../../core/values/types.js';
import { range } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { constantText, isPathCall } from '../../expr/json-paths.js';
import { within } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import { underJsonNames } from '../../functions/json/tables.js';
import { typeMismatch } from '../binding.js';
import { arrayOfValues } from './arrays.js';
import { callFunction } from './call-function.js';
import { cast, fold, isJson, type Operand } from './coercion.js';
import { comparedAs } from './compared-as.js';
import { bindOperand, junction } from './expressions.js';
import type { SpecialForm } from './functions.js';
import { meet } from './literals.js';

export function asJson(operand: Operand): Expr {
  const json = meet(operand, JSON_TYPE);
  if (isJson(json)) return json;
  const hint = json.type.kind === 'text' ? '; cast it with ::JSON' : '';
  throw typeMismatch(`JSON is needed here, not ${typeName(json.type)}${hint}`);
}

/** A document, and the way from it to what `path` finds in `operand`. */
function located(operand: Operand, path: Expr = constant(encodePath([]), TEXT)): [document: Expr, path: Expr] {
  const json = asJson(operand);
  if (json.kind !== 'call' || json.name !== 'json.extract') return [json, path];
  const [first, rest] = [constantText(json.args[1]), constantText(path)];
  if (first === undefined || rest === undefined) return [json, path];
  return [json.args[0], constant(encodePath([...decodePath(first), ...decodePath(rest)]), TEXT)];
}

function stepPath(step: Operand): Expr {
  const key = meet(step, TEXT);
  if (key.type.kind === 'text' || isInteger(key.type)) return callFunction('json.step', [key]);
  throw typeMismatch(`JSON is looked into by a text key or an integer position, not ${typeName(key.type)}`);
}

export function asTexts(operand: Operand): Expr {
  const texts = meet(operand, arrayOf(TEXT));
  if (elementType(texts.type)?.kind === 'text') return texts;
  throw typeMismatch(`an array of text is needed here, not ${typeName(texts.type)}`);
}

function listedPath(steps: Operand): Expr {
  return callFunction('json.path', [asTexts(steps)]);
}

/** `json[step]`. */
export function jsonSubscript(json: Operand, step: Operand): Expr {
  return callFunction('json.extract', located(json, listedPath(arrayOfValues([cast(step, TEXT)]))));
}

/** `@>`. */
export function bindJsonContains(whole: Operand, part: Operand): Expr {
  return callFunction('json.contains', [...located(whole), asJson(part)]);
}

/** With more keys, one pass over the document costs less than a test of each. */
const MAX_SEPARATE_KEYS = 16;

/** `?|` and `?&`. A column's test for a few constant keys becomes a test for each, which an index can answer. */
function hasKeys(kind: 'or' | 'and', json: Operand, operand: Operand): Expr {
  const [[document, path], list] = [located(json), asTexts(operand)];
  const keys = decodeArray(constantText(list) ?? '', TEXT).filter((key) => key !== null);
  if (document.kind !== 'column' || keys.length === 0 || keys.length > MAX_SEPARATE_KEYS)
    return callFunction(kind === 'or' ? 'json.has_any_key' : 'json.has_all_keys', [document, path, list]);
  return junction(
    kind,
    keys.map((key) => callFunction('json.has_key', [document, path, constant(key, TEXT)])),
  );
}

function operator(bind: (left: Operand, right: Operand) => Expr): SpecialForm {
  return { fewest: 2, bind: ([left, right], scope) => bind(bindOperand(left, scope), bindOperand(right, scope)) };
}

/** `json_extract_path(json, 'a', 'b')` is `json #> ARRAY['a', 'b']`. */
function extractPath(name: string): SpecialForm {
  return {
    fewest: 2,
    most: Number.POSITIVE_INFINITY,
    bind(args, scope) {
      const [json, ...steps] = args.map((arg) => bindOperand(arg, scope));
      return callFunction(name, located(json, listedPath(arrayOfValues(steps.map((step) => cast(step, TEXT))))));
    },
  };
}

/** For filter objects. Each type is a range of keys, which an index finds with no test of each value. */
function isOfType(type: string): [string, SpecialForm] {
  const [first, end] = SCALAR_KEYS[type];
  const keys = [range(first, true, end, false)];
  const bind: SpecialForm['bind'] = ([json], scope) => fold(within(comparedAs(asJson(bindOperand(json, scope))), keys));
  return [`json is ${type}`, { fewest: 1, bind }];
}

export function jsonForms(): [string, SpecialForm][] {
  return [
    ['->', operator((json, step) => callFunction('json.extract', located(json, stepPath(step))))],
    ['->>', operator((json, step) => callFunction('json.extract_text', located(json, stepPath(step))))],
    ['#>', operator((json, steps) => callFunction('json.extract', located(json, listedPath(steps))))],
    ['#>>', operator((json, steps) => callFunction('json.extract_text', located(json, listedPath(steps))))],
    ...Object.keys(SCALAR_KEYS).map(isOfType),
    ['?', operator((json, key) => callFunction('json.has_key', [...located(json), asKey(key)]))],
    ['?|', operator((json, keys) => hasKeys('or', json, keys))],
    ['?&', operator((json, keys) => hasKeys('and', json, keys))],
    ...underJsonNames({
      extract_path: extractPath('json.extract'),
      extract_path_text: extractPath('json.extract_text'),
    }),
  ];
}

function asKey(operand: Operand): Expr {
  const key = meet(operand, TEXT);
  if (key.type.kind === 'text') return key;
  throw typeMismatch(`a key of JSON is text, not ${typeName(key.type)}`);
}

/** A call with a path, made to start from the column that `columnFor` has for a first part of that path, if it has one. */
export function onJsonColumn(expr: Expr, columnFor: (json: Expr) => Expr | undefined): Expr | undefined {
  if (!isPathCall(expr)) return undefined;
  const [document, path, ...others] = expr.args;
  const steps = decodePath(constantText(path) ?? '[]');
  const part = (start: number, end?: number): Expr => constant(encodePath(steps.slice(start, end)), TEXT);
  for (let length = steps.length; length > 0; length--) {
    const start = columnFor({ kind: 'call', name: 'json.extract', type: JSON_TYPE, args: [document, part(0, length)] });
    if (start) return { ...expr, args: [start, part(length), ...others] };
  }
  return undefined;
}
