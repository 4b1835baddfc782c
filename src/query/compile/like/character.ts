import { casesOf } from '../../../core/text/letter-case.js';

/** Passes the bytes that have `value` in the bits of `mask`. */
export interface ByteTest {
  readonly value: number;
  readonly mask: number;
}

/** The narrowest test that all of `bytes` pass. */
export function testFor(bytes: readonly number[]): ByteTest {
  const mask = bytes.reduce((same, byte) => same & ~(byte ^ bytes[0]), 0xff);
  return { value: bytes[0] & mask, mask };
}

/** A character of a LIKE pattern, as the UTF-8 that it matches. A letter's cases may differ in length, as ß and ẞ do. */
export class LikeCharacter {
  readonly spellings: readonly Uint8Array[];
  /** A test for each byte of the shortest spellings. */
  readonly tests: readonly ByteTest[];
  /** The first bytes of the longer spellings. */
  readonly longerStarts: readonly number[];
  /** Whether `tests` pass all the spellings and nothing else, as when two cases differ in one bit. */
  readonly isDecidedByTests: boolean;

  constructor(cases: readonly string[]) {
    this.spellings = cases.map((character) => Buffer.from(character));
    const length = Math.min(...this.spellings.map((spelling) => spelling.length));
    const shortest = this.spellings.filter((spelling) => spelling.length === length);
    this.tests = Array.from({ length }, (_, at) => testFor(shortest.map((spelling) => spelling[at])));
    this.longerStarts = this.spellings.filter((spelling) => spelling.length > length).map(([first]) => first);
    let passing = 1;
    for (const { mask } of this.tests) for (let free = mask ^ 0xff; free !== 0; free &= free - 1) passing *= 2;
    this.isDecidedByTests = this.longerStarts.length === 0 && passing === shortest.length;
  }
}

/** Characters are cached across patterns, since a pattern that is a column makes a new one for each row. */
const known = new Map<string | readonly string[], LikeCharacter>();
const MOST_KNOWN = 1 << 14;

export function likeCharacter(character: string, ignoreCase: boolean): LikeCharacter {
  const cases = ignoreCase ? casesOf(character) : undefined;
  let found = known.get(cases ?? character);
  if (!found) {
    if (known.size === MOST_KNOWN) known.clear();
    found = new LikeCharacter(cases ?? [character]);
    known.set(cases ?? character, found);
  }
  return found;
}
