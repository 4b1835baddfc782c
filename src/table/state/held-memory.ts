import type { MemoryBudget } from '../../core/memory/memory.js';

/** A limit too low for one segment of a useful size is exceeded, rather than left with no room for any query. */
const MOST_CHARGED_SHARE = 1 / 4;

/** Rows that the store cannot let go of yet. They count against the caches' share of the limit, so caches give way. */
export class HeldMemory {
  private readonly memory: MemoryBudget;
  private charged = 0;

  constructor(memory: MemoryBudget) {
    this.memory = memory;
  }

  set(bytes: number): void {
    const charge = Math.floor(Math.min(bytes, this.memory.limit * MOST_CHARGED_SHARE));
    this.memory.adjustCache(charge - this.charged);
    this.charged = charge;
  }
}
