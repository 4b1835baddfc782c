import { isUtf8 } from 'node:buffer';
import { dataViewOf, decodeText } from '../../core/bytes.js';
import { BACKSLASH, CR, copyToByte, findByte, hasAt, isLineEnd, LF, repeated, SPACE, TAB, ZERO } from '../ascii.js';
import { type Chunk, spareStart } from '../records/chunk.js';
import type { Dialect } from './dialect.js';

/** Matches no byte. */
const NONE = -1;

const CONTROL_ESCAPES = new Map([...'bfnrtv'].map((letter, i) => [letter.charCodeAt(0), '\b\f\n\r\t\v'.charCodeAt(i)]));
const LETTER_X = 0x78;

function codeOf(character: string): number {
  return character === '' ? NONE : character.charCodeAt(0);
}

/** Finds the fields of delimited text, one at a time. After `read`, the public members describe the field. */
export class Tokenizer {
  readonly dialect: Dialect;
  readonly delimiter: number;
  readonly quote: number;
  readonly escape: number;
  /** The field's text, with its quotes and escapes undone. */
  start = 0;
  end = 0;
  quoted = false;
  /** Line ends inside the field. */
  lines = 0;
  /** Why the field is malformed, if it is. */
  fault: string | undefined;
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly length: number;
  /** The dialect's spellings of NULL, with a character for each byte. */
  private readonly nulls: readonly string[];
  private rawStart = 0;
  private rawEnd = 0;
  private spare: number;

  constructor(chunk: Chunk, dialect: Dialect) {
    this.dialect = dialect;
    this.delimiter = codeOf(dialect.delimiter);
    this.quote = codeOf(dialect.quote);
    this.escape = codeOf(dialect.escape || dialect.quote);
    this.bytes = chunk.block;
    this.view = dataViewOf(chunk.block);
    this.length = chunk.length;
    this.nulls = dialect.nulls.map((text) => Buffer.from(text).toString('latin1'));
    this.spare = spareStart(chunk);
    // Every search stops here at the latest, so none needs to watch for the end.
    this.bytes.set([LF, 0], chunk.length);
  }

  get text(): string {
    return decodeText(this.bytes, this.start, this.end);
  }

  get isNull(): boolean {
    if (this.quoted) return false;
    for (const text of this.nulls) {
      if (text.length === this.rawEnd - this.rawStart && hasAt(this.bytes, this.rawStart, text)) return true;
    }
    return false;
  }

  /** Reads the field that starts at `at`, and returns the position of the delimiter or line end after it. */
  read(at: number): number {
    const spaced = this.dialect.spaced && at > 0 && this.bytes[at - 1] === this.delimiter && this.bytes[at] === SPACE;
    const from = spaced ? at + 1 : at;
    this.lines = 0;
    this.fault = undefined;
    const first = this.dialect.strict ? from : this.skipBlanks(from);
    this.quoted = this.bytes[first] === this.quote;
    if (this.quoted) return this.readQuoted(first + 1);
    if (this.dialect.backslashes) return this.readEscaped(from);
    const stop = this.findStop(from);
    let end = stop;
    if (this.dialect.trim) while (end > first && this.isBlank(this.bytes[end - 1])) end--;
    this.start = this.dialect.trim ? first : from;
    this.end = end;
    this.rawStart = this.start;
    this.rawEnd = end;
    return stop;
  }

  /** The position after the line end at `at`. */
  afterLineEnd(at: number): number {
    return this.bytes[at] === CR && this.bytes[at + 1] === LF ? at + 2 : at + 1;
  }

  skipBlanks(from: number): number {
    let at = from;
    while (this.isBlank(this.bytes[at])) at++;
    return at;
  }

  isBlank(byte: number): boolean {
    return (byte === SPACE || byte === TAB) && byte !== this.delimiter;
  }

  private findStop(from: number): number {
    const delimiters = repeated(this.delimiter);
    for (let at = from; ; at++) {
      at = findByte(this.view, at, delimiters, delimiters);
      if (this.bytes[at] === this.delimiter || isLineEnd(this.bytes[at])) return at;
    }
  }

  private readQuoted(from: number): number {
    const { bytes, view, quote, length } = this;
    const quotes = repeated(quote);
    const escapes = repeated(this.escape);
    let at = findByte(view, from, quotes, escapes);
    this.start = from;
    this.end = at;
    if (bytes[at] !== quote || this.isEscape(at)) at = this.unescape(from);
    if (at >= length) {
      this.fault = 'a quote is never closed';
      return length;
    }
    const after = this.skipBlanks(at + 1);
    if (bytes[after] === this.delimiter || isLineEnd(bytes[after])) return after;
    this.fault =
      "text follows a closing quote; pass --quote '' if quotes are ordinary characters in this file, or else --escape";
    return this.findStop(after);
  }

  private isEscape(at: number): boolean {
    const next = this.bytes[at + 1];
    return this.bytes[at] === this.escape && (next === this.quote || next === this.escape);
  }

  /** Copies a quoted field's text without its escapes, and returns the position of the closing quote. */
  private unescape(from: number): number {
    const { bytes, view, quote, length } = this;
    const quotes = repeated(quote);
    const escapes = repeated(this.escape);
    let to = this.spare;
    let at = from;
    for (; ; bytes[to++] = bytes[at++]) {
      const plain = copyToByte(view, at, to, quotes, escapes);
      at += plain;
      to += plain;
      if (at >= length) break;
      if (this.isEscape(at)) at++;
      else if (bytes[at] === quote) break;
      else if (isLineEnd(bytes[at]) && this.afterLineEnd(at) === at + 1) this.lines++;
    }
    this.useSpare(to);
    return at;
  }

  private useSpare(end: number): void {
    this.start = this.spare;
    this.end = end;
    this.spare = end;
  }

  /** A field of PostgreSQL's text format. */
  private readEscaped(from: number): number {
    const { bytes } = this;
    let to = this.spare;
    let at = from;
    let numeric = false;
    while (bytes[at] !== this.delimiter && !isLineEnd(bytes[at])) {
      if (bytes[at] !== BACKSLASH || at + 1 === this.length) {
        bytes[to++] = bytes[at++];
        continue;
      }
      const letter = bytes[at + 1];
      const digits = letter === LETTER_X || (letter - ZERO) >>> 0 < 8 ? this.numericEscape(at + 1) : undefined;
      if (digits) bytes[to++] = letter === LETTER_X ? Number.parseInt(digits.slice(1), 16) : Number.parseInt(digits, 8);
      else bytes[to++] = CONTROL_ESCAPES.get(letter) ?? letter;
      if (letter === LF) this.lines++;
      numeric ||= digits !== undefined;
      at += 1 + (digits?.length ?? 1);
    }
    this.rawStart = from;
    this.rawEnd = at;
    this.useSpare(to);
    if (numeric && !isUtf8(bytes.subarray(this.start, to))) this.fault = 'escapes spell bytes that are not UTF-8';
    return at;
  }

  private numericEscape(at: number): string | undefined {
    return /^(?:[0-7]{1,3}|x[\da-fA-F]{1,2})/.exec(decodeText(this.bytes, at, at + 3))?.[0];
  }
}
