import type { MemoryBudget } from '../../../core/memory/memory.js';
import type { Value } from '../../../core/values/values.js';
import { RECURSIVE_ROWS } from './added-rows.js';

/** What a map spends on a key, besides its characters. */
const ENTRY_BYTES = 64;
const FIRST_CAPACITY = 256;
/** A slot has two words, and at most half the slots are taken. */
const SLOT_WORDS_PER_ROW = 4;
/**
 * Tags for values that are not plain doubles. Each is the high word of a NaN, so no number has it. For text or a wide
 * integer, the low word is the value's serial number.
 */
const TAG = { nan: 0x7ff80000, null: 0x7ff80001, spelled: 0x7ff80002 };

const FLOAT = new Float64Array(1);
const FLOAT_WORDS = new Int32Array(FLOAT.buffer);

/**
 * Every row that a recursive UNION has given, in a hash table that grows from step to step. A value takes two words.
 * It counts against the memory limit until it is closed.
 */
export class SeenRows {
  private readonly memory: MemoryBudget;
  private readonly rowWords: number;
  /** Serial numbers for the values that no double holds: texts and wide integers. */
  private readonly serials = new Map<Value, number>();
  private words = new Int32Array(0);
  /** Each holds a row's number plus 1, or 0 if it is free, and then the row's hash. */
  private slots = new Int32Array(0);
  private count = 0;
  private reservedBytes = 0;

  constructor(columns: number, memory: MemoryBudget) {
    this.rowWords = 2 * columns;
    this.memory = memory;
  }

  /** Returns whether the row is new. NULLs equal each other, as do NaNs and the two zeros. */
  add(row: readonly Value[]): boolean {
    if (SLOT_WORDS_PER_ROW * this.count === this.slots.length) this.grow();
    const start = this.count * this.rowWords;
    for (let place = 0; place < row.length; place++) this.write(row[place], start + 2 * place);
    const { slots } = this;
    const hash = this.hashOf(start);
    const mask = slots.length - 2;
    let slot = hash & mask;
    for (; slots[slot] !== 0; slot = (slot + 2) & mask)
      if (slots[slot + 1] === hash && this.areEqual(start, (slots[slot] - 1) * this.rowWords)) return false;
    slots[slot] = ++this.count;
    slots[slot + 1] = hash;
    return true;
  }

  close(): void {
    this.memory.release(this.reservedBytes);
    this.reservedBytes = 0;
  }

  private write(value: Value, at: number): void {
    const { words } = this;
    if (typeof value === 'number' && !Number.isNaN(value)) {
      FLOAT[0] = value + 0;
      words[at] = FLOAT_WORDS[0];
      words[at + 1] = FLOAT_WORDS[1];
    } else if (value === null || typeof value === 'number') {
      words[at] = 0;
      words[at + 1] = value === null ? TAG.null : TAG.nan;
    } else {
      words[at] = this.serialOf(value);
      words[at + 1] = TAG.spelled;
    }
  }

  private serialOf(value: Value): number {
    const { serials } = this;
    const known = serials.get(value);
    if (known !== undefined) return known;
    this.reserve(ENTRY_BYTES + (typeof value === 'string' ? 2 * value.length : 0));
    return serials.set(value, serials.size).size - 1;
  }

  private hashOf(start: number): number {
    const { words } = this;
    let hash = 0;
    for (let at = start; at < start + this.rowWords; at++) {
      hash = Math.imul(hash ^ words[at] ^ (words[at] >>> 16), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  private areEqual(start: number, otherStart: number): boolean {
    const { words } = this;
    for (let word = 0; word < this.rowWords; word++) if (words[start + word] !== words[otherStart + word]) return false;
    return true;
  }

  private grow(): void {
    const { count, rowWords, words, slots: old } = this;
    const capacity = Math.max(2 * count, FIRST_CAPACITY);
    this.reserve((capacity - count) * (rowWords + SLOT_WORDS_PER_ROW) * Int32Array.BYTES_PER_ELEMENT);
    this.words = new Int32Array(capacity * rowWords);
    this.words.set(words);
    const slots = new Int32Array(SLOT_WORDS_PER_ROW * capacity);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let slot = old[from + 1] & mask;
      while (slots[slot] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }

  private reserve(bytes: number): void {
    this.memory.reserve(bytes, RECURSIVE_ROWS);
    this.reservedBytes += bytes;
  }
}
