import { isContinuation } from '../../core/bytes.js';
import { casesOf } from '../../core/text/letter-case.js';

/** A letter in all its cases, tested against UTF-8 where it lies. The cases may differ in length, as ß and ẞ do. */
export class CaselessLetter {
  readonly spellings: readonly (readonly number[])[];
  readonly fewestBytes: number;
  readonly mostBytes: number;
  /** By a byte, the length of the spellings that start with it, or 0 if none does. */
  readonly lengths = new Uint8Array(256);

  constructor(cases: readonly string[]) {
    this.spellings = cases.map((letter) => [...Buffer.from(letter)]);
    this.fewestBytes = Math.min(...this.spellings.map(({ length }) => length));
    this.mostBytes = Math.max(...this.spellings.map(({ length }) => length));
    for (const spelling of this.spellings) this.lengths[spelling[0]] = spelling.length;
  }

  /** How many bytes the letter takes at `at`, or 0 if it is not there. */
  lengthAt(bytes: Uint8Array, at: number, end: number): number {
    const length = this.lengths[bytes[at]];
    return length <= 1 || (at + length <= end && this.isSpelledAt(bytes, at)) ? length : 0;
  }

  /** How many bytes the letter takes just before `end`, or 0 if it is not there. */
  lengthBefore(bytes: Uint8Array, start: number, end: number): number {
    let at = end - 1;
    while (at > start && isContinuation(bytes[at])) at--;
    return this.lengthAt(bytes, at, end) === end - at ? end - at : 0;
  }

  private isSpelledAt(bytes: Uint8Array, at: number): boolean {
    for (const spelling of this.spellings) {
      let same = 0;
      while (same < spelling.length && bytes[at + same] === spelling[same]) same++;
      if (same === spelling.length) return true;
    }
    return false;
  }
}

const letters = new Map<readonly string[], CaselessLetter>();

/** Undefined if the character has no other case. Patterns share their letters, since each row may bring a pattern. */
export function caselessLetter(character: string): CaselessLetter | undefined {
  const cases = casesOf(character);
  if (cases && !letters.has(cases)) letters.set(cases, new CaselessLetter(cases));
  return cases && letters.get(cases);
}
