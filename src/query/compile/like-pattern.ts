import { dataViewOf, isContinuation } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { BytesVector } from '../../core/vector.js';
import { CHARACTER_COST, spend } from '../../core/work-meter.js';
import { caselessLetter } from './caseless-letter.js';
import { fewestBytes, LiteralSearch, MIN_LITERAL_BYTES, type Unit } from './literal-search.js';
import type { BulkTest } from './per-entry.js';

const ANY_CHARACTER = -1;
const ANY_RUN = -2;
const END = -3;

/** A unit to match, ANY_CHARACTER, ANY_RUN or END. */
type Token = Unit;

/** Nanoseconds to compare one byte. */
const BYTE_COST = 3;

/** A LIKE or ILIKE pattern matched against UTF-8. The time is at worst the product of the two lengths, and is metered. */
export class LikePattern implements BulkTest {
  private readonly tokens: readonly Token[];
  /** The longest run with no wildcard, which every match must contain. */
  private readonly literal: readonly Unit[];
  /** Whether `flagEntries` beats matching every entry. A pattern with no leading % fails at once anyway. */
  private readonly canSkip: boolean;
  private search: LiteralSearch | undefined;

  constructor(source: string, ignoreCase: boolean) {
    spend(source.length * CHARACTER_COST);
    this.tokens = tokenize(source, ignoreCase);
    this.literal = longestLiteral(this.tokens);
    this.canSkip = this.tokens[0] === ANY_RUN && fewestBytes(this.literal) >= MIN_LITERAL_BYTES;
  }

  get bulkCost(): number {
    return this.canSkip ? 1 / 5 : 1;
  }

  matches(bytes: Uint8Array, start: number, end: number): boolean {
    const { tokens } = this;
    let token = 0;
    let at = start;
    // On a mismatch only the latest % needs to take more: an earlier one could gain nothing by it.
    let retryToken = -1;
    let retryAt = start;
    while (at < end) {
      const expected = tokens[token++];
      if (typeof expected !== 'number') {
        const length = expected.lengthAt(bytes, at, end);
        at += length;
        if (length > 0) continue;
      } else if (expected === bytes[at]) {
        at++;
        continue;
      } else if (expected === ANY_CHARACTER) {
        do at++;
        while (at < end && isContinuation(bytes[at]));
        continue;
      }
      if (typeof expected === 'number' && expected === ANY_RUN) {
        if (token === tokens.length - 1) return true;
        retryToken = token;
        retryAt = at;
      } else if (retryToken < 0) return false;
      else retryAt++;
      const tried = retryAt;
      // Normalising puts a unit after every %, and no character starts in the middle of another.
      retryAt = skipTo(tokens[retryToken], bytes, retryAt, end);
      spend((at - tried + (retryAt - tried) + 2) * BYTE_COST);
      at = retryAt;
      token = retryToken;
    }
    const left = tokens.length - 1 - token;
    return left === 0 || (left === 1 && tokens[token] === ANY_RUN);
  }

  flagEntries(vector: BytesVector, flags: Uint8Array): void {
    const { length, bytes, offsets } = vector;
    if (!this.canSkip) {
      for (let i = 0; i < length; i++) flags[i] = +this.matches(bytes, offsets[i], offsets[i + 1]);
      return;
    }
    flags.fill(0, 0, length);
    this.search ??= new LiteralSearch(this.literal);
    const { search } = this;
    const view = dataViewOf(bytes);
    const end = offsets[length];
    const isWholePattern = this.tokens.length === this.literal.length + 3 && this.tokens.at(-2) === ANY_RUN;
    let row = 0;
    for (let found = search.findEnd(bytes, view, offsets[0], end); found >= 0; ) {
      while (offsets[row + 1] < found) row++;
      const rowEnd = offsets[row + 1];
      const isWithinRow = found - search.mostBytes >= offsets[row];
      flags[row] = +((isWholePattern && isWithinRow) || this.matches(bytes, offsets[row], rowEnd));
      found = search.findEnd(bytes, view, rowEnd, end);
    }
  }
}

/** The first offset from `start` on whose byte the unit can start with, or `end`. */
function skipTo(unit: Unit, bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  if (typeof unit === 'number') while (at < end && bytes[at] !== unit) at++;
  else for (const { lengths } = unit; at < end && lengths[bytes[at]] === 0; ) at++;
  return at;
}

function tokenize(pattern: string, ignoreCase: boolean): Token[] {
  const bytes = Buffer.from(pattern);
  const tokens: Token[] = [];
  let at = 0;
  let isEscaped = false;
  for (const character of pattern) {
    const start = at;
    do at++;
    while (at < bytes.length && isContinuation(bytes[at]));
    const afterRun = tokens.at(-1) === ANY_RUN;
    if (isEscaped || (character !== '%' && character !== '_' && character !== '\\')) {
      const letter = ignoreCase && caselessLetter(character);
      if (letter) tokens.push(letter);
      else for (let i = start; i < at; i++) tokens.push(bytes[i]);
      isEscaped = false;
    } else if (character === '\\') isEscaped = true;
    else if (character === '_') tokens.splice(afterRun ? -1 : tokens.length, 0, ANY_CHARACTER);
    else if (!afterRun) tokens.push(ANY_RUN);
  }
  if (isEscaped)
    throw new BitloomError('data', 'a LIKE pattern must not end with its escape character', { sqlState: '22025' });
  tokens.push(END);
  return tokens;
}

function longestLiteral(tokens: readonly Token[]): Unit[] {
  let longest: Unit[] = [];
  for (let start = 0, end = 0; end < tokens.length; end++) {
    const token = tokens[end];
    if (typeof token !== 'number' || token >= 0) continue;
    if (end - start > longest.length) longest = tokens.slice(start, end);
    start = end + 1;
  }
  return longest;
}
