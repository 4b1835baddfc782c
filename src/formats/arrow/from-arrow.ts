import * as arrow from 'apache-arrow';
import { dataViewOf } from '../../core/bytes.js';
import { divideExact } from '../../core/values/rounding.js';
import { type SqlType, sameType, TEXT } from '../../core/values/types.js';
import type { NumberArray, Vector } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { concatVectors, constantVector, gatherVector } from '../../core/vectors/vector-ops.js';
import { unpackBits } from '../binary/bits.js';
import { byteaFromBytes, fixedWidthBytes, uuidsFromBytes } from '../binary/byte-values.js';
import {
  arrayOver,
  integersFromWords,
  mapIntegers,
  microsFromWords,
  TICKS_BY_ARROW_UNIT as TICKS,
  unsignedFromWords,
  wordsFromIntegers,
} from '../binary/integers.js';
import { fromArrowIntervals, fromDurations } from '../binary/intervals.js';
import { JSON_NULL, type Json, jsonVector, leafJson, listJson, memberJson, objectJson } from '../binary/nested-json.js';
import { type FileType, JSON_AS_TEXT } from '../binary/read-as.js';
import { convertLists, type OnBadValue } from '../convert.js';
import { fieldType, isNested } from './schema.js';

const { Type } = arrow;

const MILLIS_PER_DAY = 86_400_000;

const throwError: OnBadValue = (_, error) => {
  throw error;
};

/**
 * `as` is what `typeToRead` gives. The result may share the data's memory, and must still pass through `convertVector`.
 */
export function fromArrowData(data: arrow.Data, as: SqlType, onBad = throwError): Vector {
  const { type, length } = data;
  if (type.typeId === Type.Null || length === 0) return constantVector(null, as, length);
  const nulls = data.nullCount > 0 ? unpackBits(data.nullBitmap, data.offset, length, 1) : null;
  if (type.typeId === Type.Dictionary) return fromDictionary(data, nulls, as);
  if (as.kind === 'array') {
    const { offsets, items } = listItems(data);
    const lists = { length, nulls, offsets, items: fromArrowData(items, as.element) };
    return convertLists(lists, as.element, as.element, onBad);
  }
  if (isNested(type)) return jsonVector(length, nestedJson(data, as), onBad);
  const vector = fromScalars(data, nulls, as);
  return as.kind === 'bytea' ? byteaFromBytes(vector) : vector;
}

function fromScalars(data: arrow.Data, nulls: Uint8Array | null, as: SqlType): Vector {
  const { type, length, values } = data;
  const numbers = (array: NumberArray): Vector => ({ kind: 'number', length, nulls, values: array });
  const words = (width: number): Int32Array => arrayOver(Int32Array, values, length * width);
  switch (type.typeId) {
    case Type.Bool:
      return numbers(unpackBits(values, data.offset, length, 0));
    case Type.Int: {
      const { bitWidth, isSigned } = type as arrow.Int;
      if (bitWidth < 32) return numbers(new Int32Array(requireLength(values, length)));
      if (!isSigned) return unsignedFromWords(words(bitWidth / 32), bitWidth / 32, nulls);
      return bitWidth === 32 ? numbers(words(1)) : integersFromWords(words(2), 2, nulls);
    }
    case Type.Float:
      if ((type as arrow.Float).precision !== arrow.Precision.HALF)
        return numbers(new Float64Array(requireLength(values, length)));
      return numbers(Float64Array.from(requireLength(values, length), arrow.util.uint16ToFloat64));
    case Type.Decimal: {
      const width = (type as arrow.Decimal).bitWidth / 32;
      return width === 1 ? numbers(words(1)) : integersFromWords(words(width), width, nulls);
    }
    case Type.Date:
      if ((type as arrow.Date_).unit === arrow.DateUnit.DAY) return numbers(words(1));
      return mapIntegers(integersFromWords(words(2), 2, nulls), (millis) =>
        divideExact(millis, MILLIS_PER_DAY, 'floor'),
      );
    case Type.Timestamp:
      return microsFromWords(words(2), TICKS[(type as arrow.Timestamp).unit], nulls);
    case Type.Time: {
      const { bitWidth, unit } = type as arrow.Time;
      const ticks = bitWidth === 64 ? words(2) : wordsFromIntegers(numbers(words(1)), 2);
      return microsFromWords(ticks, TICKS[unit], nulls);
    }
    case Type.Duration:
      return fromDurations(words(2), TICKS[(type as arrow.Duration).unit], nulls);
    case Type.Interval:
      return fromArrowIntervals(words(data.stride), data.stride, nulls);
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Binary:
    case Type.LargeBinary:
      return { kind: 'bytes', length, nulls, offsets: offsetsOf(data, values.length), bytes: values };
    case Type.Utf8View:
    case Type.BinaryView:
      return fromViews(data, nulls);
    case Type.FixedSizeBinary: {
      const { byteWidth } = type as arrow.FixedSizeBinary;
      const bytes = arrayOver(Uint8Array, values, byteWidth * length);
      return as.kind === 'uuid'
        ? uuidsFromBytes(bytes, length, nulls)
        : fixedWidthBytes(bytes, byteWidth, length, nulls);
    }
    default:
      throw new RangeError('a column has other values than its schema says');
  }
}

