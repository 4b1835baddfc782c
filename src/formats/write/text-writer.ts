import { dataViewOf } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import { BACKSLASH, POINT, repeated, SPACE, TAB } from '../ascii.js';
import { isFormula } from './formulas.js';
import type { TextStyle } from './text-style.js';
import { writeAscii } from './value-writers.js';

const APOSTROPHE = 0x27;

/** The first of the three bytes of a byte order mark, and the other two. */
const MARK_START = 0xef;
const MARK_REST = 0xbbbf;

/** Bytes with room after them, so that they can be copied a word at a time. */
export function paddedView(bytes: Uint8Array): DataView {
  const padded = new Uint8Array(bytes.length + 4);
  padded.set(bytes);
  return dataViewOf(padded);
}

/** Fixed text that is written again and again. */
export class FixedText {
  readonly length: number;
  readonly view: DataView;
  private readonly first: number;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    this.length = bytes.length;
    this.view = paddedView(bytes);
    this.first = this.view.getInt32(0, true);
  }

  write(out: DataView, at: number): number {
    const { length } = this;
    out.setInt32(at, this.first, true);
    for (let i = 4; i < length; i += 4) out.setInt32(at + i, this.view.getInt32(i, true), true);
    return at + length;
  }
}

/** Writes text with the quotes and escapes that a style calls for. */
export class TextWriter {
  readonly longestEscape: number;
  /** How many values have been given an apostrophe. */
  formulas = 0;
  private readonly guardsFormulas: boolean;
  private readonly quote: number;
  private readonly quoteAlways: boolean;
  private readonly null: FixedText;
  private readonly special = new Uint8Array(256);
  private readonly escapes: string[] = [];
  /** A style has at most two special characters that are not control characters. */
  private readonly firstSpecial: number;
  private readonly secondSpecial: number;

  constructor(style: TextStyle) {
    this.quote = style.quote === '' ? 0 : style.quote.charCodeAt(0);
    this.guardsFormulas = style.guardsFormulas;
    this.quoteAlways = style.quoteAlways;
    this.null = new FixedText(style.null);
    const codes = Object.keys(style.escapes).map((character) => character.charCodeAt(0));
    for (const code of codes) {
      this.special[code] = 1;
      this.escapes[code] = style.escapes[String.fromCharCode(code)];
    }
    const [first, second = first] = codes.filter((code) => code >= SPACE);
    this.firstSpecial = repeated(first);
    this.secondSpecial = repeated(second);
    this.longestEscape = Math.max(...Object.values(style.escapes).map((written) => written.length));
  }

  /** `text` is a `paddedView`. */
  write(text: DataView, start: number, end: number, out: DataView, from: number): number {
    if (this.guardsFormulas && isFormula(text, start, end)) return this.writeFormula(text, start, end, out, from);
    const { quote, quoteAlways } = this;
    out.setUint8(from, quote);
    const at = from + +quoteAlways;
    if (this.copyPlain(text, start, end, out, at) < end) return this.writeCarefully(text, start, end, out, from);
    const after = at + end - start;
    out.setUint8(after, quote);
    if (quoteAlways) return after + 1;
    if (quote === 0)
      return this.spellsNull(text, start, end) ? this.writeUnlikeNull(text, start, end, out, from) : after;
    return this.wouldBeMisread(text, start, end) ? this.writeCarefully(text, start, end, out, from) : after;
  }

  /** The apostrophe becomes part of the text, since it may itself be the quote or the delimiter. */
  private writeFormula(text: DataView, start: number, end: number, out: DataView, from: number): number {
    const guarded = new Uint8Array(1 + end - start + 4).fill(APOSTROPHE, 0, 1);
    guarded.set(new Uint8Array(text.buffer, text.byteOffset + start, end - start), 1);
    this.formulas++;
    return this.write(dataViewOf(guarded), 0, 1 + end - start, out, from);
  }

  /** PostgreSQL's text format has no quotes, but looks for NULL before it undoes escapes. */
  private writeUnlikeNull(text: DataView, start: number, end: number, out: DataView, from: number): number {
    if (end === start)
      throw new BitloomError('data', 'an empty string would be read as NULL; choose other text for NULL');
    const octal = `\\${text.getUint8(start).toString(8).padStart(3, '0')}`;
    return this.writeCarefully(text, start + 1, end, out, writeAscii(octal, out, from));
  }

  /** Copies words until one has a special or control character (see `findByte`), and returns where that is. */
  private copyPlain(text: DataView, start: number, end: number, out: DataView, to: number): number {
    const { firstSpecial: a, secondSpecial: b } = this;
    for (let at = start; at < end; at += 4) {
      const word = text.getInt32(at, true);
      out.setInt32(to + at - start, word, true);
      const hits = (((word ^ a) - 0x01010101) | ((word ^ b) - 0x01010101) | (word - 0x20202020)) & ~word & 0x80808080;
      if (hits !== 0) return Math.min(at + ((31 - Math.clz32(hits & -hits)) >> 3), end);
    }
    return end;
  }

  /**
   * Whether the text needs quotes because it would otherwise read as NULL or COPY's end mark, or lose spaces or a first
   * U+FEFF.
   */
  private wouldBeMisread(text: DataView, start: number, end: number): boolean {
    if (end === start) return true;
    const first = text.getUint8(start);
    const last = text.getUint8(end - 1);
    if (first === SPACE || first === TAB || last === SPACE || last === TAB) return true;
    if (first === MARK_START && text.getUint16(start + 1) === MARK_REST) return true;
    return this.spellsNull(text, start, end) || (first === BACKSLASH && last === POINT);
  }

  private spellsNull(text: DataView, start: number, end: number): boolean {
    let same = end - start === this.null.length;
    for (let i = 0; same && i < end - start; i++) same = text.getUint8(start + i) === this.null.view.getUint8(i);
    return same;
  }

  private writeCarefully(text: DataView, start: number, end: number, out: DataView, from: number): number {
    const { quote } = this;
    const quotes = +(quote !== 0);
    out.setUint8(from, quote);
    let to = from + quotes;
    for (let at = start; at < end; at++) {
      const stop = this.copyPlain(text, at, end, out, to);
      to += stop - at;
      at = stop;
      if (at < end)
        to = this.special[text.getUint8(at)] ? writeAscii(this.escapes[text.getUint8(at)], out, to) : to + 1;
    }
    out.setUint8(to, quote);
    return to + quotes;
  }
}
