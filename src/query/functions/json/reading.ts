// Looking into JSON. These take a document and a path (see `encodePath`), so that a chain of steps is one call.

import { jsonContains } from '../../../core/json/compare.js';
import { decodePath, encodePath, jsonAt, stepOfText } from '../../../core/json/path.js';
import { jsonAsText, jsonElements, jsonKind, jsonMembers, unquote } from '../../../core/json/scan.js';
import { parseTree } from '../../../core/json/tree.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { decodeArray, encodeArray } from '../../../core/values/array-values.js';
import { arrayOf, BIGINT, BOOLEAN, INT, JSON_TYPE, type SqlType, TEXT } from '../../../core/values/types.js';
import type { Exact, Value } from '../../../core/values/values.js';
import {
  badArgument,
  type FunctionTable,
  fixed,
  type Implementation,
  overloaded,
  rememberLast,
  type ScalarFunction,
} from '../function.js';

/** A function that may give NULL for arguments that are not. A NULL argument still gives NULL. */
function partial(definition: ScalarFunction): ScalarFunction {
  return {
    ...definition,
    acceptsNull: true,
    implement(types, type) {
      const run = definition.implement(types, type);
      return (...args) => (args.includes(null) ? null : run(...args));
    },
  };
}

/** A function of the value at a path, which is NULL if there is none. `prepare` is called once for each call in a query. */
function atPath(
  others: readonly SqlType[],
  type: SqlType,
  prepare: () => (json: string, other: string) => Value,
): ScalarFunction {
  return partial({
    resolve: fixed([JSON_TYPE, TEXT, ...others], type, () => null).resolve,
    implement() {
      const [pathOf, run] = [rememberLast(decodePath), prepare()];
      return ((document: string, path: string, other: string) => {
        const json = jsonAt(document, pathOf(path));
        return json === undefined ? null : run(json, other);
      }) as Implementation;
    },
  });
}

/** What `?` finds: an object's keys, an array's strings, or a string itself. */
function namesIn(json: string): { has(name: string): boolean } {
  const kind = jsonKind(json);
  if (kind === 'object') return jsonMembers(json);
  const values = kind === 'array' ? jsonElements(json) : [json];
  return new Set(values.filter((value) => jsonKind(value) === 'string').map(unquote));
}

/** NULLs among the keys are left out. */
function hasKeys(quantifier: 'some' | 'every'): ScalarFunction {
  return atPath([arrayOf(TEXT)], BOOLEAN, () => {
    const keysOf = rememberLast((keys: string) => decodeArray(keys, TEXT).filter((key) => key !== null) as string[]);
    return (json, keys) => {
      const names = namesIn(json);
      return Number(keysOf(keys)[quantifier]((key) => names.has(key)));
    };
  });
}

function pathOfTexts(array: string): Value {
  const texts = decodeArray(array, TEXT);
  return texts.includes(null) ? null : encodePath((texts as string[]).map(stepOfText));
}

/** A function of an array, or of an object. */
function ofContainer(kind: 'array' | 'object', type: SqlType, run: (json: string) => Value): ScalarFunction {
  return fixed([JSON_TYPE], type, (json: string) => {
    if (jsonKind(json) === kind) return run(json);
    throw badArgument(`a JSON ${kind} is needed here, not the ${jsonKind(json)} ${quoteForMessage(json)}`);
  });
}

/** By their names without `json_` or `jsonb_`. */
export const JSON_READING_FUNCTIONS: FunctionTable = {
  typeof: fixed([JSON_TYPE], TEXT, jsonKind),
  array_length: ofContainer('array', INT, (array) => jsonElements(array).length),
};

/** What the binder makes of JSON's operators. SQL cannot call these by name. */
export const JSON_READING_OPERATIONS: FunctionTable = {
  'json.extract': atPath([], JSON_TYPE, () => (json) => json),
  'json.extract_text': atPath([], TEXT, () => jsonAsText),
  'json.has_key': atPath([TEXT], BOOLEAN, () => (json, key) => Number(namesIn(json).has(key))),
  'json.has_any_key': hasKeys('some'),
  'json.has_all_keys': hasKeys('every'),
  'json.contains': atPath([JSON_TYPE], BOOLEAN, () => {
    const [wholeOf, partOf] = [rememberLast(parseTree), rememberLast(parseTree)];
    return (whole, part) => Number(jsonContains(wholeOf(whole), partOf(part)));
  }),
  'json.elements': ofContainer('array', arrayOf(JSON_TYPE), (array) => encodeArray(jsonElements(array), JSON_TYPE)),
  /** Each is a JSON array of a key and its value. */
  'json.members': ofContainer('object', arrayOf(JSON_TYPE), (object) =>
    encodeArray(
      Array.from(jsonMembers(object), ([key, value]) => `[${JSON.stringify(key)},${value}]`),
      JSON_TYPE,
    ),
  ),
  /** The path of one key or position. */
  'json.step': overloaded(
    fixed([TEXT], TEXT, (key: string) => encodePath([key])),
    fixed([BIGINT], TEXT, (position: Exact) => encodePath([Number(position)])),
  ),
  'json.path': partial(fixed([arrayOf(TEXT)], TEXT, pathOfTexts)),
};
