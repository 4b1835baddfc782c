import { perArrayKind } from '../../core/array-kernels.js';
import { copyArray } from '../../core/bytes.js';
import type { BytesVector, NumberArray, NumberVector } from '../../core/vector.js';
import type { Allocate } from '../../core/vector-ops.js';
import { pack, packedWords, unpack, widthOf } from '../../segment/encoding/bit-packing.js';
import { withDoubles, withScratch } from '../../segment/encoding/scratch.js';
import type { SealedWriter } from '../../segment/sealed-writer.js';

// A page describes itself, so that the footer need not grow with the dictionary. It is made of ascending sequences:
// the first number as a double, then a width, the least gap, and each gap above that, bit-packed. If the gaps are not
// all whole and below 2^31, the width is `UNPACKED` and the numbers follow as doubles.

export type SortedValues = NumberVector | BytesVector;

export interface DictionaryPage {
  readonly values: SortedValues;
  /** For each value, the number of the segment's rows that have a lesser one. */
  readonly rowsBefore: Int32Array;
}

const HEADER = { first: 0, width: 2, leastGap: 3, words: 4 } as const;
const UNPACKED = -1;

export function writePage(writer: SealedWriter, { values, rowsBefore }: DictionaryPage): void {
  writeSequence(writer, rowsBefore, values.length);
  writeValues(writer, values);
}

export function writeValues(writer: SealedWriter, values: SortedValues): void {
  if (values.kind === 'number') writeSequence(writer, values.values, values.length);
  else {
    const { offsets, bytes, length } = values;
    writeSequence(
      writer,
      offsets.subarray(0, length + 1).map((offset) => offset - offsets[0]),
      length + 1,
    );
    writer.append(bytes.subarray(offsets[0], offsets[length]));
  }
}

function writeSequence(writer: SealedWriter, numbers: NumberArray, count: number): void {
  const header = new Int32Array(HEADER.words);
  new Float64Array(header.buffer)[HEADER.first] = numbers[0];
  writer.append(header);
  withDoubles(count, (gaps) => {
    gaps.set(numbers.subarray(0, count));
    const range = toGaps(gaps, count);
    header[HEADER.width] = range ? widthOf(range.max - range.min) : UNPACKED;
    header[HEADER.leastGap] = range?.min ?? 0;
    writer.append(
      range ? pack(gaps, count - 1, header[HEADER.width], range.min, 1) : Float64Array.from(numbers.subarray(0, count)),
    );
  });
}

/** Replaces each number but the last by the gap to the next. Null if those cannot be packed. */
function toGaps(numbers: Float64Array, count: number): { min: number; max: number } | null {
  if (count < 2 || !Number.isSafeInteger(numbers[0]) || !Number.isSafeInteger(numbers[count - 1])) return null;
  let min = Infinity;
  let max = 0;
  for (let i = 0; i < count - 1; i++) {
    const gap = numbers[i + 1] - numbers[i];
    if (gap !== (gap | 0) || numbers[i + 1] !== Math.floor(numbers[i + 1])) return null;
    if (gap < min) min = gap;
    if (gap > max) max = gap;
    numbers[i] = gap;
  }
  return { min, max };
}

const sumGaps = perArrayKind((gaps: Int32Array, first: number, out: NumberArray): void => {
  let sum = first;
  for (let i = 0; i < out.length; i++) {
    out[i] = sum;
    sum += gaps[i];
  }
});

const double = new Float64Array(1);
const doubleHalves = new Int32Array(double.buffer);

/** Decodes what `writePage` or `writeValues` wrote. Nothing that it returns shares memory with `words`. */
export class PageReader {
  private readonly words: Int32Array;
  private readonly allocate: Allocate;
  private at = 0;

  constructor(words: Int32Array, allocate: Allocate) {
    this.words = words;
    this.allocate = allocate;
  }

  page(length: number, numeric: boolean): DictionaryPage {
    const rowsBefore = this.sequence(this.allocate<Int32Array>(Int32Array, length));
    return { values: this.values(length, numeric), rowsBefore };
  }

  values(length: number, numeric: boolean): SortedValues {
    if (numeric)
      return { kind: 'number', length, nulls: null, values: this.sequence(this.allocate(Float64Array, length)) };
    const offsets = this.sequence(this.allocate<Int32Array>(Int32Array, length + 1));
    const bytes = this.allocate<Uint8Array>(Uint8Array, offsets[length]);
    copyArray(this.takeBytes(bytes.length), bytes);
    return { kind: 'bytes', length, nulls: null, offsets, bytes };
  }

  private sequence<A extends NumberArray>(out: A): A {
    const { words, at } = this;
    doubleHalves[0] = words[at + HEADER.first];
    doubleHalves[1] = words[at + HEADER.first + 1];
    const width = words[at + HEADER.width];
    const base = words[at + HEADER.leastGap];
    this.at += HEADER.words;
    if (width === UNPACKED) {
      out.set(new Float64Array(this.takeBytes(8 * out.length).slice().buffer));
      return out;
    }
    withScratch<Int32Array, void>(Int32Array, out.length, (gaps) => {
      if (width === 0) gaps.fill(base);
      else unpack(words.subarray(this.at), { kind: 'packed', word: 0, width, base, step: 1 }, out.length - 1, gaps);
      sumGaps(out)(gaps, double[0], out);
    });
    this.at += packedWords(out.length - 1, width);
    return out;
  }

  private takeBytes(length: number): Uint8Array {
    const start = this.words.byteOffset + 4 * this.at;
    this.at += Math.ceil(length / 4);
    return new Uint8Array(this.words.buffer, start, length);
  }
}
