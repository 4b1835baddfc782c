/** The number of bits set in a 32-bit word. */
export function countBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x5555_5555)) | 0;
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

/** 1 if bit `place` is set, else 0. Bits past the end are clear. */
export function bitAt(words: Int32Array, place: number): number {
  return place >>> 5 < words.length ? (words[place >>> 5] >>> place) & 1 : 0;
}

/** Writes `min` plus the place of each set bit, ascending. */
export function listBits<A extends Int32Array | Float64Array>(words: Int32Array, min: number, out: A): A {
  for (let i = 0, at = 0; i < words.length; i++) {
    for (let rest = words[i]; rest !== 0; rest &= rest - 1) out[at++] = min + (i * 32 + 31 - Math.clz32(rest & -rest));
  }
  return out;
}
