// Between a vector of arrays and a vector of all their elements. Text and whole numbers go byte by byte, with no string
// made for any of them.

import { decodeText } from '../bytes.js';
import { SAFE_DIGITS } from '../text/numbers.js';
import {
  decodeElement,
  ELEMENT_END,
  ELEMENT_START,
  ESCAPE,
  encodeElement,
  NO_DIGITS,
  NULL_ELEMENT,
} from '../values/array-values.js';
import { isExact, isString, type SqlType, TEXT } from '../values/types.js';
import { type BytesVector, type NumberVector, type Vector, valueAt } from './vector.js';
import { VectorBuilder } from './vector-builder.js';
import { allocateBytes, gatherNumbers, plainBytes } from './vector-ops.js';

/** Row i has the items from `offsets[i]` up to `offsets[i + 1]`. Those of a NULL row mean nothing. */
export interface Lists {
  readonly length: number;
  readonly nulls: Uint8Array | null;
  readonly offsets: Int32Array;
  readonly items: Vector;
}

const [START, END, NULL_START, ESCAPE_BYTE, ZERO, NINE] = [
  ELEMENT_START,
  ELEMENT_END,
  NULL_ELEMENT,
  ESCAPE,
  '0',
  '9',
].map((text) => text.charCodeAt(0));

/** The marks around an element. */
const MARK_BYTES = 2;

/** An array is its elements end to end, so all are encoded in one run, which the lists' offsets then divide. */
export function arraysFromLists({ length, nulls, offsets: starts, items }: Lists, element: SqlType): BytesVector {
  const elements = encodeElements(items, element);
  const offsets = gatherNumbers(elements.offsets, starts, length + 1);
  return { kind: 'bytes', length, nulls, offsets, bytes: elements.bytes };
}

type Elements = Pick<BytesVector, 'offsets' | 'bytes'>;

function encodeElements(items: Vector, type: SqlType): Elements {
  if (isString(type)) return encodeStrings(plainBytes(items));
  if (isExact(type) && items.kind === 'number') return encodeIntegers(items);
  const builder = new VectorBuilder(TEXT);
  for (let item = 0; item < items.length; item++) builder.push(encodeElement(valueAt(items, item, type), type));
  return builder.finish() as BytesVector;
}

function textBytes({ offsets, length }: BytesVector): number {
  return offsets[length] - offsets[0];
}

function encodeStrings(strings: BytesVector): Elements {
  const { length, nulls, offsets: starts, bytes: from } = strings;
  const offsets = new Int32Array(length + 1);
  const bytes = allocateBytes(textBytes(strings) + countEscapes(strings) + MARK_BYTES * length);
  for (let item = 0, at = 0; item < length; offsets[++item] = at) {
    const isNull = nulls !== null && nulls[item] !== 0;
    bytes[at++] = isNull ? NULL_START : START;
    for (let i = starts[item], end = isNull ? 0 : starts[item + 1]; i < end; i++) {
      const byte = from[i];
      if (byte <= ESCAPE_BYTE) bytes[at++] = ESCAPE_BYTE;
      bytes[at++] = byte <= ESCAPE_BYTE ? ZERO + byte : byte;
    }
    bytes[at++] = END;
  }
  return { offsets, bytes };
}

function countEscapes({ bytes, offsets, length }: BytesVector): number {
  let count = 0;
  for (let at = offsets[0], end = offsets[length]; at < end; at++) if (bytes[at] <= ESCAPE_BYTE) count++;
  return count;
}

function encodeIntegers({ length, nulls, values }: NumberVector): Elements {
  const offsets = new Int32Array(length + 1);
  const mostDigits = values instanceof Float64Array ? SAFE_DIGITS + 1 : String(2 ** 31).length;
  const bytes = allocateBytes(length * (MARK_BYTES + 1 + mostDigits));
  for (let item = 0, at = 0; item < length; offsets[++item] = at) {
    const isNull = nulls !== null && nulls[item] !== 0;
    bytes[at++] = isNull ? NULL_START : START;
    if (!isNull) at = writeInteger(values[item], bytes, at);
    bytes[at++] = END;
  }
  return { offsets, bytes };
}

