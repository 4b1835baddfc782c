// Between a vector of arrays and a vector of all their elements. Text and whole numbers go byte by byte, with no string
// made for any of them.
import {
  decodeElement,
  ELEMENT_END,
  ELEMENT_START,
  ESCAPE,
  encodeElement,
  NO_DIGITS,
  NULL_ELEMENT,
} from './array-values.js';
import { decodeText, writeText } from './bytes.js';
import { SAFE_DIGITS } from './text/numbers.js';
import { isExact, isString, type SqlType } from './types.js';
import { type BytesVector, type Vector, valueAt } from './vector.js';
import { VectorBuilder, withCapacity } from './vector-builder.js';
import { checkVectorBytes, plainBytes } from './vector-ops.js';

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

/** Room for any element but a string. */
const MAX_NUMBER_BYTES = 64;

export function arraysFromLists({ length, nulls, offsets: starts, items }: Lists, element: SqlType): BytesVector {
  const strings = isString(element) && items.length > 0 ? plainBytes(items) : undefined;
  const integers = isExact(element) && items.kind === 'number' ? items.values : undefined;
  const offsets = new Int32Array(length + 1);
  let bytes: Uint8Array = new Uint8Array(4 * items.length + (strings ? textBytes(strings) : 0));
  for (let row = 0, at = 0; row < length; offsets[++row] = at) {
    if (nulls?.[row]) continue;
    for (let item = starts[row]; item < starts[row + 1]; item++) {
      const room = at + (strings ? 2 * (strings.offsets[item + 1] - strings.offsets[item] + 1) : MAX_NUMBER_BYTES);
      if (room > bytes.length) {
        checkVectorBytes(room);
        bytes = withCapacity(bytes, room);
      }
      if (items.nulls?.[item]) at = writeText(NULL_ELEMENT, bytes, at);
      else if (strings) at = writeString(strings, item, bytes, at);
      else if (integers) at = writeInteger(integers[item], bytes, at);
      else at = writeText(encodeElement(valueAt(items, item, element), element), bytes, at);
    }
  }
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

function textBytes({ offsets, length }: BytesVector): number {
  return offsets[length] - offsets[0];
}

function writeString({ bytes, offsets }: BytesVector, item: number, to: Uint8Array, start: number): number {
  let at = start;
  to[at++] = START;
  for (let i = offsets[item], end = offsets[item + 1]; i < end; i++) {
    const byte = bytes[i];
    if (byte <= ESCAPE_BYTE) to[at++] = ESCAPE_BYTE;
    to[at++] = byte <= ESCAPE_BYTE ? ZERO + byte : byte;
  }
  to[at] = END;
  return at + 1;
}

function writeInteger(value: number, to: Uint8Array, start: number): number {
  let rest = Math.abs(value);
  let digits = 1;
  for (let limit = 10; rest >= limit; limit *= 10) digits++;
  to[start] = START;
  to[start + 1] = value < 0 ? NO_DIGITS - digits : NO_DIGITS + digits;
  for (let at = start + 1 + digits; at > start + 1; at--) {
    const tens = Math.floor(rest / 10);
    const digit = rest - 10 * tens;
    to[at] = value < 0 ? NINE - digit : ZERO + digit;
    rest = tens;
  }
  to[start + 2 + digits] = END;
  return start + 3 + digits;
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
  const bytes = new Uint8Array(textBytes(arrays) - 2 * count);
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
