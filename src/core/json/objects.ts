// Between JSON text and JavaScript's own values, with no digit lost either way.

import { BitloomError } from '../errors.js';
import { quoteForMessage } from '../text/characters.js';

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** A number in JSON that a double would round, such as 0.12345678901234567890. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    if (typeof text !== 'string' || !JSON_NUMBER.test(text))
      throw new BitloomError('invalid', `${quoteForMessage(String(text))} is not the text of a JSON number`);
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

export type JsonValue = null | boolean | number | bigint | string | JsonNumber | JsonValue[] | JsonObject;
export type JsonObject = { [key: string]: JsonValue };

/** An object literal, or one with no prototype: not an array, a Date, a Map or a promise. */
export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A double holds any number that has fewer digits, and a shorter exponent. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/;
/** An escape, a quote or a number. Matching whole strings would take stack for each of their escapes. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;
const INTEGER = /^-?\d+$/;

/** Turns the text of a JSON number into a value, where a double might round that number. */
export type LongNumberReader = (text: string) => JsonValue;

const exactNumber: LongNumberReader = (text) => (INTEGER.test(text) ? BigInt(text) : new JsonNumber(text));

/** As `JSON.parse`, except that an unsafe integer is a bigint, and any other number that would be rounded a `JsonNumber`. */
export function fromJsonText(text: string, readLong = exactNumber): JsonValue {
  const value = JSON.parse(text);
  if (!LONG_NUMBER.test(text)) return value;
  // Node 20 shows a reviver no source text, so the digits come from a second reading in which they are strings.
  const quoted = quoteLongNumbers(text);
  if (quoted === text) return value;
  const root = { value };
  restoreDigits(root, { value: JSON.parse(quoted) }, readLong);
  return root.value;
}

function quoteLongNumbers(json: string): string {
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    else if (!inString && isLong(token)) return `"${token}"`;
    return token;
  });
}

function isLong(number: string): boolean {
  const value = Number(number);
  if (INTEGER.test(number)) return !Number.isSafeInteger(value);
  return significantDigits(number) !== significantDigits(String(value));
}

function significantDigits(number: string): string | undefined {
  return /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0].replace('.', ''))?.[0];
}

/** With no recursion, since whoever wrote the JSON chose its depth. */
function restoreDigits(parsed: JsonObject, quoted: JsonObject, readLong: LongNumberReader): void {
  const pending = [[parsed, quoted]];
  for (const [target, source] of pending) {
    for (const key of Object.keys(target)) {
      const digits = source[key];
      if (typeof digits === 'string' && typeof target[key] === 'number') target[key] = readLong(digits);
      else if (typeof digits === 'object' && digits !== null) pending.push([target[key], digits] as JsonObject[]);
    }
  }
}

/** A value that holds itself reaches this too. */
const MAX_DEPTH = 1000;

/** As `JSON.stringify`, but it writes all of a bigint's or a `JsonNumber`'s digits, and refuses what JSON would lose. */
export function toJsonText(value: unknown, depth = 0): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value))
    return String(value);
  if (value instanceof JsonNumber) return value.text;
  if (typeof value !== 'object') throw notJson(typeof value === 'function' ? 'a function' : String(value));
  if (depth === MAX_DEPTH)
    throw new BitloomError('limit', `a value for JSON holds itself, or is nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) return `[${Array.from(value, (element) => toJsonText(element, depth + 1)).join()}]`;
  if (value instanceof Date && Number.isNaN(value.getTime())) throw notJson('an invalid Date');
  if ('toJSON' in value && typeof value.toJSON === 'function') return toJsonText(value.toJSON(), depth + 1);
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag !== 'Object') throw notJson(`a value of type ${tag}`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJsonText(member, depth + 1)}`).join()}}`;
}

function notJson(what: string): BitloomError {
  return new BitloomError('invalid', `${what} is no JSON value`);
}