function writeInteger(value: number, to: Uint8Array, start: number): number {
  let rest = Math.abs(value);
  let digits = 1;
  for (let limit = 10; rest >= limit; limit *= 10) digits++;
  to[start] = value < 0 ? NO_DIGITS - digits : NO_DIGITS + digits;
  for (let at = start + digits; at > start; at--) {
    // Dividing in 32 bits is several times as quick.
    const tens = rest < 2 ** 31 ? ((rest | 0) / 10) | 0 : Math.floor(rest / 10);
    const digit = rest - 10 * tens;
    to[at] = value < 0 ? NINE - digit : ZERO + digit;
    rest = tens;
  }
  return start + 1 + digits;
}

/** A list has no first subscript, so that is dropped. The offsets start at 0, and a NULL row has no items. */
export function listsFromArrays(vector: Vector, element: SqlType): Lists {
  const arrays = plainBytes(vector);
  const { length, nulls, bytes } = arrays;
  const offsets = countElements(arrays);
  const count = offsets[length];
  const reader = isString(element) ? stringReader(arrays, count) : numberReader(bytes, count, element);
  let itemNulls: Uint8Array | null = null;
  for (let row = 0; row < length; row++) {
    for (let item = offsets[row], at = arrays.offsets[row]; item < offsets[row + 1]; item++) {
      if (bytes[at] === NULL_START) {
        itemNulls ??= new Uint8Array(count);
        itemNulls[item] = 1;
      }
      at = reader.read(at);
    }
  }
  return { length, nulls, offsets, items: { ...reader.finish(), nulls: itemNulls } };
}

function countElements({ length, nulls, offsets, bytes }: BytesVector): Int32Array {
  const counts = new Int32Array(length + 1);
  for (let row = 0, count = 0; row < length; counts[++row] = count) {
    if (nulls?.[row]) continue;
    for (let at = offsets[row], end = offsets[row + 1]; at < end; at++) count += +(bytes[at] === END);
  }
  return counts;
}

interface ElementReader {
  /** Takes the element at `start`, and returns where the next would start. A NULL gives any value. */
  read(start: number): number;
  finish(): Vector;
}

function stringReader(arrays: BytesVector, count: number): ElementReader {
  const from = arrays.bytes;
  const offsets = new Int32Array(count + 1);
  const bytes = new Uint8Array(textBytes(arrays) - MARK_BYTES * count);
  let length = 0;
  return {
    read(start: number): number {
      let at = start + 1;
      let to = offsets[length];
      for (let byte = from[at++]; byte !== END; byte = from[at++])
        bytes[to++] = byte === ESCAPE_BYTE ? from[at++] - ZERO : byte;
      offsets[++length] = to;
      return at;
    },
    finish: () => ({ kind: 'bytes', length, nulls: null, offsets, bytes }),
  };
}

function numberReader(bytes: Uint8Array, count: number, type: SqlType): ElementReader {
  const builder = new VectorBuilder(type, count);
  const exact = isExact(type);
  return {
    read(start: number): number {
      const digits = bytes[start + 1] - NO_DIGITS;
      if (exact && Math.abs(digits) <= SAFE_DIGITS) {
        const end = start + 2 + Math.abs(digits);
        let value = 0;
        for (let at = start + 2; at < end; at++) value = 10 * value + (bytes[at] - (digits < 0 ? NINE : ZERO));
        builder.push(value);
        return end + 1;
      }
      const end = bytes.indexOf(END, start) + 1;
      builder.push(decodeElement(decodeText(bytes, start, end), type) ?? 0);
      return end;
    },
    finish: () => builder.finish(),
  };
}
