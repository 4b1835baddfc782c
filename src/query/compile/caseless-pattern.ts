import { isAscii } from 'node:buffer';
import { decodeText } from '../../core/bytes.js';
import { FOLDED_INTO_ASCII, foldCase } from '../../core/text/letter-case.js';
import type { BytesVector } from '../../core/vector.js';
import { LikePattern } from './like-pattern.js';
import type { BulkTest } from './per-entry.js';

export interface Pattern extends BulkTest {
  matches(bytes: Uint8Array, start: number, end: number): boolean;
}

const CASED_BEYOND_ASCII = /(?!\p{ASCII})\p{Cased}/u;
const FIRST_LEAD_BYTE = 0xc0;
const MAX_CHARACTER_BYTES = 4;

/** The matcher for LIKE, or for ILIKE. */
export function patternFor(source: string, ignoreCase: boolean): Pattern {
  if (!ignoreCase) return new LikePattern(source, false);
  const folded = foldCase(source);
  const leadBytes = new Uint8Array(256);
  if (CASED_BEYOND_ASCII.test(folded)) leadBytes.fill(1, FIRST_LEAD_BYTE);
  for (const letter of FOLDED_INTO_ASCII) if (folded.includes(foldCase(letter))) leadBytes[Buffer.from(letter)[0]] = 1;
  return leadBytes.includes(1) ? new CaselessPattern(folded, leadBytes) : new LikePattern(folded, true);
}

/**
 * An ILIKE pattern that letters outside ASCII may match in another case. Text is first matched where it lies. It is
 * folded and tried again only if that fails and it may hold such a letter.
 */
class CaselessPattern implements Pattern {
  private readonly inPlace: LikePattern;
  /** Flags the bytes that those letters start with. */
  private readonly leadBytes: Uint8Array;
  /** The case of what lies past this many bytes of a text cannot matter. */
  private readonly reach: number;

  constructor(folded: string, leadBytes: Uint8Array) {
    this.inPlace = new LikePattern(folded, true);
    this.leadBytes = leadBytes;
    const isAnchored = !folded.slice(0, -1).includes('%');
    this.reach = isAnchored ? folded.length * MAX_CHARACTER_BYTES : Number.POSITIVE_INFINITY;
  }

  get bulkCost(): number {
    return this.inPlace.bulkCost;
  }

  matches(bytes: Uint8Array, start: number, end: number): boolean {
    return this.inPlace.matches(bytes, start, end) || this.matchesFolded(bytes, start, end);
  }

  flagEntries(vector: BytesVector, flags: Uint8Array): void {
    const { length, bytes, offsets } = vector;
    this.inPlace.flagEntries(vector, flags);
    if (isAscii(bytes.subarray(offsets[0], offsets[length]))) return;
    for (let i = 0; i < length; i++) flags[i] ||= +this.matchesFolded(bytes, offsets[i], offsets[i + 1]);
  }

  private matchesFolded(bytes: Uint8Array, start: number, end: number): boolean {
    const { leadBytes } = this;
    const last = end - start > this.reach ? start + this.reach : end;
    let at = start;
    while (at < last && leadBytes[bytes[at]] === 0) at++;
    if (at === last) return false;
    const folded = Buffer.from(foldCase(decodeText(bytes, start, end)));
    return this.inPlace.matches(folded, 0, folded.length);
  }
}
