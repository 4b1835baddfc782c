// JSON's `?`, `?|`, `?&` and `@>`.

import { jsonKind, unquote } from '../../../core/json/scan.js';
import { type JsonTree, parseTree } from '../../../core/json/tree.js';
import { decodeArray } from '../../../core/values/array-values.js';
import { TEXT } from '../../../core/values/types.js';
import {
  ANY_ELEMENT,
  type JsonTag,
  numberTermRange,
  stringTerm,
  type TermPath,
} from '../../../index/terms/json-terms.js';
import type { Expr } from '../../expr/expr.js';
import { anyTerm, everyOf, someOf, type TermSearch, type TermTest, toRecheck, UNDECIDED, without } from './finding.js';
import { missingAt, tagAt, termAt, unlistedAt } from './json-paths.js';
import { pathOfCall } from './json-reads.js';

const SEARCHES: ReadonlyMap<string, (path: TermPath, operand: string) => TermSearch> = new Map([
  ['json.has_key', hasKey],
  ['json.has_any_key', (path, keys) => someOf(hasEachKey(path, keys))],
  ['json.has_all_keys', (path, keys) => everyOf([without(missingAt(path)), ...hasEachKey(path, keys)])],
  ['json.contains', (path, json) => containsAtTop(path, parseTree(json))],
]);

export function containmentTest(expr: Expr): TermTest | undefined {
  const searchFor = expr.kind === 'call' && SEARCHES.get(expr.name);
  const [path, operand] = [searchFor && pathOfCall(expr), expr.args[2]];
  if (!searchFor || !path || operand.kind !== 'constant' || operand.value === null) return undefined;
  return { isTrue: searchFor(path, operand.value as string), isUnknown: missingAt(path) };
}

/** As an object's key, an array's string, or the string itself. */
function hasKey(path: TermPath, key: string): TermSearch {
  return someOf([tagAt([...path, key], 'present'), hasString([...path, ANY_ELEMENT], key), hasString(path, key)], true);
}

function hasEachKey(path: TermPath, keys: string): TermSearch[] {
  return decodeArray(keys, TEXT).flatMap((key) => (key === null ? [] : hasKey(path, key as string)));
}

function hasString(path: TermPath, text: string): TermSearch {
  return termAt(path, stringTerm(path, text));
}

/** Only at the top does an array contain a bare scalar. */
function containsAtTop(path: TermPath, part: JsonTree): TermSearch {
  return typeof part === 'string' ? someOf([contains(path, part), contains(path, [part])], true) : contains(path, part);
}

function contains(path: TermPath, part: JsonTree): TermSearch {
  if (typeof part === 'string') return hasScalar(path, part);
  const members = Array.isArray(part)
    ? part.map((element) => contains([...path, ANY_ELEMENT], element))
    : [...part].map(([key, value]) => contains([...path, key], value));
  if (members.length === 0) return tagAt(path, Array.isArray(part) ? 'array' : 'object');
  // The index does not know whether two terms below an array came from one of its elements.
  return members.length > 1 && path.includes(ANY_ELEMENT) ? toRecheck(everyOf(members)) : everyOf(members);
}

function hasScalar(path: TermPath, json: string): TermSearch {
  const kind = jsonKind(json);
  if (kind === 'string') return hasString(path, unquote(json));
  if (kind !== 'number') return tagAt(path, json as JsonTag);
  const spellings = numberTermRange(path, json);
  return spellings ? someOf([anyTerm([spellings], !path.includes(ANY_ELEMENT)), unlistedAt(path)]) : UNDECIDED;
}
