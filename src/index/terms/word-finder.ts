import { dataViewOf, decodeText } from '../../core/bytes.js';
import { MAX_WORD_LENGTH, wordsOf } from '../../core/text/words.js';
import { ByteInterner } from '../../core/vectors/byte-interner.js';
import { TermFinder } from './term-finder.js';

const FIRST_NOT_ASCII = 0x80;

/** For each byte: an ASCII letter or digit in lower case, 0 for other ASCII, and else the byte itself. */
const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte >= FIRST_NOT_ASCII ? byte : (wordsOf(String.fromCharCode(byte))[0]?.charCodeAt(0) ?? 0),
);

/** Longer runs, such as a sentence of Chinese, seldom come twice. */
const MAX_REMEMBERED_BYTES = 48;
const MAX_REMEMBERED_RUNS = 1 << 18;

/** A text's terms are `wordsOf` it. It is cut at ASCII separators, and a run of plain ASCII is a word as it stands. */
export class WordFinder extends TermFinder {
  private readonly word = new Uint8Array(MAX_WORD_LENGTH);
  private readonly wordView = dataViewOf(this.word);
  /** The other runs, and the codes of each one's words. */
  private readonly runs = new ByteInterner();
  private readonly codesOfRuns: number[][] = [];

  find(bytes: Uint8Array, view: DataView, start: number, end: number): void {
    const { word, wordView, terms } = this;
    for (let at = start; at < end; at++) {
      const first = at;
      let allBits = 0;
      for (; at < end; at++) {
        const folded = FOLDED[bytes[at]];
        if (folded === 0) break;
        word[(at - first) & (MAX_WORD_LENGTH - 1)] = folded;
        allBits |= folded;
      }
      if (allBits >= FIRST_NOT_ASCII || at - first > MAX_WORD_LENGTH) this.addRun(bytes, view, first, at);
      else if (at > first) this.add(terms.intern(word, wordView, 0, at - first));
    }
  }

  private addRun(bytes: Uint8Array, view: DataView, start: number, end: number): void {
    const { runs, codesOfRuns } = this;
    const run = runs.find(view, start, end);
    const codes = run >= 0 ? codesOfRuns[run] : wordsOf(decodeText(bytes, start, end)).map((word) => this.codeOf(word));
    if (run < 0 && end - start <= MAX_REMEMBERED_BYTES && runs.size < MAX_REMEMBERED_RUNS)
      codesOfRuns[runs.intern(bytes, view, start, end)] = codes;
    for (let i = 0; i < codes.length; i++) this.add(codes[i]);
  }
}
