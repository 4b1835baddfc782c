// How an array is held: as a string whose order, and whose equality, are the array's. So arrays are stored, sorted,
// hashed and given dictionaries as text is. Each element is a mark, a body and an end mark, and no body holds a mark.
import { isFloat, isString, type SqlType } from './types.js';
import { type Exact, exact, type Scalar, type Value } from './values.js';

export const ELEMENT_END = '\x01';
export const ELEMENT_START = '\x02';
/** NULL follows every value, as in PostgreSQL. */
export const NULL_ELEMENT = `\x03${ELEMENT_END}`;
/** After the elements, and before the first one's subscript, if that is not 1. */
export const LOWER_BOUND = '\0';

/** Text spells the marks, and the escape itself, as the escape and a digit. */
export const ESCAPE = '\x04';
// biome-ignore lint/suspicious/noControlCharactersInRegex: the marks are control characters
const [MARKS, ESCAPED] = [/[\0-\x04]/g, /\x04\d/g];

/**
 * An exact value's first character is this code plus its number of digits. For a negative value it is this code minus
 * that number, and each digit d is written as 9 - d.
 */
export const NO_DIGITS = 0x50;

/** A float is its bits in hexadecimal. */
export const FLOAT_DIGITS = 16;

/** One element as it lies in its array. These order as their values do, and are what an index lists. */
export function encodeElement(value: Value, type: SqlType): string {
  return value === null ? NULL_ELEMENT : ELEMENT_START + encodeBody(value, type) + ELEMENT_END;
}

export function decodeElement(element: string, type: SqlType): Value {
  return element === NULL_ELEMENT ? null : decodeBody(element.slice(1, -1), type);
}

export function encodeArray(values: readonly Value[], type: SqlType, lower = 1): string {
  return joinElements(
    values.map((value) => encodeElement(value, type)),
    lower,
  );
}

export function decodeArray(array: string, type: SqlType): Value[] {
  return splitElements(array).map((element) => decodeElement(element, type));
}

export function joinElements(elements: readonly string[], lower = 1): string {
  return elements.join('') + (lower === 1 || elements.length === 0 ? '' : LOWER_BOUND + lower);
}

export function splitElements(array: string): string[] {
  const elements: string[] = [];
  for (let start = 0, end = array.indexOf(ELEMENT_END); end >= 0; end = array.indexOf(ELEMENT_END, start)) {
    elements.push(array.slice(start, end + 1));
    start = end + 1;
  }
  return elements;
}

/** The subscript of the first element. */
export function lowerBound(array: string): number {
  return array === '' || array.endsWith(ELEMENT_END) ? 1 : Number(array.slice(array.lastIndexOf(LOWER_BOUND) + 1));
}

function encodeBody(value: Scalar, type: SqlType): string {
  if (isString(type)) return escapeMarks(value as string);
  if (isFloat(type)) return encodeFloat(value as number);
  const isNegative = (value as Exact) < 0;
  const digits = String(value).slice(Number(isNegative));
  if (!isNegative) return String.fromCharCode(NO_DIGITS + digits.length) + digits;
  return String.fromCharCode(NO_DIGITS - digits.length) + fromNines(digits);
}

function decodeBody(body: string, type: SqlType): Scalar {
  if (isString(type)) return unescapeMarks(body);
  if (isFloat(type)) return decodeFloat(body);
  const digits = body.charCodeAt(0) > NO_DIGITS ? body.slice(1) : `-${fromNines(body.slice(1))}`;
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : exact(BigInt(digits));
}

// Marks are rare in text, and a `replace` that takes a function is slow even when it finds nothing.
function escapeMarks(text: string): string {
  return text.search(MARKS) < 0 ? text : text.replace(MARKS, (mark) => ESCAPE + mark.charCodeAt(0));
}

function unescapeMarks(body: string): string {
  return body.includes(ESCAPE) ? body.replace(ESCAPED, (escaped) => String.fromCharCode(Number(escaped[1]))) : body;
}

export function fromNines(digits: string): string {
  return digits.replace(/\d/g, (digit) => String(9 - Number(digit)));
}

const float = Buffer.alloc(8);

/** A double's bits in hexadecimal, with a negative one's inverted, and a positive one's sign set. -0 becomes 0. */
function encodeFloat(value: number): string {
  if (Number.isNaN(value)) return 'f'.repeat(FLOAT_DIGITS);
  float.writeDoubleBE(value + 0);
  flipFloat(value < 0);
  return float.toString('hex');
}

function decodeFloat(body: string): number {
  float.write(body, 'hex');
  flipFloat(float[0] < 0x80);
  return float.readDoubleBE();
}

function flipFloat(isNegative: boolean): void {
  if (!isNegative) float[0] ^= 0x80;
  else for (let at = 0; at < float.length; at++) float[at] ^= 0xff;
}
