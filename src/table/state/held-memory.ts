import type { MemoryBudget } from '../../core/memory/memory.js';

/**
 * At most this share of the memory limit is charged. Under a very low limit, exceeding it is better than leaving
 * queries no room.
 */
const MOST_CHARGED_SHARE = 1 / 4;

/**
 * Accounts for rows that the store must keep in memory, such as tails. They are charged as cache, so real caches shrink
 * to make room.
 */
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