function requireLength(values: NumberArray, length: number): NumberArray {
  if (values.length < length) throw new RangeError('a buffer is shorter than its values');
  return values.subarray(0, length);
}

function offsetsOf({ valueOffsets, length }: arrow.Data, limit: number): Int32Array {
  const given: Int32Array | BigInt64Array = valueOffsets.subarray(0, length + 1);
  const offsets = given instanceof Int32Array ? given : Int32Array.from(given, Number);
  let ordered = offsets[0] >= 0 && offsets[length] <= limit;
  for (let row = 0; row < length; row++) ordered &&= offsets[row] <= offsets[row + 1];
  if (!ordered) throw new RangeError('offsets point outside their values');
  return offsets;
}

/** A view is a length, and then the bytes if they fit, or else a prefix, a buffer's number and an offset. */
const VIEW_BYTES = 16;
const INLINE_BYTES = 12;

function fromViews({ values, variadicBuffers, length }: arrow.Data, nulls: Uint8Array | null): Vector {
  const views = dataViewOf(values);
  const builder = new VectorBuilder(TEXT);
  for (let row = 0, at = 0; row < length; row++, at += VIEW_BYTES) {
    const size = nulls?.[row] ? 0 : views.getUint32(at, true);
    const bytes = size <= INLINE_BYTES ? values : variadicBuffers[views.getInt32(at + 8, true)];
    const start = size <= INLINE_BYTES ? at + 4 : views.getUint32(at + 12, true);
    if (start + size > bytes.length) throw new RangeError('a view points outside its buffer');
    builder.pushBytes(bytes, start, start + size);
  }
  return { ...builder.finish(), nulls };
}

/** Batches share their dictionary, which is converted once. */
const dictionaries = new WeakMap<object, { readonly as: SqlType; readonly entries: Vector }>();

function fromDictionary({ dictionary, values, length }: arrow.Data, nulls: Uint8Array | null, as: SqlType): Vector {
  if (!dictionary) throw new RangeError('a dictionary is missing');
  const known = dictionaries.get(dictionary);
  const entries =
    known && sameType(known.as, as)
      ? known.entries
      : concatVectors(
          dictionary.data.map((part) => fromArrowData(part, as)),
          as,
        );
  dictionaries.set(dictionary, { as, entries });
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const code = Number(values[row]);
    if (!nulls?.[row] && !(code >= 0 && code < entries.length))
      throw new RangeError('a code is outside its dictionary');
    rows[row] = nulls?.[row] ? -1 : code;
  }
  return gatherVector(entries, rows, length);
}

/** For a list or map that has rows: just the items that they use, and offsets into those. */
function listItems(data: arrow.Data): { readonly offsets: Int32Array; readonly items: arrow.Data } {
  const {
    type,
    length,
    stride,
    children: [all],
  } = data;
  const offsets =
    type.typeId === Type.FixedSizeList
      ? Int32Array.from({ length: length + 1 }, (_, row) => row * stride)
      : offsetsOf(data, all.length);
  requireRows(all, offsets[length]);
  const first = offsets[0];
  return { offsets: offsets.map((offset) => offset - first), items: all.slice(first, offsets[length] - first) };
}

function requireRows(child: arrow.Data, length: number): void {
  if (child.length < length) throw new RangeError('a nested column is shorter than its parent');
}

type JsonAt = (row: number) => Json;

/** `whole` is what the outermost value is read as. */
function nestedJson(data: arrow.Data, whole: SqlType): JsonAt {
  const { type, length } = data;
  if (length === 0) return () => JSON_NULL;
  const orNull =
    (json: JsonAt): JsonAt =>
    (row) =>
      data.getValid(row) ? json(row) : JSON_NULL;
  if (type.typeId === Type.Struct) {
    const members = membersJson(data, whole);
    const names = type.children.map((child) => JSON.stringify(child.name));
    return orNull((row) => objectJson(members.map((json, i) => memberJson(names[i], json(row)))));
  }
  const { offsets, items } = listItems(data);
  const [item, join] =
    type.typeId === Type.Map
      ? [entryJson(items, whole), objectJson]
      : [fieldJson(items, type.children[0], whole), listJson];
  return orNull((row) => join(itemsOf(item, offsets[row], offsets[row + 1])));
}

function fieldJson(data: arrow.Data, field: arrow.Field, whole: SqlType): JsonAt {
  if (data.type.children) return nestedJson(data, whole);
  // What is still nested lies in a dictionary, whose entries come as JSON text.
  const declared = isNested(data.type) ? JSON_AS_TEXT : (fieldType(field) as FileType);
  return leafJson(declared, whole, (as) => fromArrowData(data, as));
}

function membersJson({ children, type, length }: arrow.Data, whole: SqlType): JsonAt[] {
  for (const child of children) requireRows(child, length);
  return children.map((child, i) => fieldJson(child, type.children[i], whole));
}

function entryJson(entries: arrow.Data, whole: SqlType): JsonAt {
  const [key, value] = membersJson(entries, whole);
  return (entry) => memberJson(key(entry), value(entry));
}

function itemsOf(item: (at: number) => Json, start: number, end: number): Json[] {
  const items: Json[] = [];
  for (let at = start; at < end; at++) items.push(item(at));
  return items;
}
