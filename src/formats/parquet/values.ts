// From a page's encoded values, none of them NULL, to a vector.
import type { Encoding, SchemaElement } from 'hyparquet';
import { copyBytes, dataViewOf } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import { joinTimestamp } from '../../core/values/calendar.js';
import { TEXT, TIMESTAMP } from '../../core/values/types.js';
import type { BytesVector, NumberArray, Vector } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { type Allocate, allocateNew } from '../../core/vectors/vector-ops.js';
import { unpackBits } from '../binary/bits.js';
import { fixedWidthBytes, uuidsFromBytes } from '../binary/byte-values.js';
import {
  arrayOver,
  integersFromWords,
  microsFromWords,
  unsignedFromWords,
  wordsFromIntegers,
} from '../binary/integers.js';
import { fromDurations, fromParquetIntervals } from '../binary/intervals.js';
import { ByteArrayReader } from './byte-arrays.js';
import { HybridReader } from './hybrid.js';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray, parseFloat16 } from './hyparquet/reader.js';
import { meaningOf } from './schema.js';

const WIDTHS: Readonly<Record<string, number>> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };

const NOT_NULL = 'a column of the null type has values';

/** The Julian day of 1970-01-01. */
const JULIAN_EPOCH = 2_440_588;

function numbers(values: NumberArray): Vector {
  return { kind: 'number', length: values.length, nulls: null, values };
}

/** The bytes that each value takes when plain. 0 for booleans and byte arrays. */
export function fixedWidth({ type = 'BYTE_ARRAY', type_length = 0 }: SchemaElement): number {
  return type === 'FIXED_LEN_BYTE_ARRAY' ? type_length : (WIDTHS[type] ?? 0);
}

export function decodeValues(bytes: Uint8Array, encoding: Encoding, count: number, element: SchemaElement): Vector {
  if (count > 0 && meaningOf(element).kind === 'null') throw new RangeError(NOT_NULL);
  const { type = 'BYTE_ARRAY' } = element;
  const width = fixedWidth(element);
  const reader = { view: dataViewOf(bytes), offset: 0 };
  if (type === 'BOOLEAN' && encoding === 'PLAIN') return numbers(unpackBits(bytes, 0, count, 0));
  if (type === 'BOOLEAN' && encoding === 'RLE') {
    return numbers(new HybridReader(bytes.subarray(4), 1).read(new Int32Array(count)));
  }
  switch (count === 0 ? 'PLAIN' : encoding) {
    case 'PLAIN':
      return type === 'BYTE_ARRAY'
        ? fromByteArrays(new ByteArrayReader(bytes).read(count), element)
        : fromFixed(bytes, width, count, element);
    case 'BYTE_STREAM_SPLIT':
      return fromFixed(interleave(arrayOver(Uint8Array, bytes, count * width), width), width, count, element);
    case 'DELTA_BINARY_PACKED': {
      const values = type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, values);
      return fromFixed(new Uint8Array(values.buffer), width, count, element);
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      const values = new Array<Uint8Array>(count);
      (encoding === 'DELTA_BYTE_ARRAY' ? deltaByteArray : deltaLengthByteArray)(reader, count, values);
      const builder = new VectorBuilder(TEXT);
      for (const value of values) builder.pushBytes(value, 0, value.length);
      const arrays = builder.finish() as BytesVector;
      return type === 'BYTE_ARRAY' ? fromByteArrays(arrays, element) : fromFixed(arrays.bytes, width, count, element);
    }
    default:
      throw new BitloomError('unsupported', `the Parquet encoding ${encoding} is not supported`);
  }
}

function interleave(streams: Uint8Array, width: number): Uint8Array {
  const count = streams.length / width;
  const bytes = new Uint8Array(streams.length);
  for (let stream = 0; stream < width; stream++) {
    for (let i = 0; i < count; i++) bytes[i * width + stream] = streams[stream * count + i];
  }
  return bytes;
}

