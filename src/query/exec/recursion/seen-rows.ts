import type { MemoryBudget } from '../../../core/memory.js';
import type { Value } from '../../../core/values.js';
import { RECURSIVE_ROWS } from './added-rows.js';

/** What a set spends on a key, besides its characters. */
const ENTRY_BYTES = 64;
const RESERVATION_BYTES = 1 << 16;
/** V8 allows a set 2^24 keys. */
const KEYS_PER_SET = 2 ** 23;

/** Every row that a recursive UNION has given. It counts against the memory limit until it is closed. */
export class SeenRows {
  private readonly memory: MemoryBudget;
  private readonly sets = [new Set<Value>()];
  private usedBytes = 0;
  private reservedBytes = 0;

  constructor(memory: MemoryBudget) {
    this.memory = memory;
  }

  /** Returns whether the row is new. NULLs equal each other, as do NaNs and the two zeros. */
  add(row: readonly Value[]): boolean {
    const key = row.length === 1 ? row[0] : row.map(spelled).join();
    const { sets } = this;
    for (const set of sets) if (set.has(key)) return false;
    this.usedBytes += ENTRY_BYTES + (typeof key === 'string' ? 2 * key.length : 0);
    if (this.usedBytes > this.reservedBytes) {
      const bytes = this.usedBytes - this.reservedBytes + RESERVATION_BYTES;
      this.memory.reserve(bytes, RECURSIVE_ROWS);
      this.reservedBytes += bytes;
    }
    if (sets[0].add(key).size === KEYS_PER_SET) sets.unshift(new Set());
    return true;
  }

  close(): void {
    this.memory.release(this.reservedBytes);
    this.reservedBytes = 0;
  }
}

/** Text is led by its length, so that no comma in it can be taken for the end of a value. */
function spelled(value: Value): string {
  return typeof value === 'string' ? `${value.length}:${value}` : String(value);
}
