// Between a vector of arrays and a vector of all their elements. Text, whole numbers and floats go byte by byte, with
// no string made for any of them.

import { dataViewOf, decodeText } from '../bytes.js';
import { SAFE_DIGITS } from '../text/numbers.js';
import { decodeElement, encodeElement, FLOAT_DIGITS, NO_DIGITS } from '../values/array-values.js';
import { isExact, isFloat, isString, type SqlType, TEXT } from '../values/types.js';
import { countElements, decodeStrings } from './decode-elements.js';
import {
  type Elements,
  END,
  encodeFloatElements,
  encodeIntegerElements,
  encodeStrings,
  MARK_BYTES,
  NINE,
  NULL_START,
  ZERO,
} from './encode-elements.js';
import { type BytesVector, type Vector, valueAt } from './vector.js';
import { VectorBuilder } from './vector-builder.js';
import { allocateNew, gatherNumbers, plainBytes } from './vector-ops.js';

/** Row i has the items from `offsets[i]` up to `offsets[i + 1]`. Those of a NULL row mean nothing. */
export interface Lists {
  readonly length: number;
  readonly nulls: Uint8Array | null;
  readonly offsets: Int32Array;
  readonly items: Vector;
}

const SIGN_BIT = 1 << 31;

/** An array is its elements end to end, so all are encoded in one run, which the lists' offsets then divide. */
export function arraysFromLists({ length, nulls, offsets: starts, items }: Lists, element: SqlType): BytesVector {
  const elements = encodeElements(items, element);
  const offsets = gatherNumbers(elements.offsets, starts, length + 1);
  return { kind: 'bytes', length, nulls, offsets, bytes: elements.bytes };
}

function encodeElements(items: Vector, type: SqlType): Elements {
  if (isString(type)) return encodeStrings(plainBytes(items));
  if (items.kind === 'number' && isFloat(type)) return encodeFloatElements(items);
  if (items.kind === 'number' && isExact(type)) return encodeIntegerElements(items);
  const builder = new VectorBuilder(TEXT);
  for (let item = 0; item < items.length; item++) builder.push(encodeElement(valueAt(items, item, type), type));
  return builder.finish() as BytesVector;
}

/** A list has no first subscript, so that is dropped. The offsets start at 0, and a NULL row has no items. */
export function listsFromArrays(vector: Vector, element: SqlType, allocate = allocateNew): Lists {
  const arrays = plainBytes(vector);
  const { length, nulls } = arrays;
  const offsets = countElements(arrays, allocate);
  const items = isString(element) ? decodeStrings(arrays, offsets, allocate) : readNumbers(arrays, offsets, element);
  return { length, nulls, offsets, items };
}

function readNumbers({ length, offsets, bytes }: BytesVector, before: Int32Array, type: SqlType): Vector {
  const count = before[length];
  const reader = isFloat(type) ? floatReader(bytes, count) : exactReader(bytes, count, type);
  let nulls: Uint8Array | null = null;
  for (let row = 0; row < length; row++) {
    for (let item = before[row], at = offsets[row]; item < before[row + 1]; item++) {
      if (bytes[at] === NULL_START) {
        nulls ??= new Uint8Array(count);
        nulls[item] = 1;
      }
      at = reader.read(at);
    }
  }
  return { ...reader.finish(), nulls };
}

interface ElementReader {
  /** Takes the element at `start`, and returns where the next would start. A NULL gives any value. */
  read(start: number): number;
  finish(): Vector;
}

/** The value of the four small hexadecimal digits in a big-endian word. */
function fromHex(word: number): number {
  // Only a letter has bit 6 set, and its low half is 9 short of its value.
  const halves = (word & 0x0f0f_0f0f) + 9 * ((word >> 6) & 0x0101_0101);
  const pairs = (halves | (halves >> 4)) & 0x00ff_00ff;
  return (pairs | (pairs >> 8)) & 0xffff;
}

/** Undoes `encodeFloat`. */
function floatReader(bytes: Uint8Array, count: number): ElementReader {
  const values = new Float64Array(count);
  const words = new Int32Array(values.buffer);
  const view = dataViewOf(bytes);
  let length = 0;
  return {
    read(start: number): number {
      const at = 2 * length++;
      if (bytes[start] === NULL_START) return start + MARK_BYTES;
      const high = (fromHex(view.getInt32(start + 1)) << 16) | fromHex(view.getInt32(start + 5));
      const low = (fromHex(view.getInt32(start + 9)) << 16) | fromHex(view.getInt32(start + 13));
      const inverted = ~(high >> 31);
      words[at] = low ^ inverted;
      words[at + 1] = high ^ (inverted | SIGN_BIT);
      return start + MARK_BYTES + FLOAT_DIGITS;
    },
    finish: () => ({ kind: 'number', length, nulls: null, values }),
  };
}

function exactReader(bytes: Uint8Array, count: number, type: SqlType): ElementReader {
  const builder = new VectorBuilder(type, count);
  return {
    read(start: number): number {
      const digits = bytes[start + 1] - NO_DIGITS;
      if (Math.abs(digits) <= SAFE_DIGITS) {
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
