import { BitloomError } from './errors.js';

const CACHES = 0;
const OPERATORS = 1;

/** Caches stop growing at this share of the limit, so that operators always have room. */
const CACHE_SHARE = 0.5;
/** Eviction keeps full caches a little under their capacity. */
const FULL_SHARE = 0.9;

/** The SQLSTATE of work that does not fit. */
export const OUT_OF_MEMORY = '53200';

/** Told of memory that is about to be taken. Throws if there is no room for it. */
export type Charge = (bytes: number) => void;

/** What a thread needs to join a budget. */
export interface SharedBudget {
  readonly limit: number;
  /** The calling thread and the workers. */
  readonly threads: number;
  readonly used: BigInt64Array;
}

export function createBudget(limit: number, threads: number): SharedBudget {
  return { limit, threads, used: new BigInt64Array(new SharedArrayBuffer(16)) };
}

/** One database's memory limit, counted across all its threads. */
export class MemoryBudget {
  readonly shared: SharedBudget;

  constructor(shared: SharedBudget) {
    this.shared = shared;
  }

  get limit(): number {
    return this.shared.limit;
  }

  get cachedBytes(): number {
    return this.add(CACHES, 0);
  }

  get reservedBytes(): number {
    return this.add(OPERATORS, 0);
  }

  /** Claims working memory, or fails naming `purpose`, such as 'a sort'. */
  reserve(bytes: number, purpose: string): void {
    if (this.add(OPERATORS, bytes) + this.cachedBytes <= this.limit) return;
    this.release(bytes);
    const mebibytes = Math.round(this.limit / 2 ** 20);
    throw new BitloomError(
      'limit',
      `${purpose} does not fit in the memory limit of ${mebibytes} MiB; raise memoryLimit`,
      {
        sqlState: OUT_OF_MEMORY,
      },
    );
  }

  /** Runs `work`, and holds what it charges until it returns. */
  holding<T>(purpose: string, work: (charge: Charge) => T): T {
    let held = 0;
    try {
      return work((bytes) => {
        this.reserve(bytes, purpose);
        held += bytes;
      });
    } finally {
      if (held > 0) this.release(held);
    }
  }

  release(bytes: number): void {
    this.add(OPERATORS, -bytes);
  }

  /** Records that this thread's cache grew, or shrank if `bytes` is negative. */
  adjustCache(bytes: number): void {
    this.add(CACHES, bytes);
  }

  get hasCacheRoom(): boolean {
    return this.cachedBytes < this.cacheCapacity * FULL_SHARE;
  }

  /** A thread can evict only its own entries, so each may keep a small floor however full the others are. */
  shouldEvict(ownBytes: number): boolean {
    const capacity = this.cacheCapacity;
    return this.cachedBytes > capacity && ownBytes > capacity / (4 * this.shared.threads);
  }

  private get cacheCapacity(): number {
    return Math.min(this.limit * CACHE_SHARE, this.limit - this.reservedBytes);
  }

  private add(counter: number, bytes: number): number {
    const whole = Math.trunc(bytes);
    return Number(Atomics.add(this.shared.used, counter, BigInt(whole))) + whole;
  }
}
