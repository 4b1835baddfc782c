// A LIKE pattern as data for the kernel that matches it: a header, then steps, each of which starts with its kind.

import { BitloomError } from '../../../core/errors.js';
import { type ByteTest, type LikeCharacter, likeCharacter, testFor } from './character.js';
import { encodeSieve, SIEVE_BYTES, SIEVE_CHARACTERS } from './sieve.js';

/** If `hasSieve` is 1, the sieve passes some place in every text that matches. */
export const PROGRAM_HEADER = { hasSieve: 0, sieve: 1, steps: 1 + SIEVE_BYTES };

/**
 * A step whose kind is at most this number tests that many bytes. The bytes' values follow the kind, and then their
 * masks.
 */
export const MOST_TESTS = 16;

export const STEP = {
  /**
   * A letter whose cases need separate tests. The size of the whole step follows, then a step of tests for each
   * spelling.
   */
  letter: 17,
  anyCharacter: 18,
  /** A %. A sieve follows, which finds the places where the next step's literal may start. */
  anyRun: 19,
  /**
   * The last % of a pattern that does not end with it. An i32 follows: the number of characters that the later steps
   * match.
   */
  lastRun: 20,
  /** The last step, if the pattern ends with %. */
  anyRest: 21,
  end: 22,
};

export function encodePattern(source: string, ignoreCase: boolean): Uint8Array {
  const program = new ProgramWriter();
  let isEscaped = false;
  for (const character of source) {
    if (isEscaped || (character !== '%' && character !== '_' && character !== '\\')) {
      program.addCharacter(likeCharacter(character, ignoreCase));
      isEscaped = false;
    } else if (character === '\\') isEscaped = true;
    else program.addWildcard(character);
  }
  if (isEscaped)
    throw new BitloomError('data', 'a LIKE pattern must not end with its escape character', { sqlState: '22025' });
  return program.finish();
}

class ProgramWriter {
  private bytes = Buffer.allocUnsafe(96);
  private size = PROGRAM_HEADER.steps;
  /** A % waits for the next literal, so that %% becomes % and %_ becomes _%. */
  private isRunPending = false;
  /** Where the operands of the latest % start, or 0 if there is none. */
  private runAt = 0;
  private charactersSinceRun = 0;
  /** The byte tests that are not yet written as a step. */
  private tests: ByteTest[] = [];
  /** The first characters since the last wildcard. */
  private literal: LikeCharacter[] = [];
  /** Where the sieve of the % before `literal` goes, or 0 if there is none. */
  private sieveAt = 0;
  private bestScore = 0;

  addCharacter(character: LikeCharacter): void {
    if (this.isRunPending) {
      this.sieveAt = this.addStep(STEP.anyRun, SIEVE_BYTES);
      this.isRunPending = false;
      this.runAt = this.sieveAt;
      this.charactersSinceRun = 0;
    }
    this.charactersSinceRun++;
    if (this.literal.length < SIEVE_CHARACTERS) this.literal.push(character);
    if (!character.isDecidedByTests) this.addLetter(character);
    else {
      if (this.tests.length + character.tests.length > MOST_TESTS) this.endTests();
      for (const test of character.tests) this.tests.push(test);
    }
  }

  addWildcard(wildcard: '%' | '_'): void {
    this.endLiteral();
    if (wildcard === '%') this.isRunPending = true;
    else {
      this.addStep(STEP.anyCharacter, 0);
      this.charactersSinceRun++;
    }
  }

  finish(): Uint8Array {
    this.endLiteral();
    if (this.runAt && !this.isRunPending) {
      this.bytes[this.runAt - 1] = STEP.lastRun;
      this.bytes.writeInt32LE(this.charactersSinceRun, this.runAt);
    }
    this.addStep(this.isRunPending ? STEP.anyRest : STEP.end, 0);
    this.bytes[PROGRAM_HEADER.hasSieve] = +(this.bestScore > 0);
    return this.bytes.subarray(0, this.size);
  }

  private addLetter({ spellings }: LikeCharacter): void {
    this.endTests();
    const sizeAt = this.addStep(STEP.letter, 1);
    for (const spelling of spellings) {
      for (const byte of spelling) this.tests.push(testFor([byte]));
      this.endTests();
    }
    this.bytes[sizeAt] = this.size - sizeAt + 1;
  }

  private endTests(): void {
    const { tests } = this;
    if (tests.length === 0) return;
    const at = this.addStep(tests.length, 2 * tests.length);
    for (let i = 0; i < tests.length; i++) {
      this.bytes[at + i] = tests[i].value;
      this.bytes[at + tests.length + i] = tests[i].mask;
    }
    this.tests = [];
  }

  private endLiteral(): void {
    const { literal } = this;
    if (literal.length === 0) return;
    this.endTests();
    if (this.sieveAt) {
      // A longer spelling is found where it lies, which is the literal's start only if it is the first character.
      const varying = literal.findIndex((character) => character.longerStarts.length > 0);
      encodeSieve(varying < 0 ? literal : literal.slice(0, varying || 1), this.bytes, this.sieveAt);
    }
    // What precedes the first % is quicker to test in its place than to search for.
    if (this.runAt) this.offerSieve(literal);
    this.literal = [];
    this.sieveAt = 0;
  }

  /**
   * Puts a literal's sieve in the header, if it is the most selective so far. It is first encoded past the last step,
   * to score it.
   */
  private offerSieve(literal: readonly LikeCharacter[]): void {
    const { bytes, size } = this;
    const score = encodeSieve(literal, bytes, size);
    if (score <= this.bestScore) return;
    this.bestScore = score;
    for (let i = 0; i < SIEVE_BYTES; i++) bytes[PROGRAM_HEADER.sieve + i] = bytes[size + i];
  }

  /** Returns where the step's operands go. */
  private addStep(kind: number, operandBytes: number): number {
    const at = this.size;
    this.size += 1 + operandBytes;
    if (this.size + SIEVE_BYTES > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * this.size);
    this.bytes[at] = kind;
    return at + 1;
  }
}
