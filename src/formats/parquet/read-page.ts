import type { Encoding, SchemaElement } from 'hyparquet';
import { arrayTypeOf, perArrayKind } from '../../core/array-kernels.js';
import type { SqlType } from '../../core/types.js';
import {
  type CodeArray,
  type DictionaryVector,
  type NumberArray,
  type NumberVector,
  sliceVector,
  type Vector,
} from '../../core/vector.js';
import { type Allocate, constantVector, gatherVector } from '../../core/vector-ops.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import { ByteArrayReader } from './byte-arrays.js';
import { HybridReader, repeatedBit } from './hybrid.js';
import type { Page } from './pages.js';
import { decodeValues, fixedWidth, fromByteArrays } from './values.js';

/** Gives a page's stored values in order. NULLs are not stored. */
export interface Values {
  read(count: number, allocate: Allocate): Vector;
  skip(count: number): void;
}

/** Reads a data page's rows in order, and decodes only those that are asked for: a page may span many slices. */
export class PageReader {
  private readonly type: SqlType;
  /** 1 for a row with a value, 0 for NULL. Undefined if all have one. */
  private readonly flags: HybridReader | undefined;
  private readonly values: Values;

  constructor(page: Page, element: SchemaElement, type: SqlType, dictionary: Vector | undefined) {
    const { data_page_header: v1, data_page_header_v2: v2 } = page.header;
    const { encoding = 'PLAIN', num_values: rows = 0 } = v1 ?? v2 ?? {};
    const optional = element.repetition_type !== 'REQUIRED';
    const plainArrays = encoding === 'PLAIN' && element.type === 'BYTE_ARRAY';
    const pieces = plainArrays ? page.pieces : undefined;
    let { definitions: levels, content } = pieces
      ? { definitions: new Uint8Array(0), content: new Uint8Array(0) }
      : page.read();
    // In version 1 the flags come first, after their length, just as a byte array does.
    const arrays = new ByteArrayReader(content, pieces);
    if (optional && v1) {
      levels = arrays.read(1).bytes;
      content = content.subarray(4 + levels.length);
    }
    const full = !optional || Buffer.compare(levels, repeatedBit(1, rows)) === 0;
    const stored = (): number => (full ? rows : countPresent(new HybridReader(levels, 1), rows));
    this.type = type;
    this.flags = full ? undefined : new HybridReader(levels, 1);
    this.values = pieces ? arrayValues(arrays, element) : storedValues(content, encoding, element, dictionary, stored);
  }

  skip(rows: number): void {
    this.values.skip(this.flags ? countPresent(this.flags, rows) : rows);
  }

  read(rows: number, allocate: Allocate): Vector {
    const { flags, values } = this;
    if (!flags) return values.read(rows, allocate);
    const nulls = allocate<Uint8Array>(Uint8Array, rows);
    const present = withInts(rows, (scratch) => invertFlags(flags.read(scratch), nulls));
    if (present === 0) return constantVector(null, this.type, rows);
    const stored = values.read(present, allocate);
    return present === rows ? stored : withNulls(stored, nulls, allocate);
  }
}

function withInts<T>(count: number, use: (array: Int32Array) => T): T {
  return withScratch<Int32Array, T>(Int32Array, count, (scratch) => use(scratch.subarray(0, count)));
}

function countPresent(flags: HybridReader, rows: number): number {
  return withInts(rows, (scratch) => invertFlags(flags.read(scratch), new Uint8Array(scratch.buffer, 0, rows)));
}

/** Returns the count of flags that were set. The two arrays may start at the same place. */
function invertFlags(flags: Int32Array, nulls: Uint8Array): number {
  let present = 0;
  for (let row = 0; row < flags.length; row++) {
    const flag = flags[row];
    present = (present + flag) | 0;
    nulls[row] = flag ^ 1;
  }
  return present;
}

/** Each NULL row repeats the next item, or the last. NULLs fall at random, so this takes no branch on them. */
const spread = perArrayKind((from: NumberArray, last: number, nulls: Uint8Array, to: NumberArray): void => {
  for (let row = 0, at = 0; row < nulls.length; row++) {
    to[row] = from[Math.min(at, last)];
    at = (at + 1 - nulls[row]) | 0;
  }
});

/** The vector with its values or codes replaced by `length` others, which `fill` makes from them. */
function remade(
  vector: NumberVector | DictionaryVector,
  length: number,
  allocate: Allocate,
  fill: (from: NumberArray, to: NumberArray) => void,
): Vector {
  const from = vector.kind === 'number' ? vector.values : vector.codes;
  const to = allocate(arrayTypeOf(from), length);
  fill(from, to);
  return vector.kind === 'number' ? { ...vector, length, values: to } : { ...vector, length, codes: to as CodeArray };
}

function withNulls(stored: Vector, nulls: Uint8Array, allocate: Allocate): Vector {
  const { length } = nulls;
  if (stored.kind !== 'bytes') {
    return remade({ ...stored, nulls }, length, allocate, (from, to) =>
      spread(from)(from, stored.length - 1, nulls, to),
    );
  }
  const offsets = allocate<Int32Array>(Int32Array, length + 1);
  spread(offsets)(stored.offsets, stored.length, nulls, offsets);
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
): Values {
  if (encoding.endsWith('_DICTIONARY')) return codedValues(content, dictionary);
  if (encoding === 'PLAIN' && element.type === 'BYTE_ARRAY') return arrayValues(new ByteArrayReader(content), element);
  return otherValues(content, encoding, element, stored);
}

function codedValues(content: Uint8Array, dictionary: Vector | undefined): Values {
  const reader = new HybridReader(content.subarray(1), content[0] ?? 0);
  return {
    skip: (count) => reader.advance(count),
    read: (count, allocate) => withInts(count, (codes) => decode(reader.read(codes), dictionary, allocate)),
  };
}

/** Returns false at a code that is not below `size`. */
const lookUp = perArrayKind((entries: NumberArray, size: number, codes: Int32Array, to: NumberArray): boolean => {
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (code < 0 || code >= size) return false;
    to[row] = entries[code];
  }
  return true;
});

function decode(codes: Int32Array, dictionary: Vector | undefined, allocate: Allocate): Vector {
  if (!dictionary) throw new RangeError('a page has codes but no dictionary');
  const fill = (from: NumberArray, to: NumberArray): void => {
    if (!lookUp(from)(from, dictionary.length, codes, to)) throw new RangeError('a code is outside its dictionary');
  };
  if (dictionary.kind !== 'bytes') return remade(dictionary, codes.length, allocate, fill);
  // Byte arrays are copied by another loop, so this only checks their codes.
  withInts(codes.length, (starts) => fill(dictionary.offsets, starts));
  return gatherVector(dictionary, codes, codes.length, allocate);
}

function arrayValues(arrays: ByteArrayReader, element: SchemaElement): Values {
  return {
    skip: (count) => arrays.skip(count),
    read: (count, allocate) => fromByteArrays(arrays.read(count, allocate), element),
  };
}

/** Plain values of one width are found by their place. Any others are all decoded at the first read. */
function otherValues(content: Uint8Array, encoding: Encoding, element: SchemaElement, stored: () => number): Values {
  const width = encoding === 'PLAIN' ? fixedWidth(element) : 0;
  let all: Vector | undefined;
  let done = 0;
  return {
    skip(count: number): void {
      done += count;
    },
    read(count: number): Vector {
      const start = done;
      done += count;
      if (width > 0) return decodeValues(content.subarray(start * width), encoding, count, element);
      all ??= decodeValues(content, encoding, stored(), element);
      return sliceVector(all, start, done);
    },
  };
}
