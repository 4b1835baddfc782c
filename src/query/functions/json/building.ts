// Making JSON from SQL's values, and from other JSON.

import { concatenate, deleteAt, setAt, withoutNames, withoutNulls, withoutPosition } from '../../../core/json/edit.js';
import { jsonElements, jsonMembers } from '../../../core/json/scan.js';
import { type JsonTree, parseTree, printTree } from '../../../core/json/tree.js';
import { checkTextLength } from '../../../core/text/long-text.js';
import { decodeArray } from '../../../core/values/array-values.js';
import { formatValue } from '../../../core/values/text-values.js';
import { arrayOf, BIGINT, BOOLEAN, isNumeric, JSON_TYPE, type SqlType, TEXT } from '../../../core/values/types.js';
import type { Exact, Scalar, Value } from '../../../core/values/values.js';
import {
  badArgument,
  type FunctionTable,
  fixed,
  type Implementation,
  overloaded,
  type ScalarFunction,
} from '../function.js';

const TEXTS = arrayOf(TEXT);

function printed(tree: JsonTree): string {
  const json = printTree(tree);
  checkTextLength(json.length);
  return json;
}

function texts(array: string): (string | null)[] {
  return decodeArray(array, TEXT) as (string | null)[];
}

/** ISO 8601, from SQL's spelling: a T before the time, and minutes in the offset. */
function isoTime(text: string): string {
  return JSON.stringify(text.replace(' ', 'T').replace(/(?<=T.*[+-]\d\d)(?= |$)/, ':00'));
}

function scalarAsJson(value: Scalar, type: SqlType): string {
  if (type.kind === 'json') return value as string;
  const text = formatValue(value, type);
  if (type.kind === 'timestamp') return isoTime(text);
  const isBare = type.kind === 'boolean' || (isNumeric(type) && Number.isFinite(Number(value)));
  return isBare ? text : JSON.stringify(text);
}

/** A function of one value, or of an array of them. The binder states the type. */
function conversion(convert: (value: Scalar, type: SqlType) => string): ScalarFunction {
  const treeOf = (value: Value, type: SqlType): JsonTree => {
    if (value === null) return 'null';
    if (type.kind !== 'array') return convert(value, type);
    return decodeArray(value as string, type.element).map((element) => treeOf(element, type.element));
  };
  return {
    resolve: () => undefined,
    implement:
      ([type]) =>
      (value) =>
        printed(treeOf(value, type)),
  };
}

/** The binder has made each value JSON and each key text, and states the type. */
function builder(build: (...args: (string | null)[]) => string): ScalarFunction {
  return { acceptsNull: true, expands: true, resolve: () => undefined, implement: () => build as Implementation };
}

function objectOf(...args: (string | null)[]): string {
  const members = new Map<string, JsonTree>();
  for (let i = 0; i < args.length; i += 2) {
    const key = args[i];
    if (key === null) throw badArgument('a key of a JSON object cannot be NULL');
    members.set(key, args[i + 1] ?? 'null');
  }
  return printed(members);
}

/** A function of a document, taken apart, and of further arguments. */
function editing(
  others: readonly SqlType[],
  edit: (tree: JsonTree, ...others: never[]) => JsonTree,
  required = others.length,
): ScalarFunction {
  const run = (json: string, ...args: never[]): string => printed(edit(parseTree(json), ...args));
  return fixed([JSON_TYPE, ...others], JSON_TYPE, run, required + 1);
}

/** By their names without `json_` or `jsonb_`. */
export const JSON_BUILDING_FUNCTIONS: FunctionTable = {
  set: editing(
    [TEXTS, JSON_TYPE, BOOLEAN],
    (tree, path: string, value: string, mayAdd?: number) => setAt(tree, texts(path), value, mayAdd !== 0),
    2,
  ),
  strip_nulls: editing([], withoutNulls),
};

/** What the binder makes of operators, aggregates and functions of any type. SQL cannot call these by name. */
export const JSON_BUILDING_OPERATIONS: FunctionTable = {
  'json.of': conversion(scalarAsJson),
  /** Takes a TIMESTAMPTZ as text, which is in the session's zone. */
  'json.of_instant': conversion((text) => isoTime(text as string)),
  'json.array': builder((...values) => printed(values.map((value) => value ?? 'null'))),
  'json.object': builder(objectOf),
  /** From JSON values that were joined with commas. */
  'json.joined_array': fixed([TEXT], JSON_TYPE, (values: string) => `[${values}]`),
  /** From objects that were joined with commas. */
  'json.joined_object': fixed([TEXT], JSON_TYPE, (objects: string) =>
    printed(new Map(jsonElements(`[${objects}]`).flatMap((object) => [...jsonMembers(object)]))),
  ),
  'json.concatenate': editing([JSON_TYPE], (tree, other: string) => concatenate(tree, parseTree(other))),
  'json.delete': overloaded(
    editing([TEXT], (tree, name: string) => withoutNames(tree, new Set([name]))),
    editing([TEXTS], (tree, names: string) => withoutNames(tree, new Set(texts(names)))),
    editing([BIGINT], (tree, position: Exact) => withoutPosition(tree, Number(position))),
  ),
  'json.delete_path': editing([TEXTS], (tree, path: string) => deleteAt(tree, texts(path))),
};
