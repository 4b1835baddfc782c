/** 32 fields of any width fill a whole number of words. */
const GROUP = 32;

export const MAX_WIDTH = 32;

/** Arrays that are packed from must have room for whole groups. */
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
