// JSON values compared by what they mean, as PostgreSQL compares `jsonb`, however they are spelled.

import { BitloomError } from '../errors.js';
import { CHARACTER_COST, spend } from '../threads/work-meter.js';
import { encodeElement } from '../values/array-values.js';
import { BIGINT, TEXT } from '../values/types.js';
import { compareScalars } from '../values/values.js';
import { numberKey } from './numbers.js';
import { jsonKind, unquote } from './scan.js';
import { type JsonTree, parseTree } from './tree.js';

/** What a value's key starts with, in PostgreSQL's order. */
enum Rank {
  EmptyDocument = 'a',
  Null = 'b',
  String = 'c',
  Number = 'd',
  False = 'e',
  True = 'f',
  Array = 'g',
  Object = 'h',
}

/**
 * Text that compares as the JSON value does. No key is a prefix of another, so a container's key is its parts' keys
 * joined.
 */
export function comparisonKey(json: string): string {
  return json === '[]' ? Rank.EmptyDocument : keyOfTree(parseTree(json));
}

/** The first key of each type of scalar, and the first after them. */
export const SCALAR_KEYS: Readonly<Record<string, readonly [first: string, end: string]>> = {
  string: [Rank.String, Rank.Number],
  number: [Rank.Number, Rank.False],
  boolean: [Rank.False, Rank.Array],
};

function keyOfTree(tree: JsonTree): string {
  if (typeof tree === 'string') return keyOfScalar(tree);
  if (Array.isArray(tree)) return Rank.Array + encodeElement(tree.length, BIGINT) + tree.map(keyOfTree).join('');
  const names = [...tree.keys()].sort((a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || compareScalars(a, b));
  let key = Rank.Object + encodeElement(tree.size, BIGINT);
  for (const name of names) key += encodeElement(name, TEXT) + keyOfTree(tree.get(name) as JsonTree);
  return key;
}

function keyOfScalar(json: string): string {
  const kind = jsonKind(json);
  if (kind === 'string') return Rank.String + encodeElement(unquote(json), TEXT);
  if (kind === 'boolean') return json === 'true' ? Rank.True : Rank.False;
  return kind === 'null' ? Rank.Null : keyOfNumber(json);
}

function keyOfNumber(json: string): string {
  const key = numberKey(json);
  if (key !== undefined) return Rank.Number + key;
  throw new BitloomError('data', 'the exponent of a JSON number is out of range', { sqlState: '22003' });
}

/** `@>`. Only at the top does an array contain a bare scalar. */
export function jsonContains(whole: JsonTree, part: JsonTree): boolean {
  return contains(whole, Array.isArray(whole) && typeof part === 'string' ? [part] : part);
}

function contains(whole: JsonTree | undefined, part: JsonTree): boolean {
  spend(CHARACTER_COST);
  if (typeof part === 'string')
    return typeof whole === 'string' && (whole === part || keyOfScalar(whole) === keyOfScalar(part));
  if (Array.isArray(part)) return Array.isArray(whole) && containsElements(whole, part);
  if (!(whole instanceof Map)) return false;
  for (const [key, value] of part) if (!contains(whole.get(key), value)) return false;
  return true;
}

function containsElements(whole: readonly JsonTree[], part: readonly JsonTree[]): boolean {
  let scalars: Set<string> | undefined;
  for (const sought of part) {
    if (typeof sought === 'string') {
      spend(scalars ? 0 : whole.length * CHARACTER_COST);
      scalars ??= new Set(whole.filter((element) => typeof element === 'string').map(keyOfScalar));
      if (!scalars.has(keyOfScalar(sought))) return false;
    } else if (!whole.some((element) => contains(element, sought))) return false;
  }
  return true;
}
