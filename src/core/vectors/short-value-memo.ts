import { compileKernel } from './array-kernels.js';

/** An entry is a length plus one, a code, and a value's words padded with zeros. */
const ENTRY_WORDS = 8;
const ENTRY_BITS = 11;

export const MAX_MEMO_BYTES = (ENTRY_WORDS - 2) * 4;

/** Values that share an entry keep evicting each other, so the table must stay mostly empty. */
export const MAX_MEMO_VALUES = 1 << (ENTRY_BITS - 3);

const MULTIPLIERS = [0x1b87_3593, 0x27d4_eb2f, 0x1656_67b1, 0x2c1b_3c6d, 0x297a_2d39, 0x3d4d_51cb];

/** `MASKS[length * ENTRY_WORDS + i]` keeps the bytes of word i that belong to a value of that length. */
const MASKS = Int32Array.from({ length: (MAX_MEMO_BYTES + 1) * ENTRY_WORDS }, (_, at) => {
  const bytes = Math.floor(at / ENTRY_WORDS) - (at % ENTRY_WORDS) * 4;
  return 2 ** (8 * Math.max(0, Math.min(4, bytes))) - 1;
});

/** Rows to look up, and where their codes go. */
export interface MemoRows {
  readonly view: DataView;
  readonly offsets: Int32Array;
  readonly nulls: Uint8Array | null;
  readonly codes: Int32Array;
  /** Asked about every row that the memo does not know. */
  codeOf(row: number): number;
}

type Lookup = (rows: MemoRows, start: number, end: number, entries: Int32Array, masks: Int32Array) => void;

const lookups: Lookup[] = [];

function lookupSource(wordCount: number): string {
  const words = (separator: string, term: (word: number) => string): string =>
    Array.from({ length: wordCount }, (_, word) => term(word)).join(separator);
  return `function lookUp${wordCount}(rows, start, end, entries, masks) {
    const { view, offsets, nulls, codes } = rows;
    const lastSafe = view.byteLength - ${wordCount * 4};
    for (let row = start; row < end; row++) {
      const at = offsets[row];
      const length = (offsets[row + 1] - at) | 0;
      if (length > ${wordCount * 4} || at > lastSafe || (nulls !== null && nulls[row] !== 0)) {
        codes[row] = rows.codeOf(row);
        continue;
      }
      const mask = Math.imul(length, ${ENTRY_WORDS});
      ${words('\n', (i) => `const word${i} = view.getInt32((at + ${4 * i}) | 0, true) & masks[mask | ${i}];`)}
      const hash = ${words(' ^ ', (i) => `Math.imul(word${i}, ${MULTIPLIERS[i]})`)};
      const entry = (hash >>> ${32 - ENTRY_BITS}) * ${ENTRY_WORDS};
      if (((entries[entry] ^ (length + 1)) | ${words(' | ', (i) => `(entries[entry + ${i + 2}] ^ word${i})`)}) !== 0) {
        entries[entry + 1] = rows.codeOf(row);
        entries[entry] = length + 1;
        ${words('\n', (i) => `entries[entry + ${i + 2}] = word${i};`)}
      }
      codes[row] = entries[entry + 1];
    }
  }`;
}

/**
 * Remembers the codes of a few short values, such as flags and category names. It reads a fixed number of words
 * for every row and masks off the excess: branching on each value's length would cost three times as much.
 */
export class ShortValueMemo {
  private readonly entries = new Int32Array(ENTRY_WORDS << ENTRY_BITS);

  /** `longest` is at most `MAX_MEMO_BYTES`. Longer values go to `codeOf`. */
  lookUp(rows: MemoRows, start: number, end: number, longest: number): void {
    const wordCount = Math.max(1, Math.ceil(longest / 4));
    lookups[wordCount] ??= compileKernel(lookupSource(wordCount));
    lookups[wordCount](rows, start, end, this.entries, MASKS);
  }
}
