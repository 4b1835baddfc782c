import { ARRAY_KINDS, arrayKind, compileKernel, perArrayKind } from '../../core/array-kernels.js';
import type { NumberArray } from '../../core/vector.js';
import type { PackedLayout } from './layout.js';

/** 32 fields of any width fill a whole number of words, so a loop over such groups has only constant shifts. */
const GROUP = 32;

export const MAX_WIDTH = 32;

/** Arrays that are packed from or unpacked into must have room for whole groups. */
export function paddedLength(count: number): number {
  return Math.ceil(count / GROUP) * GROUP;
}

export function packedWords(count: number, width: number): number {
  return (paddedLength(count) / GROUP) * width;
}

/** The bits needed for codes from 0 to `max`. */
export function widthOf(max: number): number {
  return max < 2 ** 32 ? 32 - Math.clz32(max) : 64 - Math.clz32(max / 2 ** 32);
}

type Unpacker = (words: Int32Array, wordCount: number, out: NumberArray, base: number, step: number) => void;

const unpackers: Unpacker[] = [];

function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join('\n');
}

function fieldSource(field: number, width: number): string {
  const word = (field * width) >>> 5;
  const shift = (field * width) & 31;
  if (shift + width === 32) return `(word${word} >>> ${shift})`;
  const spill = shift + width > 32 ? ` | word${word + 1} << ${32 - shift}` : '';
  return `((word${word} >>> ${shift}${spill}) & ${2 ** width - 1})`;
}

/** Integer arrays are filled with 32-bit arithmetic, which wraps just as storing into them does. */
function unpackerSource(width: number, doubles: boolean, stepped: boolean): string {
  const scaled = (code: string): string => {
    if (!stepped) return code;
    return doubles ? `${code} * step` : `Math.imul(${code}, step)`;
  };
  return `function unpack${width}(words, wordCount, out, base, step) {
    ${doubles ? '' : 'base |= 0; step |= 0;'}
    for (let at = 0, row = 0; at < wordCount; at = (at + ${width}) | 0, row = (row + ${GROUP}) | 0) {
      ${lines(width, (word) => `const word${word} = words[(at + ${word}) | 0];`)}
      ${lines(GROUP, (field) => {
        const value = `base + ${scaled(fieldSource(field, width))}`;
        return `out[(row + ${field}) | 0] = ${doubles ? value : `(${value}) | 0`};`;
      })}
    }
  }`;
}

/** Packs `(value - base) / step` for the first `count` values, and overwrites the padding after them. */
export function pack(values: Float64Array, count: number, width: number, base: number, step: number): Int32Array {
  const words = new Int32Array(packedWords(count, width));
  if (width === 0) return words;
  values.fill(base, count, paddedLength(count));
  packWords(values, words, width, base, 1 / step);
  return words;
}

/** One loop serves every width: a load meets most of them, and compiling one for each costs more than it saves. */
function packWords(values: Float64Array, words: Int32Array, width: number, base: number, scale: number): void {
  const origin = +base;
  const factor = +scale;
  let row = 0;
  let bits = 0;
  let code = 0;
  for (let at = 0; at < words.length; at++) {
    let word = bits === 0 ? 0 : code >>> (width - bits);
    for (; bits < 32; bits = (bits + width) | 0, row = (row + 1) | 0) {
      code = ((values[row] - origin) * factor + 0.5) | 0;
      word |= code << bits;
    }
    words[at] = word;
    bits -= 32;
  }
}

function unpackerKey({ width, step }: PackedLayout, out: NumberArray): number {
  return (width * ARRAY_KINDS + arrayKind(out)) * 2 + Number(step !== 1);
}

export function unpack(words: Int32Array, layout: PackedLayout, count: number, out: NumberArray): void {
  const { width, base, step } = layout;
  const key = unpackerKey(layout, out);
  unpackers[key] ??= compileKernel(unpackerSource(width, out instanceof Float64Array, step !== 1));
  unpackers[key](words, packedWords(count, width), out, base, step);
}

const unpackAnyWidth = perArrayKind(
  (words: Int32Array, width: number, count: number, out: NumberArray, base: number, step: number): void => {
    const doubles = out instanceof Float64Array;
    const unused = 32 - width;
    const last = words.length - 1;
    const wholeBase = base | 0;
    const wholeStep = step | 0;
    for (let row = 0, bit = 0; row < count; row++, bit = (bit + width) | 0) {
      const at = bit >> 5;
      // A shift counts only its low five bits, so the next word goes up in two steps: by 32 it must vanish.
      const bits = (words[at] >>> bit) | ((words[at < last ? at + 1 : at] << 1) << ~bit);
      const code = (bits << unused) >>> unused;
      if (doubles) out[row] = base + code * step;
      else out[row] = wholeBase + Math.imul(code, wholeStep);
    }
  },
);

/** A loop for one width saves about 1 ns a value, and takes V8 this many nanoseconds to compile. */
const VALUES_BEFORE_COMPILING = 10_000_000;

const valuesUnpacked = new Float64Array((MAX_WIDTH + 1) * ARRAY_KINDS * 2);

/** As `unpack`, for what is decoded once and then cached: a width gets its own loop only when that has paid off. */
export function unpackRarely(words: Int32Array, layout: PackedLayout, count: number, out: NumberArray): void {
  const key = unpackerKey(layout, out);
  valuesUnpacked[key] += count;
  if (valuesUnpacked[key] > VALUES_BEFORE_COMPILING) unpack(words, layout, count, out);
  else unpackAnyWidth(out)(words, layout.width, count, out, layout.base, layout.step);
}
