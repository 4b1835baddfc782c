import type { CaselessLetter } from './caseless-letter.js';
import { HASH_MULTIPLIER } from './hashing.js';

/** One exact byte, or a letter in any case. */
export type Unit = number | CaselessLetter;

export const MIN_LITERAL_BYTES = 3;
/** A table entry has a bit for each gram, and only a longer literal's last grams get one. */
const MAX_GRAMS = 30;

const TABLE_BITS = 12;
const SHIFT = 32 - TABLE_BITS;
/** Setting these bits makes the cases of most letters hash alike, which keeps the table sparse. */
const ANY_CASE = 0x2020_2020;

function spellingsOf(unit: Unit): readonly (readonly number[])[] {
  return typeof unit === 'number' ? [[unit]] : unit.spellings;
}

/** The length of the literal's shortest spelling. */
export function fewestBytes(literal: readonly Unit[]): number {
  return literal.reduce<number>((sum, unit) => sum + (typeof unit === 'number' ? 1 : unit.fewestBytes), 0);
}

/**
 * Finds a literal in a long run of bytes. An occurrence of n bytes or more holds n - q + 1 grams of q bytes, so
 * testing one gram in every n - q + 1 misses none. The stride is fixed, so no load has to wait for the one before.
 *
 * Occurrences are placed by their ends and compared backwards, since texts that are alike, such as addresses, mostly
 * differ at the end.
 */
export class LiteralSearch {
  private readonly literal: readonly Unit[];
  private readonly fewestBytes: number;
  /** The most bytes that an occurrence can take. */
  readonly mostBytes: number;
  private readonly gram: number;
  private readonly stride: number;
  /** Shifted, so that the bytes of a word past its gram fall out of the product. */
  private readonly multiplier: number;
  /** By a gram's hash, bit n is set if some spelling of the literal ends n bytes after that gram. */
  private readonly distances = new Int32Array(1 << TABLE_BITS);
  /** Flags the bytes that the literal can end with, which rules out most candidates at once. */
  private readonly lastBytes = new Uint8Array(256);

  constructor(literal: readonly Unit[]) {
    const length = fewestBytes(literal);
    this.literal = literal;
    this.fewestBytes = length;
    this.mostBytes = literal.reduce<number>((sum, unit) => sum + (typeof unit === 'number' ? 1 : unit.mostBytes), 0);
    this.gram = length < 5 ? 2 : length < 11 ? 3 : 4;
    this.stride = Math.min(length - this.gram + 1, MAX_GRAMS);
    this.multiplier = HASH_MULTIPLIER << (32 - 8 * this.gram);
    for (const spelling of spellingsOf(literal[literal.length - 1])) this.lastBytes[spelling[spelling.length - 1]] = 1;
    const withinStride = 2 ** this.stride - 1;
    // Bit n is set if the units after this one can take n bytes.
    let following = 1;
    for (let unit = literal.length - 1; unit >= 0 && following !== 0; unit--) {
      let including = 0;
      for (const spelling of spellingsOf(literal[unit])) {
        for (let cut = 0; cut < spelling.length; cut++)
          this.addGrams(unit, spelling.slice(0, spelling.length - cut), (following << cut) & withinStride);
        including |= following << spelling.length;
      }
      following = including & withinStride;
    }
  }

  /** Enters every gram that ends in `tail`, which are the bytes from the start of that unit on. */
  private addGrams(unit: number, tail: readonly number[], distances: number): void {
    if (tail.length >= this.gram) {
      const word = tail.slice(-this.gram).reduce((sum, byte, i) => sum | (byte << (8 * i)), 0);
      this.distances[Math.imul(word | ANY_CASE, this.multiplier) >>> SHIFT] |= distances;
    } else if (unit > 0) {
      for (const before of spellingsOf(this.literal[unit - 1]))
        this.addGrams(unit - 1, [...before, ...tail], distances);
    }
  }

  /** Where the first occurrence from `start` to `end` ends, or -1. `view` is of `bytes`. */
  findEnd(bytes: Uint8Array, view: DataView, start: number, end: number): number {
    const { distances, gram, stride, multiplier } = this;
    let at = start + this.fewestBytes - gram;
    for (const lastQuad = end - 4 - 4 * stride; at <= lastQuad; at += 4 * stride) {
      const first = distances[Math.imul(view.getInt32(at, true) | ANY_CASE, multiplier) >>> SHIFT];
      const second = distances[Math.imul(view.getInt32(at + stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      const third = distances[Math.imul(view.getInt32(at + 2 * stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      const fourth = distances[Math.imul(view.getInt32(at + 3 * stride, true) | ANY_CASE, multiplier) >>> SHIFT];
      if ((first | second | third | fourth) === 0) continue;
      let found = this.firstEnd(bytes, start, at + gram, first);
      if (found < 0) found = this.firstEnd(bytes, start, at + gram + stride, second);
      if (found < 0) found = this.firstEnd(bytes, start, at + gram + 2 * stride, third);
      if (found < 0) found = this.firstEnd(bytes, start, at + gram + 3 * stride, fourth);
      if (found >= 0) return found;
    }
    for (let last = at + gram; last <= end; last++) if (this.endsAt(bytes, start, last)) return last;
    return -1;
  }

  /** Tries each way that a gram could be part of the literal, the earliest first. */
  private firstEnd(bytes: Uint8Array, start: number, gramEnd: number, distances: number): number {
    for (let rest = distances; rest !== 0; rest &= rest - 1) {
      const end = (gramEnd + 31 - Math.clz32(rest ^ (rest - 1))) | 0;
      if (this.lastBytes[bytes[end - 1]] !== 0 && this.endsAt(bytes, start, end)) return end;
    }
    return -1;
  }

  /** Whether the bytes from `start` to `end` end with the literal. */
  private endsAt(bytes: Uint8Array, start: number, end: number): boolean {
    const { literal } = this;
    let at = end;
    for (let i = literal.length - 1; i >= 0; i--) {
      if (at <= start) return false;
      const unit = literal[i];
      if (typeof unit === 'number') {
        if (bytes[--at] !== unit) return false;
      } else {
        const length = unit.lengthBefore(bytes, start, at);
        if (length === 0) return false;
        at -= length;
      }
    }
    return true;
  }
}
