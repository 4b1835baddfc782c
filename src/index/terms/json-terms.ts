// How the terms of a JSON value are spelled: a path, a tag, and for a number or a string its value. Steps start with
// control characters and tags are letters, so the terms of one path are one range, apart from those of paths below it.

import { END, NEGATIVE, NEGATIVE_END, numberKey } from '../../core/json/numbers.js';
import { decodeElement, ELEMENT_END, encodeElement } from '../../core/values/array-values.js';
import { BIGINT, TEXT } from '../../core/values/types.js';
import { range, type ValueRange } from '../../core/values/value-set.js';
import type { BytesVector } from '../../core/vectors/vector.js';

/** The step from an array to any of its elements. Their places are not kept. */
export const ANY_ELEMENT = null;
/** Keys, from the root, which is the empty path. */
export type TermPath = readonly (string | typeof ANY_ELEMENT)[];

/** In order. Those from `null` to `object` are values: at a path with no ANY_ELEMENT, a row has at most one. */
export const TAG = {
  null: 'a',
  false: 'b',
  true: 'c',
  number: 'd',
  string: 'e',
  array: 'f',
  object: 'g',
  /** The path leads to something. Not given for the root. */
  present: 'h',
  /** It leads to a number or a string that has no term. */
  unlistedValue: 'i',
  /** It leads to an object or an array with a member whose path has no terms. */
  unlistedMember: 'j',
} as const;
export type JsonTag = keyof typeof TAG;

const TAGS = Object.keys(TAG) as JsonTag[];
const ELEMENT_STEP = '\x03';

export function pathPrefix(path: TermPath): string {
  return path.map((step) => (step === ANY_ELEMENT ? ELEMENT_STEP : encodeElement(step, TEXT))).join('');
}

/**
 * For `number` and `string`, the prefix of all the tag's terms. Any other tag has a single term, which is this text.
 */
export function tagTerm(path: TermPath, tag: JsonTag): string {
  return pathPrefix(path) + TAG[tag];
}

/** The terms of a path with the tags from `first` to `last`. So `null` to `object` gives all its values. */
export function tagRange(path: TermPath, first: JsonTag, last: JsonTag = first): ValueRange {
  return range(tagTerm(path, first), true, successor(tagTerm(path, last)), false);
}

/** Strings order as text does. `value` has no quotes and no escapes. */
export function stringTerm(path: TermPath, value: string): string {
  return tagTerm(path, 'string') + value;
}

/** The terms of all spellings of one JSON number. Lesser numbers lie before the range, and greater ones after. */
export function numberTermRange(path: TermPath, text: string): ValueRange | undefined {
  const key = numberKey(text);
  if (key === undefined) return undefined;
  const start = tagTerm(path, 'number') + key;
  return range(start, true, successor(start), false);
}

/** What follows a number's tag. Undefined if its exponent is past 2^53. */
export function numberBody(text: string): string | undefined {
  const key = numberKey(text);
  return key === undefined || PLAIN_INTEGER.test(text) ? key : key + text;
}

/** A term of `path`, read back. `text` is what `->>` gives for a boolean, a number or a string, and else null. */
export function readTerm(path: TermPath, term: string): { tag: JsonTag; text: string | null } {
  const start = pathPrefix(path).length;
  const tag = TAGS[term.charCodeAt(start) - TAG.null.charCodeAt(0)];
  const body = term.slice(start + 1);
  if (tag === 'string') return { tag, text: body };
  if (tag === 'number') return { tag, text: numberText(body) };
  return { tag, text: tag === 'true' || tag === 'false' ? tag : null };
}

/** Whether none of a path's numbers is written with an exponent, or with a point unless that is allowed. */
export function arePlainNumbers(
  path: TermPath,
  { bytes, offsets, length }: BytesVector,
  allowsPoint: boolean,
): boolean {
  const [end, point, lowerE, upperE] = Buffer.from(`${END}.eE`);
  const bodyStart = Buffer.byteLength(tagTerm(path, 'number'));
  for (let i = 0; i < length; i++) {
    if (bytes[offsets[i + 1] - 1] === end) continue;
    for (let at = offsets[i] + bodyStart; at < offsets[i + 1]; at++) {
      const byte = bytes[at];
      if (byte === lowerE || byte === upperE || (byte === point && !allowsPoint)) return false;
    }
  }
  return true;
}

/** These are not spelled out after their keys. */
const PLAIN_INTEGER = /^[1-9]\d*$/;

function numberText(body: string): string {
  const end = body.indexOf(body[0] === NEGATIVE ? NEGATIVE_END : END);
  if (end + 1 < body.length) return body.slice(end + 1);
  const digits = body.indexOf(ELEMENT_END) + 1;
  return body.slice(digits, end).padEnd(decodeElement(body.slice(0, digits), BIGINT) as number, '0');
}

/** The least text after all that start with `prefix`, whose last character is ASCII. */
function successor(prefix: string): string {
  return prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
}
