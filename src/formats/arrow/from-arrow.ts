import * as arrow from 'apache-arrow';
import { dataViewOf } from '../../core/bytes.js';
import { divideExact } from '../../core/rounding.js';
import { BOOLEAN, DATE, DOUBLE, type Field, REAL, type SqlType, TEXT, TIMESTAMP } from '../../core/types.js';
import type { Batch, NumberArray, Vector } from '../../core/vector.js';
import { VectorBuilder } from '../../core/vector-builder.js';
import { concatVectors, constantVector, copyVector, gatherVector } from '../../core/vector-ops.js';
import { unpackBits } from '../binary/bits.js';
import {
  type DeclaredColumn,
  decimalType,
  fixedWidthText,
  integerType,
  supportedField,
  TYPE_KEY,
  textType,
  timesOfDay,
  UUID_BYTES,
  uuids,
} from '../binary/declared-types.js';
import {
  arrayOver,
  integersFromWords,
  mapIntegers,
  microsFromWords,
  type TicksPerSecond,
  unsignedFromWords,
  wordsFromIntegers,
} from '../binary/integers.js';
import {
  JSON_NULL,
  type Json,
  jsonVector,
  leafJson,
  listJson,
  memberJson,
  type OnBadValue,
  objectJson,
} from '../binary/nested-json.js';
import { convertVector } from '../convert.js';

// Types are told by their ids and never by `instanceof`, since a table may come from another copy of the library.
const { Type } = arrow;

/** By `TimeUnit`. */
const TICKS: readonly TicksPerSecond[] = [1, 1e3, 1e6, 1e9];
const MILLIS_PER_DAY = 86_400_000;

function sqlType(type: arrow.DataType, note?: string): SqlType | string {
  switch (type.typeId) {
    case Type.Bool:
      return BOOLEAN;
    case Type.Int:
      return integerType((type as arrow.Int).bitWidth, (type as arrow.Int).isSigned);
    case Type.Float:
      return (type as arrow.Float).precision === arrow.Precision.DOUBLE ? DOUBLE : REAL;
    case Type.Decimal:
      return decimalType((type as arrow.Decimal).precision, (type as arrow.Decimal).scale, note);
    case Type.Date:
      return DATE;
    case Type.Timestamp:
      return TIMESTAMP;
    case Type.Dictionary:
      return sqlType((type as arrow.Dictionary).dictionary, note);
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
    case Type.Map:
    case Type.Struct:
      return type.children.map((child) => sqlType(child.type)).find((each) => typeof each === 'string') ?? TEXT;
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
    case Type.Time:
    case Type.Null:
      return textType(note);
    default:
      return Type[type.typeId] ?? 'unknown';
  }
}

export function declaredColumns(schema: arrow.Schema): DeclaredColumn[] {
  return schema.fields.map(({ name, type, metadata }) => ({
    // The format makes names optional.
    name: name ?? '',
    type: sqlType(type, metadata.get(TYPE_KEY)),
    nanoseconds: hasNanoseconds(type),
  }));
}

function hasNanoseconds(type: arrow.DataType): boolean {
  if (type.children) return type.children.some((child) => hasNanoseconds(child.type));
  const isTime = type.typeId === Type.Timestamp || type.typeId === Type.Time;
  return isTime && (type as arrow.Timestamp).unit === arrow.TimeUnit.NANOSECOND;
}

const throwError: OnBadValue = (_, error) => {
  throw error;
};

/** Nested values become JSON text. The result may share the data's memory, and is yet to pass `convertVector`. */
export function fromArrowData(data: arrow.Data, onBad = throwError): Vector {
  const { type, length, values } = data;
  if (type.typeId === Type.Null || length === 0) return constantVector(null, sqlType(type) as SqlType, length);
  const nulls = data.nullCount > 0 ? unpackBits(data.nullBitmap, data.offset, length, 1) : null;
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
      return timesOfDay(microsFromWords(ticks, TICKS[unit], nulls));
    }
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
      return byteWidth === UUID_BYTES ? uuids(bytes, length, nulls) : fixedWidthText(bytes, byteWidth, length, nulls);
    }
    case Type.Dictionary:
      return fromDictionary(data, nulls);
    default:
      return jsonVector(length, jsonOf(data), onBad);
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
const dictionaries = new WeakMap<object, Vector>();

function fromDictionary({ dictionary, values, length, type }: arrow.Data, nulls: Uint8Array | null): Vector {
  if (!dictionary) throw new RangeError('a dictionary is missing');
  const entries =
    dictionaries.get(dictionary) ??
    concatVectors(
      dictionary.data.map((part) => fromArrowData(part)),
      sqlType(type) as SqlType,
    );
  dictionaries.set(dictionary, entries);
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const code = Number(values[row]);
    if (!nulls?.[row] && !(code >= 0 && code < entries.length))
      throw new RangeError('a code is outside its dictionary');
    rows[row] = nulls?.[row] ? -1 : code;
  }
  return gatherVector(entries, rows, length);
}

/** Spells the rows of any type. */
function jsonOf(data: arrow.Data): (row: number) => Json {
  const { type, length, children } = data;
  const orNull =
    (json: (row: number) => Json) =>
    (row: number): Json =>
      data.getValid(row) ? json(row) : JSON_NULL;
  if (type.typeId === Type.Struct) {
    const members = children.map((child) => jsonOfChild(child, length));
    const names = type.children.map((child) => JSON.stringify(child.name));
    return orNull((row) => objectJson(members.map((json, i) => memberJson(names[i], json(row)))));
  }
  if (type.typeId === Type.FixedSizeList) {
    const item = jsonOfChild(children[0], length * data.stride);
    return orNull((row) => listJson(itemsOf(item, row * data.stride, (row + 1) * data.stride)));
  }
  if (type.typeId === Type.List || type.typeId === Type.LargeList || type.typeId === Type.Map) {
    if (length === 0) return () => JSON_NULL;
    const offsets = offsetsOf(data, children[0].length);
    const used = children[0].slice(offsets[0], offsets[length] - offsets[0]);
    const [item, join] = type.typeId === Type.Map ? [entryJsonOf(used), objectJson] : [jsonOf(used), listJson];
    return orNull((row) => join(itemsOf(item, offsets[row] - offsets[0], offsets[row + 1] - offsets[0])));
  }
  return leafJson(fromArrowData(data), sqlType(type) as SqlType);
}

function jsonOfChild(child: arrow.Data, length: number): (row: number) => Json {
  if (child.length < length) throw new RangeError('a nested column is shorter than its parent');
  return jsonOf(child);
}

function entryJsonOf({ children, length }: arrow.Data): (entry: number) => Json {
  const [key, value] = children.map((child) => jsonOfChild(child, length));
  return (entry) => memberJson(key(entry), value(entry));
}

function itemsOf(item: (at: number) => Json, start: number, end: number): Json[] {
  const items: Json[] = [];
  for (let at = start; at < end; at++) items.push(item(at));
  return items;
}

/** The batches are copies, checked against the types that the fields give. */
export function fromArrowTable(table: arrow.Table): { readonly fields: Field[]; readonly batches: Batch[] } {
  const fields = declaredColumns(table.schema).map((column) => supportedField(column));
  const column = (data: arrow.Data, { type }: Field): Vector =>
    copyVector(convertVector(fromArrowData(data), type, type));
  const batches = table.batches.map(({ numRows, data }) => ({
    length: numRows,
    columns: fields.map((field, i) => column(data.children[i], field)),
  }));
  return { fields, batches };
}
