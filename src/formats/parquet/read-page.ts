import type { Encoding, SchemaElement } from 'hyparquet';
import type { SqlType } from '../../core/values/types.js';
import { arrayTypeOf } from '../../core/vectors/array-kernels.js';
import { countFlags } from '../../core/vectors/flags.js';
import { suitsKernel } from '../../core/vectors/gather.js';
import { type NumberArray, sliceVector, type Vector } from '../../core/vectors/vector.js';
import { type Allocate, constantVector, gatherVector } from '../../core/vectors/vector-ops.js';
import { callKernel, filled, withKernelArrays } from '../../core/wasm/arrays.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { BYTES, byItems } from '../../core/wasm/number-kernels.js';
import { forRange, local } from '../../core/wasm/statements.js';
import { least } from '../../core/wasm/values.js';
import { ByteArrayReader, splitByteArray } from './byte-arrays.js';
import { HybridReader, repeatedBit, UNKNOWN_CODE } from './hybrid.js';
import type { StoredPage } from './pages.js';
import { decodeValues, fixedWidth, fromByteArrays, fromPlain } from './values.js';

/** Gives a page's stored values in order. NULLs are not stored. What it gives does not refer to the page's bytes. */
export interface ValueDecoder {
  read(count: number, allocate: Allocate): Vector;
  skip(count: number): void;
}

/** Reads a data page's rows in order, and decodes only those that are asked for: a page may span many slices. */
export class PageReader {
  private readonly type: SqlType;
  /** 1 for a row with a value, 0 for NULL. Undefined if all have one. */
  private readonly flags: HybridReader | undefined;
  private readonly values: ValueDecoder;

  constructor(page: StoredPage, element: SchemaElement, type: SqlType, dictionary: Vector | undefined) {
    const { data_page_header: v1, data_page_header_v2: v2 } = page.header;
    const { encoding = 'PLAIN', num_values: rows = 0 } = v1 ?? v2 ?? {};
    const optional = element.repetition_type !== 'REQUIRED';
    const plainArrays = encoding === 'PLAIN' && element.type === 'BYTE_ARRAY';
    const readMore = plainArrays ? page.readMore : undefined;
    let { definitions: levels, content } = readMore
      ? { definitions: new Uint8Array(0), content: new Uint8Array(0) }
      : page.read();
    // In version 1 the flags come first, after their length, just as a byte array does.
    const arrays = new ByteArrayReader(content, readMore);
    // They are copied out of a page that comes in pieces, whose memory is soon written over.
    if (optional && v1 && readMore) levels = arrays.read(1).bytes;
    else if (optional && v1) [levels, content] = splitByteArray(content);
    const full = !optional || Buffer.compare(levels, repeatedBit(1, rows)) === 0;
    const stored = (): number => (full ? rows : countPresent(new HybridReader(levels, 1), rows));
    this.type = type;
    this.flags = full ? undefined : new HybridReader(levels, 1);
    this.values = readMore
      ? arrayValues(arrays, element)
      : storedValues(content, encoding, element, dictionary, stored);
  }

  skip(rows: number): void {
    this.values.skip(this.flags ? countPresent(this.flags, rows) : rows);
  }

  read(rows: number, allocate: Allocate): Vector {
    const { flags, values } = this;
    if (!flags) return values.read(rows, allocate);
    const nulls = allocate<Uint8Array>(Uint8Array, rows);
    const present = readNulls(flags, nulls);
    if (present === 0) return constantVector(null, this.type, rows);
    const stored = values.read(present, allocate);
    return present === rows ? stored : withNulls(stored, nulls, allocate);
  }
}

/** A row's flag in `nulls`, by its level. */
const NULL_BY_LEVEL = Uint8Array.of(1, 0);

/** Reads as many flags as `nulls` has room for, and returns the count of those that were set. */
function readNulls(flags: HybridReader, nulls: Uint8Array): number {
  return nulls.length - countFlags(flags.lookUp(NULL_BY_LEVEL, nulls), nulls.length);
}

function countPresent(flags: HybridReader, rows: number): number {
  return readNulls(flags, new Uint8Array(rows));
}

