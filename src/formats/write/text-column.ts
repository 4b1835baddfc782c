import { dataViewOf } from '../../core/bytes.js';
import { isFloat, type SqlType, scaleOf, TEXT } from '../../core/values/types.js';
import { isCompact, numberRange } from '../../core/vectors/number-range.js';
import { type BytesVector, type NumberArray, sliceVector, type Vector } from '../../core/vectors/vector.js';
import { type Allocate, concatVectors, copyNumbers } from '../../core/vectors/vector-ops.js';
import { wordsFromIntegers } from '../binary/integers.js';
import { spellDoubles } from './spell-doubles.js';
import { FixedText } from './text-writer.js';
import { Kind, kindOf, NO_NUMBERS, NO_TEXT, NO_WORDS } from './value-kinds.js';

/** Each distinct value is written once and then copied, if the average value occurs in this many rows. */
const MIN_REPEATS = 4;

/** A vector with each of its arrays in one known kind, so that the loop over all columns stays fast. */
export class TextColumn {
  kind: Kind;
  readonly vector: Vector;
  readonly type: SqlType;
  readonly scale: number;
  readonly prefix: FixedText;
  readonly nulls: Uint8Array | null;
  numbers: Float64Array = NO_NUMBERS;
  /** The offsets of text, the words of 64-bit values, or the spellings of doubles. */
  words: Int32Array = NO_WORDS;
  codes: Int32Array | null = null;
  text: DataView = NO_TEXT;
  /** The most bytes that the column can take. */
  size = 0;

  constructor(vector: Vector, type: SqlType, prefix: string, plain: boolean) {
    this.kind = kindOf(vector, type, plain);
    this.vector = vector;
    this.type = type;
    this.scale = scaleOf(type);
    this.prefix = new FixedText(prefix);
    this.nulls = vector.nulls;
  }

  /** For a column that gets no table. */
  unpack(scratch: Allocate): void {
    const { vector } = this;
    if (vector.kind === 'number' && this.kind === Kind.double) this.words = spellDoubles(vector, scratch);
    else if (vector.kind === 'number')
      this.numbers = copyNumbers(vector.values, vector.length, scratch<Float64Array>(Float64Array, vector.length));
    else if (this.kind === Kind.long) this.words = wordsFromIntegers(vector, 2, scratch);
    else if (this.kind === Kind.text || this.kind === Kind.json) {
      const { offsets, bytes } = withRoomAfter(vector.kind === 'bytes' ? vector : vector.dictionary, scratch);
      this.words = offsets;
      this.text = dataViewOf(bytes);
      if (vector.kind === 'dictionary') this.codes = asWords(vector.codes, vector.length, scratch);
    }
  }

  textBytes(length: number): number {
    const { codes, words: offsets, nulls } = this;
    if (!codes) return offsets[length] - offsets[0];
    let size = 0;
    for (let row = 0; row < length; row++) if (!nulls?.[row]) size += offsets[codes[row] + 1] - offsets[codes[row]];
    return size;
  }
}

/** Text is read a word at a time, which may go a few bytes past its end. */
function withRoomAfter(vector: BytesVector, allocate: Allocate): BytesVector {
  const { buffer, byteOffset } = vector.bytes;
  const needed = vector.offsets[vector.length] + 4;
  if (byteOffset + needed <= buffer.byteLength) return { ...vector, bytes: new Uint8Array(buffer, byteOffset, needed) };
  return concatVectors([vector], TEXT, (type, length) => allocate(type, length + 4)) as BytesVector;
}

function asWords(values: NumberArray, length: number, allocate: Allocate): Int32Array {
  return copyNumbers(values, length, allocate<Int32Array>(Int32Array, length));
}

/** The values that a vector may hold, if they are few, and each row's place among them. */
export function fewValues(
  vector: Vector,
  type: SqlType,
  scratch: Allocate,
): { readonly values: Vector; readonly codes: Int32Array } | undefined {
  const most = Math.floor(vector.length / MIN_REPEATS);
  if (vector.kind === 'dictionary' && vector.dictionary.length <= most) {
    return { values: vector.dictionary, codes: asWords(vector.codes, vector.length, scratch) };
  }
  if (vector.kind !== 'number' || isFloat(type)) return undefined;
  // The first rows rule out most columns that have too many.
  if (!isCompact(numberRange([sliceVector(vector, 0, Math.min(vector.length, 64))]), most)) return undefined;
  const range = numberRange([vector]);
  if (!isCompact(range, most) || Math.max(-range.min, range.max) > 0x7fff_ffff) return undefined;
  const codes = asWords(vector.values, vector.length, scratch);
  const values = new Int32Array(range.max - range.min + 1);
  const min = range.min | 0;
  for (let row = 0; row < codes.length; row++) codes[row] -= min;
  for (let i = 0; i < values.length; i++) values[i] = min + i;
  return { values: { kind: 'number', length: values.length, nulls: null, values }, codes };
}
