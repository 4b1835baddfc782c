import { HASH_MULTIPLIER } from './hashing.js';

export const MIN_LITERAL_BYTES = 3;
/** A table entry has a bit for each gram, and only a longer literal's first grams get one. */
const MAX_GRAMS = 31;

const TABLE_BITS = 12;
const SHIFT = 32 - TABLE_BITS;
/** Setting these bits makes the cases of a letter hash alike. */
const ANY_CASE = 0x2020_2020;

/**
 * Finds a literal in a long run of bytes. An occurrence of n bytes holds n - q + 1 grams of q bytes, so
 * testing one gram in every n - q + 1 misses none. The stride is fixed, so no load has to wait for the one before.
 */
export class LiteralSearch {
  private readonly literal: Int16Array;
  private readonly fold: Uint8Array;
  private readonly stride: number;
  /** Shifted, so that the bytes of a word past its gram fall out of the product. */
  private readonly multiplier: number;
  /** By a gram's hash, a bit for each offset at which the literal has it. */
  private readonly offsets = new Int32Array(1 << TABLE_BITS);

  /** `literal` has been through `fold`, as the bytes searched will be. */
  constructor(literal: Int16Array, fold: Uint8Array) {
    const gram = literal.length < 5 ? 2 : literal.length < 11 ? 3 : 4;
    this.literal = literal;
    this.fold = fold;
    this.stride = Math.min(literal.length - gram + 1, MAX_GRAMS);
    this.multiplier = HASH_MULTIPLIER << (32 - 8 * gram);
    for (let offset = 0; offset < this.stride; offset++) {
      const word = literal.subarray(offset, offset + gram).reduce((sum, byte, i) => sum | (byte << (8 * i)), 0);
      this.offsets[Math.imul(word | ANY_CASE, this.multiplier) >>> SHIFT] |= 1 << offset;
    }
  }

  /** Where the literal first occurs from `start` to `end`, or -1. */
  find(view: DataView, start: number, end: number): number {
    const { offsets, stride, multiplier } = this;
    let at = start + stride - 1;
    for (const lastQuad = end - 4 - 3 * stride; at <= lastQuad; at += 4 * stride) {
      const first = offsets[Math.imul(view.getInt32(at, true) | ANY_CASE, multiplier) >>> SHIFT];
      const second = offsets[Math.imul(view.getInt32(at + stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      const third = offsets[Math.imul(view.getInt32(at + 2 * stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      const fourth = offsets[Math.imul(view.getInt32(at + 3 * stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      if ((first | second | third | fourth) === 0) continue;
      let found = this.firstAround(view, at, first, end);
      if (found < 0) found = this.firstAround(view, at + stride, second, end);
      if (found < 0) found = this.firstAround(view, at + 2 * stride, third, end);
      if (found < 0) found = this.firstAround(view, at + 3 * stride, fourth, end);
      if (found >= 0) return found;
    }
    for (let from = at - stride + 1; from < end; from++) if (this.occursAt(view, from, end)) return from;
    return -1;
  }

  /** Tries each way that the gram at `at` could be part of the literal, the earliest first. */
  private firstAround(view: DataView, at: number, candidates: number, end: number): number {
    for (let rest = candidates; rest !== 0; ) {
      const offset = 31 - Math.clz32(rest);
      if (this.occursAt(view, at - offset, end)) return at - offset;
      rest ^= 1 << offset;
    }
    return -1;
  }

  private occursAt(view: DataView, from: number, end: number): boolean {
    const { literal, fold } = this;
    if (from + literal.length > end) return false;
    // Backwards, since texts that are alike, such as addresses, mostly differ at the end.
    for (let i = literal.length - 1; i >= 0; i--) if (fold[view.getUint8(from + i)] !== literal[i]) return false;
    return true;
  }
}
