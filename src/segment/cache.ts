import type { MemoryBudget } from '../core/memory/memory.js';
import type { ThreadContext } from '../core/threads/tasks.js';

/** What a slot and the objects around a typed array take, whatever its length. */
const ENTRY_OVERHEAD_BYTES = 256;

/** A place for one cached value, kept by whoever knows how to make it: `slot.get() ?? cache.put(slot, ...)`. */
export class Slot<T> {
  value: T | undefined = undefined;
  bytes = 0;
  /** Read since the cache last considered it. */
  used = false;
  /** In the cache's queue. */
  queued = false;

  get(): T | undefined {
    this.used = true;
    return this.value;
  }

  /** Called as a value leaves the cache, which any `put` can cause. Override it to free what the GC cannot see. */
  evicted(_value: T): void {}
}

/** What one thread has derived from files and keeps, from `context.local(Cache)`. It evicts what was not read lately. */
export class Cache {
  private readonly memory: MemoryBudget;
  /** Oldest first, from `head` on. A slot that was used gets a second chance at the back. */
  private queue: Slot<unknown>[] = [];
  private head = 0;
  private bytes = 0;
  /** How many slots hold a value. */
  private filled = 0;

  constructor(context: ThreadContext) {
    this.memory = context.memory;
  }

  /** Stores and returns `value`, which stays at least until the next `put`. */
  put<T>(slot: Slot<T>, value: T, bytes: number): T {
    this.evict(slot);
    const size = Math.ceil(bytes) + ENTRY_OVERHEAD_BYTES;
    this.account(size);
    this.trim();
    this.filled++;
    slot.value = value;
    slot.bytes = size;
    slot.used = false;
    if (!slot.queued) this.enqueue(slot);
    return value;
  }

  evict<T>(slot: Slot<T>): void {
    const { value } = slot;
    if (value === undefined) return;
    slot.value = undefined;
    this.account(-slot.bytes);
    this.filled--;
    slot.evicted(value);
    this.compactIfSparse();
  }

  /** Evicts until the budget is met. Operators that reserve memory shrink the caches' share. */
  trim(): void {
    while (this.memory.shouldEvict(this.bytes)) {
      const victim = this.nextVictim();
      if (!victim) break;
      this.evict(victim);
    }
  }

  /** Lets go of the slots that hold nothing. */
  compact(): void {
    const waiting = this.queue.slice(this.head);
    for (const slot of waiting) slot.queued = slot.value !== undefined;
    this.queue = waiting.filter((slot) => slot.queued);
    this.head = 0;
  }

  close(): void {
    for (const slot of this.queue) this.evict(slot);
    this.compact();
  }

  private enqueue(slot: Slot<unknown>): void {
    this.queue.push(slot);
    slot.queued = true;
  }

  /** Brings a slot that has a value and has not been used to the head of the queue. */
  private nextVictim(): Slot<unknown> | undefined {
    this.compactIfSparse();
    for (; this.head < this.queue.length; this.head++) {
      const slot = this.queue[this.head];
      if (slot.value === undefined) slot.queued = false;
      else if (slot.used) this.enqueue(slot);
      else return slot;
      slot.used = false;
    }
    return undefined;
  }

  /** An empty slot is charged nothing, yet keeps its file's footer alive, so few may stay in the queue. */
  private compactIfSparse(): void {
    if (this.queue.length > 2 * this.filled) this.compact();
  }

  private account(bytes: number): void {
    this.bytes += bytes;
    this.memory.adjustCache(bytes);
  }
}