/** Each NULL row repeats the next item, or the last. NULLs fall at random, so this takes no branch on them. */
const spreadKernel = byItems(
  (items) =>
    new Kernel(`spread_${items.name}`, ['i32', 'i32', 'i32', 'i32', 'i32'], null, (count, from, last, nulls, to) => {
      const at = local(0);
      forRange(0, count, 1, (row) => {
        items.set(to, row, items.get(from, least(at, last)));
        at.set(at.add(1).sub(BYTES.get(nulls, row)));
      });
    }),
);

/** An array of `length` items, whose first are the first `count` of `from`, spread over the rows that are not NULL. */
function spread<A extends NumberArray>(
  from: A,
  count: number,
  nulls: Uint8Array,
  length: number,
  allocate: Allocate,
): A {
  const to = allocate(arrayTypeOf(from), length) as A;
  if (count === 0) to.fill(0);
  else callKernel(spreadKernel(from), nulls.length, from.subarray(0, count), count - 1, nulls, filled(to));
  return to;
}

function withNulls(stored: Vector, nulls: Uint8Array, allocate: Allocate): Vector {
  const { length } = nulls;
  if (stored.kind === 'number')
    return { ...stored, length, nulls, values: spread(stored.values, stored.length, nulls, length, allocate) };
  if (stored.kind === 'dictionary')
    return { ...stored, length, nulls, codes: spread(stored.codes, stored.length, nulls, length, allocate) };
  const offsets = spread(stored.offsets, stored.length + 1, nulls, length + 1, allocate);
  offsets[length] = stored.offsets[stored.length];
  return { ...stored, length, nulls, offsets };
}

/** `content` is a page after its levels, and `stored` counts the values there. */
export function storedValues(
  content: Uint8Array,
  encoding: Encoding,
  element: SchemaElement,
  dictionary: Vector | undefined,
  stored: () => number,
): ValueDecoder {
  if (encoding.endsWith('_DICTIONARY')) return codedValues(content, dictionary);
  if (encoding === 'PLAIN' && element.type === 'BYTE_ARRAY') return arrayValues(new ByteArrayReader(content), element);
  return otherValues(content, encoding, element, stored);
}

function codedValues(content: Uint8Array, dictionary: Vector | undefined): ValueDecoder {
  const reader = new HybridReader(content.subarray(1), content[0] ?? 0);
  return {
    skip: (count) => reader.skip(count),
    read(count, allocate): Vector {
      if (!dictionary) throw new RangeError('a page has codes but no dictionary');
      const lookUp = <A extends NumberArray>(entries: A): A =>
        reader.lookUp(entries.subarray(0, dictionary.length) as A, allocate(arrayTypeOf(entries), count) as A);
      if (dictionary.kind === 'dictionary') return { ...dictionary, length: count, codes: lookUp(dictionary.codes) };
      if (dictionary.kind === 'number' && suitsKernel(count, dictionary.values))
        return { ...dictionary, length: count, values: lookUp(dictionary.values) };
      return withKernelArrays(currentMachine(), (arrays) =>
        decode(reader.read(arrays.allocate(Int32Array, count)), dictionary, allocate),
      );
    },
  };
}

function decode(codes: Int32Array, dictionary: Vector, allocate: Allocate): Vector {
  const values = gatherVector(dictionary, codes, codes.length, allocate);
  // A dictionary holds no NULL, so only a row that it lacks gives one.
  if (values.nulls) throw new RangeError(UNKNOWN_CODE);
  return values;
}

function arrayValues(arrays: ByteArrayReader, element: SchemaElement): ValueDecoder {
  return {
    skip: (count) => void arrays.pass(count),
    read: (count, allocate) => fromByteArrays(arrays.read(count, allocate), element),
  };
}

/** Plain values of one width are found by their place. Any others are all decoded at the first read. */
function otherValues(
  content: Uint8Array,
  encoding: Encoding,
  element: SchemaElement,
  stored: () => number,
): ValueDecoder {
  const width = encoding === 'PLAIN' ? fixedWidth(element) : 0;
  let all: Vector | undefined;
  let done = 0;
  return {
    skip(count: number): void {
      done += count;
    },
    read(count: number, allocate: Allocate): Vector {
      const start = done;
      done += count;
      if (width > 0) return fromPlain(content.subarray(start * width), count, element, allocate);
      all ??= decodeValues(content, encoding, stored(), element);
      return sliceVector(all, start, done);
    },
  };
}
