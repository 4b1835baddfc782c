import { dataViewOf } from '../../core/bytes.js';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  copyToByte,
  findByte,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from '../ascii.js';
import { MAX_VALUE_NESTING } from '../limits.js';
import { type Chunk, chunkOf, spareStart } from '../records/chunk.js';
import { BACKSLASHES, ESCAPES, endOfBare, endOfWord, HEX_DIGITS, isBare, LETTER_U, QUOTES } from './tokens.js';

/** 'null' as a little-endian word. */
const NULL_WORD = 0x6c6c756e;

/** Python writes these bare. */
const NON_FINITE = ['NaN', 'Infinity', '-Infinity'];

/**
 * Thrown for text that is not JSON. It is not an `Error`: most badly cut chunks end in one, and a stack trace is
 * costly.
 */
export class Malformed {
  readonly at: number;
  readonly expected: string;

  constructor(at: number, expected: string) {
    this.at = at;
    this.expected = expected;
  }
}

/** Steps over JSON tokens. Each method takes a position, and returns the one after or throws `Malformed`. */
export class JsonScanner {
  /** The text of the last string read, with its escapes undone. */
  start = 0;
  end = 0;
  /** Line ends passed so far. */
  lines = 0;
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private spare: number;
  /** Where the last escape of half a surrogate pair was. */
  private halfPairAt = -1;

  constructor(chunk: Chunk) {
    this.bytes = chunk.block;
    this.view = dataViewOf(chunk.block);
    this.spare = spareStart(chunk);
    // No token holds a zero, so every search stops here at the latest.
    this.bytes.fill(0, chunk.length, this.spare);
  }

  space(from: number): number {
    return this.bytes[from] > SPACE ? from : this.passSpace(from);
  }

  private passSpace(from: number): number {
    const { bytes } = this;
    let at = from;
    for (let byte = bytes[at]; byte <= SPACE; byte = bytes[++at]) {
      if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) this.lines++;
      else if (byte !== SPACE && byte !== TAB && byte !== CR) break;
    }
    return at;
  }

  /** Passes the byte, and the space on both sides of it. */
  punctuation(from: number, byte: number, expected: string): number {
    const at = this.space(from);
    if (this.bytes[at] !== byte) throw new Malformed(at, expected);
    return this.space(at + 1);
  }

  /** `from` is the opening quote. */
  string(from: number): number {
    const stop = findByte(this.view, from + 1, QUOTES, BACKSLASHES);
    if (this.bytes[stop] !== QUOTE) return this.escapedString(from + 1);
    this.start = from + 1;
    this.end = stop;
    return stop + 1;
  }

  /** As `string`, but the text lasts only until the next is read. So a value may be passed more than once. */
  passString(from: number): number {
    const { spare } = this;
    const next = this.string(from);
    this.spare = spare;
    return next;
  }

  isNull(at: number): boolean {
    return this.view.getInt32(at, true) === NULL_WORD && !isBare(this.bytes[at + 4]);
  }

  /** Whether the string just read, between these positions, holds half a surrogate pair. That has no UTF-8 form. */
  heldHalfPair(from: number, to: number): boolean {
    return this.halfPairAt > from && this.halfPairAt < to;
  }

  key(from: number): number {
    if (this.bytes[from] !== QUOTE) throw new Malformed(from, 'a key in double quotes');
    return this.passString(from);
  }

  /** Checks any value, and keeps nothing of it. */
  value(from: number, depth: number): number {
    const { bytes } = this;
    const first = bytes[from];
    if (first === QUOTE) return this.passString(from);
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return this.bare(from);
    if (depth >= MAX_VALUE_NESTING)
      throw new Malformed(from, `no more than the limit of ${MAX_VALUE_NESTING} levels of nesting`);
    const close = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
    let at = this.space(from + 1);
    for (let count = 0; bytes[at] !== close; count++) {
      if (count > 0) at = this.punctuation(at, COMMA, first === OPEN_BRACE ? '"," or "}"' : '"," or "]"');
      if (first === OPEN_BRACE) at = this.punctuation(this.key(at), COLON, '":"');
      at = this.space(this.value(at, depth + 1));
    }
    return at + 1;
  }

  private bare(from: number): number {
    const { bytes } = this;
    let end = endOfBare(bytes, from);
    if (end === from) end = endOfWord(bytes, from, NON_FINITE);
    if (end > from && !isBare(bytes[end])) return end;
    while (isBare(bytes[end])) end++;
    // A word that the chunk's end cuts short is not at fault.
    throw new Malformed(this.bytes[end] === 0 ? end : from, 'a value');
  }

  private escapedString(from: number): number {
    const { bytes, view } = this;
    let to = this.spare;
    let at = from;
    for (;;) {
      const plain = copyToByte(view, at, to, QUOTES, BACKSLASHES);
      at += plain;
      to += plain;
      const byte = bytes[at];
      if (byte === QUOTE) break;
      if (byte < SPACE && byte !== TAB) throw new Malformed(at, 'a closing quote');
      if (byte !== BACKSLASH) bytes[to++] = bytes[at++];
      else if (bytes[at + 1] === LETTER_U) {
        const point = this.codePoint(at);
        to = writeUtf8(point, bytes, to);
        at += point > 0xffff ? 12 : 6;
      } else {
        const meant = ESCAPES[bytes[at + 1]];
        if (meant === 0) throw new Malformed(at + 1, 'an escape such as \\n');
        bytes[to++] = meant;
        at += 2;
      }
    }
    this.start = this.spare;
    this.end = to;
    this.spare = to;
    return at + 1;
  }

  private codePoint(at: number): number {
    const unit = this.codeUnit(at);
    if ((unit & 0xf800) !== 0xd800) return unit;
    const paired = unit < 0xdc00 && this.bytes[at + 6] === BACKSLASH && this.bytes[at + 7] === LETTER_U;
    const low = paired ? this.codeUnit(at + 6) : 0;
    if ((low & 0xfc00) === 0xdc00) return 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
    this.halfPairAt = at;
    return unit;
  }

  private codeUnit(backslash: number): number {
    let unit = 0;
    for (let at = backslash + 2; at < backslash + 6; at++) {
      const digit = HEX_DIGITS[this.bytes[at]];
      if (digit < 0) throw new Malformed(at, 'four hexadecimal digits');
      unit = unit * 16 + digit;
    }
    return unit;
  }
}

/** False only if more text might finish it. Any fault in it is for the parser to report. */
export function holdsFirstObject(text: Uint8Array): boolean {
  try {
    const start = text.indexOf(OPEN_BRACE);
    // One byte more, for the comma that ends an item of an array.
    return start < 0 || new JsonScanner(chunkOf(text, false)).value(start, 0) < text.length;
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return error.at < text.length;
  }
}

function writeUtf8(point: number, bytes: Uint8Array, from: number): number {
  const trailing = Number(point >= 0x80) + Number(point >= 0x800) + Number(point >= 0x10000);
  bytes[from] = trailing === 0 ? point : (0xff80 >> trailing) | (point >> (6 * trailing));
  for (let i = 1; i <= trailing; i++) bytes[from + i] = 0x80 | ((point >> (6 * (trailing - i))) & 0x3f);
  return from + trailing + 1;
}
