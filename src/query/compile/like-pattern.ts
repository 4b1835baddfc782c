import { dataViewOf, isContinuation } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { BytesVector } from '../../core/vector.js';
import { CHARACTER_COST, spend } from '../../core/work-meter.js';
import { LiteralSearch, MIN_LITERAL_BYTES } from './literal-search.js';
import type { BulkTest } from './per-entry.js';

const ANY_CHARACTER = -1;
const ANY_RUN = -2;

/** Nanoseconds to compare one byte. */
const BYTE_COST = 3;

const SAME_CASE = Uint8Array.from({ length: 256 }, (_, byte) => byte);
/** Of ASCII letters only. `CaselessPattern` sees to the others. */
const LOWER_CASE = SAME_CASE.map((byte) => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte));

/** A LIKE pattern matched against UTF-8. The time is at worst the product of the two lengths, and is metered. */
export class LikePattern implements BulkTest {
  /** Bytes, ANY_CHARACTER and ANY_RUN. */
  private readonly tokens: Int16Array;
  private readonly fold: Uint8Array;
  /** The longest run of plain bytes, which every match must contain. */
  private readonly literal: Int16Array;
  private search: LiteralSearch | undefined;

  constructor(source: string, ignoreCase: boolean) {
    this.fold = ignoreCase ? LOWER_CASE : SAME_CASE;
    spend(source.length * CHARACTER_COST);
    this.tokens = tokenize(source, this.fold);
    this.literal = longestLiteral(this.tokens);
  }

  get bulkCost(): number {
    return this.canSkip ? 1 / 5 : 1;
  }

  /** Whether `flagEntries` beats matching every entry. A pattern with no leading % fails at once anyway. */
  private get canSkip(): boolean {
    return (
      this.literal.length >= MIN_LITERAL_BYTES && this.tokens[0] === ANY_RUN && this.tokens.length > this.literal.length
    );
  }

  matches(bytes: Uint8Array, start: number, end: number): boolean {
    const { tokens, fold } = this;
    let token = 0;
    let at = start;
    // On a mismatch only the latest % needs to take more: an earlier one could gain nothing by it.
    let retryToken = -1;
    let retryAt = start;
    while (at < end) {
      const expected = token < tokens.length ? tokens[token] : 256;
      if (expected === fold[bytes[at]]) at++;
      else if (expected === ANY_CHARACTER) {
        do at++;
        while (at < end && isContinuation(bytes[at]));
      } else {
        if (expected === ANY_RUN) {
          retryToken = token + 1;
          retryAt = at;
          if (retryToken === tokens.length) return true;
        } else if (retryToken < 0) return false;
        else retryAt++;
        const tried = retryAt;
        // Normalising puts a plain byte after every %, and no character starts in the middle of another.
        const next = tokens[retryToken];
        while (retryAt < end && fold[bytes[retryAt]] !== next) retryAt++;
        spend((at - tried + (retryAt - tried) + 2) * BYTE_COST);
        at = retryAt;
        token = retryToken;
        continue;
      }
      token++;
    }
    return token === tokens.length || (token === tokens.length - 1 && tokens[token] === ANY_RUN);
  }

  flagEntries(vector: BytesVector, flags: Uint8Array): void {
    const { length, bytes, offsets } = vector;
    if (!this.canSkip) {
      for (let i = 0; i < length; i++) flags[i] = +this.matches(bytes, offsets[i], offsets[i + 1]);
      return;
    }
    flags.fill(0, 0, length);
    this.search ??= new LiteralSearch(this.literal, this.fold);
    const { search } = this;
    const view = dataViewOf(bytes);
    const end = offsets[length];
    const isWholePattern = this.tokens.length === this.literal.length + 2 && this.tokens.at(-1) === ANY_RUN;
    let row = 0;
    for (let found = search.find(view, offsets[0], end); found >= 0; ) {
      while (offsets[row + 1] <= found) row++;
      const rowEnd = offsets[row + 1];
      flags[row] = +(
        (isWholePattern && found + this.literal.length <= rowEnd) ||
        this.matches(bytes, offsets[row], rowEnd)
      );
      found = search.find(view, rowEnd, end);
    }
  }
}

function tokenize(pattern: string, fold: Uint8Array): Int16Array {
  const bytes = Buffer.from(pattern);
  const tokens: number[] = [];
  for (let i = 0; i < bytes.length; i++) {
    const character = String.fromCharCode(bytes[i]);
    const afterRun = tokens.at(-1) === ANY_RUN;
    if (character === '%') {
      if (!afterRun) tokens.push(ANY_RUN);
    } else if (character === '_') tokens.splice(afterRun ? -1 : tokens.length, 0, ANY_CHARACTER);
    else if (character !== '\\' || ++i < bytes.length) tokens.push(fold[bytes[i]]);
    else throw new BitloomError('data', 'a LIKE pattern must not end with its escape character', { sqlState: '22025' });
  }
  return Int16Array.from(tokens);
}

function longestLiteral(tokens: Int16Array): Int16Array {
  let longest = tokens.subarray(0, 0);
  for (let start = 0, end = 0; end <= tokens.length; end++) {
    if (end < tokens.length && tokens[end] >= 0) continue;
    if (end - start > longest.length) longest = tokens.subarray(start, end);
    start = end + 1;
  }
  return longest;
}