export function fromByteArrays(arrays: BytesVector, element: SchemaElement): Vector {
  return meaningOf(element).kind === 'decimal' ? fromBigEndian(arrays) : arrays;
}

/** Plain values of one width. They are copied, since their page's memory is used again and may not be aligned. */
export function fromPlain(bytes: Uint8Array, count: number, element: SchemaElement, allocate: Allocate): Vector {
  if (count > 0 && meaningOf(element).kind === 'null') throw new RangeError(NOT_NULL);
  const width = fixedWidth(element);
  const stored = arrayOver(Uint8Array, bytes, count * width);
  const copy = allocate<Uint8Array>(Uint8Array, stored.length);
  copyBytes(stored, 0, stored.length, copy, 0);
  return fromFixed(copy, width, count, element, allocate);
}

function fromFixed(
  bytes: Uint8Array,
  width: number,
  count: number,
  element: SchemaElement,
  allocate = allocateNew,
): Vector {
  const { type } = element;
  const meaning = meaningOf(element);
  if (type === 'FLOAT') return numbers(new Float64Array(arrayOver(Float32Array, bytes, count)));
  if (type === 'DOUBLE') return numbers(arrayOver(Float64Array, bytes, count));
  if (type === 'FIXED_LEN_BYTE_ARRAY') {
    const used = arrayOver(Uint8Array, bytes, count * width);
    if (meaning.kind === 'uuid') return uuidsFromBytes(used, count, null);
    if (meaning.kind === 'interval') return fromParquetIntervals(arrayOver(Uint32Array, used, 3 * count));
    if (meaning.kind !== 'half') return fromByteArrays(fixedWidthBytes(used, width, count, null), element);
    return numbers(Float64Array.from({ length: count }, (_, i) => parseFloat16(used.subarray(2 * i, 2 * i + 2)) ?? 0));
  }
  const size = width / 4;
  const words = arrayOver(Int32Array, bytes, count * size);
  if (type === 'INT96') return fromJulian(words);
  if ('ticks' in meaning) {
    const counts = size === 2 ? words : wordsFromIntegers(numbers(words), 2);
    return meaning.kind === 'duration'
      ? fromDurations(counts, meaning.ticks, null)
      : microsFromWords(counts, meaning.ticks, null, allocate);
  }
  if (meaning.kind === 'integer' && !meaning.signed) return unsignedFromWords(words, size, null);
  return size === 1 ? numbers(words) : integersFromWords(words, size, null, allocate);
}

/** Nanoseconds of the day in two words, then the day. */
function fromJulian(words: Int32Array): Vector {
  const builder = new VectorBuilder(TIMESTAMP, words.length / 3);
  for (let at = 0; at < words.length; at += 3) {
    const nanos = words[at + 1] * 2 ** 32 + (words[at] >>> 0);
    builder.push(joinTimestamp(words[at + 2] - JULIAN_EPOCH, Math.floor(nanos / 1000)));
  }
  return builder.finish();
}

const MAX_DECIMAL_BYTES = 32;

function fromBigEndian({ bytes, offsets, length }: BytesVector): Vector {
  let longest = 8;
  for (let row = 0; row < length; row++) longest = Math.max(longest, offsets[row + 1] - offsets[row]);
  if (longest > MAX_DECIMAL_BYTES) throw new RangeError('a decimal is longer than 256 bits');
  const size = 4 * Math.ceil(longest / 4);
  const little = new Uint8Array(length * size);
  for (let row = 0, to = 0; row < length; row++) {
    const start = offsets[row];
    const fill = offsets[row + 1] > start && bytes[start] >= 0x80 ? 0xff : 0;
    for (let i = 0, at = offsets[row + 1] - 1; i < size; i++, at--) little[to++] = at >= start ? bytes[at] : fill;
  }
  return integersFromWords(new Int32Array(little.buffer), size / 4, null);
}
