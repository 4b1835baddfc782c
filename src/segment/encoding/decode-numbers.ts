import { arrayTypeOf, perArrayKind } from '../../core/array-kernels.js';
import type { ArrayType, NumberArray } from '../../core/vector.js';
import { allocateToCache } from '../cache-memory.js';
import type { SealedFile } from '../sealed-file.js';
import { packedWords, paddedLength, unpackRarely } from './bit-packing.js';
import { ANCHOR_ROWS, type NumberLayout, type PackedLayout, type SplitLayout } from './layout.js';
import { withDoubles, withScratch } from './scratch.js';

/** The first `count` values, in a new array of a type that can hold them all. */
export function decodeNumbers<A extends NumberArray>(
  file: SealedFile,
  layout: NumberLayout,
  count: number,
  type: ArrayType<A>,
  allocate = allocateToCache,
): A {
  const out = allocate(type, paddedLength(count));
  decodeInto(file, layout, count, out);
  return out;
}

function withDecoded<A extends NumberArray>(
  file: SealedFile,
  layout: NumberLayout,
  count: number,
  type: ArrayType<A>,
  use: (values: A) => void,
): void {
  withScratch(type, count, (values) => {
    decodeInto(file, layout, count, values);
    use(values);
  });
}

function decodeInto(file: SealedFile, layout: NumberLayout, count: number, out: NumberArray): void {
  switch (layout.kind) {
    case 'packed':
      decodePacked(file, layout, count, out);
      break;
    case 'delta':
      // A difference may not fit a narrow array, but it wraps around, and the sums wrap back.
      decodePacked(file, layout.deltas, count, out);
      out[0] = numberAt(file, layout.anchors, 0);
      (out instanceof Float64Array ? accumulateDoubles : accumulateIntegers(out))(out, count);
      break;
    case 'runs':
      withDecoded(file, layout.values, layout.count, arrayTypeOf(out), (values) =>
        withDecoded<Int32Array>(file, layout.ends, layout.count, Int32Array, (ends) =>
          expandRuns(out)(values, ends, layout.count, out),
        ),
      );
      break;
    case 'dictionary':
      withDecoded(file, layout.values, layout.count, arrayTypeOf(out), (values) =>
        withDecoded<Int32Array>(file, layout.codes, count, Int32Array, (codes) =>
          lookUp(out)(values, codes, count, out),
        ),
      );
      break;
    case 'scaled':
      decodeInto(file, layout.integers, count, out);
      if (layout.divisor !== 1) divide(out, count, layout.divisor);
      break;
    default:
      decodeHalves(file, layout, count, out);
  }
}

function decodePacked(file: SealedFile, layout: PackedLayout, count: number, out: NumberArray): void {
  const wordCount = packedWords(count, layout.width);
  if (wordCount === 0) out.fill(layout.base, 0, count);
  else {
    withScratch<Int32Array, void>(Int32Array, wordCount, (words) => {
      file.readInto(new Uint8Array(words.buffer, 0, wordCount * 4), layout.word * 4);
      unpackRarely(words, layout, count, out);
    });
  }
}

/** Only a Float64Array can hold values that needed splitting. */
function decodeHalves(file: SealedFile, layout: SplitLayout, count: number, out: NumberArray): void {
  decodeInto(file, layout.low, count, out);
  withDoubles(count, (high) => {
    decodeInto(file, layout.high, count, high);
    (layout.kind === 'split' ? addHighHalves : joinBits)(high, count, out);
  });
}

function addHighHalves(high: Float64Array, count: number, out: NumberArray): void {
  for (let i = 0; i < count; i++) out[i] += high[i] * 2 ** 32;
}

function joinBits(high: Float64Array, count: number, out: NumberArray): void {
  const halves = new Int32Array(out.buffer, out.byteOffset, count * 2);
  for (let i = 0; i < count; i++) {
    halves[2 * i] = out[i];
    halves[2 * i + 1] = high[i];
  }
}

function divide(out: NumberArray, count: number, divisor: number): void {
  for (let i = 0; i < count; i++) out[i] /= divisor;
}

function accumulateDoubles(out: NumberArray, count: number): void {
  for (let i = 0, sum = 0; i < count; i++) {
    sum += out[i];
    out[i] = sum;
  }
}

const accumulateIntegers = perArrayKind((out: NumberArray, count: number): void => {
  for (let i = 0, sum = 0; i < count; i++) {
    sum = (sum + out[i]) | 0;
    out[i] = sum;
  }
});

const expandRuns = perArrayKind((values: NumberArray, ends: Int32Array, runs: number, out: NumberArray): void => {
  const longRun = 64;
  for (let run = 0, row = 0; run < runs; row = ends[run++]) {
    const value = values[run];
    const end = ends[run];
    if (end - row > longRun) out.fill(value, row, end);
    else for (let i = row; i < end; i++) out[i] = value;
  }
});

const lookUp = perArrayKind((values: NumberArray, codes: Int32Array, count: number, out: NumberArray): void => {
  for (let i = 0; i < count; i++) out[i] = values[codes[i]];
});

const double = new Float64Array(1);
const doubleHalves = new Int32Array(double.buffer);

/** One value, reading only the blocks that it depends on. */
export function numberAt(file: SealedFile, layout: NumberLayout, index: number): number {
  switch (layout.kind) {
    case 'packed':
      return packedAt(file, layout, index);
    case 'delta': {
      const anchor = Math.floor(index / ANCHOR_ROWS);
      let value = numberAt(file, layout.anchors, anchor);
      for (let i = anchor * ANCHOR_ROWS + 1; i <= index; i++) value += packedAt(file, layout.deltas, i);
      return value;
    }
    case 'runs': {
      let run = 0;
      for (let last = layout.count - 1; run < last; ) {
        const middle = (run + last) >>> 1;
        if (packedAt(file, layout.ends, middle) > index) last = middle;
        else run = middle + 1;
      }
      return numberAt(file, layout.values, run);
    }
    case 'dictionary':
      return numberAt(file, layout.values, numberAt(file, layout.codes, index));
    case 'scaled':
      return numberAt(file, layout.integers, index) / layout.divisor;
    case 'split':
      return numberAt(file, layout.high, index) * 2 ** 32 + numberAt(file, layout.low, index);
    case 'bits':
      doubleHalves[0] = numberAt(file, layout.low, index);
      doubleHalves[1] = numberAt(file, layout.high, index);
      return double[0];
  }
}

function packedAt(file: SealedFile, { word, width, base, step }: PackedLayout, index: number): number {
  if (width === 0) return base;
  const at = word + ((index * width) >>> 5);
  const shift = (index * width) & 31;
  const spill = shift + width > 32 ? file.words.at(at + 1) << (32 - shift) : 0;
  const unused = 32 - width;
  return base + step * ((((file.words.at(at) >>> shift) | spill) << unused) >>> unused);
}
