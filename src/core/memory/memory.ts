import { BitloomError, OUT_OF_MEMORY } from '../errors.js';
import { createSpillSpace, type SpillSpace } from '../system/spill-file.js';
import { Heap, heapMemory, SLAB_BYTES } from '../wasm/heap.js';
import type { SharedMemory } from '../wasm/kernel.js';
import { type Owner, Space } from '../wasm/space.js';

const CACHES = 0;
const OPERATORS = 1;
/** What the database has added to the block pool. */
const POOL = 2;

/** Caches stop growing at this share of the limit, so that operators always have room. */
const CACHE_SHARE = 0.5;
/**
 * The share of the limit that the block pool may take. Other caches, such as decoded dictionaries, get the rest of
 * `CACHE_SHARE`.
 */
const POOL_SHARE = 0.375;

/** Caches never grow into this share of the limit, which is for rows on their way out of operators. */
export const STREAMING_SHARE = 1 / 8;

/** Told of memory that is about to be taken. Throws if there is no room for it. */
export type Charge = (bytes: number) => void;

/** What a thread needs to join a budget. */
export interface SharedBudget {
  readonly limit: number;
  /** The calling thread and the workers. */
  readonly threads: number;
  readonly used: BigInt64Array;
  /** Where kernels work, and the block pool lies. */
  readonly heap: SharedMemory;
  /** Marks the blocks of `heap` that this database's queries take. */
  readonly owner: Owner;
  /** Tells this database's blocks from those of any other, even of a copy. */
  readonly poolSeed: readonly [number, number];
  readonly spill: SpillSpace;
}

export function createBudget(limit: number, threads: number, spill = createSpillSpace('', 0)): SharedBudget {
  const random = (): number => (Math.random() * 2 ** 32) | 0;
  const used = new BigInt64Array(new SharedArrayBuffer(24));
  const heap = heapMemory();
  return { limit, threads, used, heap, owner: new Space(heap).newOwner(), poolSeed: [random(), random()], spill };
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
    // Threads need a few slabs however low the limit is. Those are not held against it.
    return this.add(CACHES, 0) + Math.min(this.add(POOL, 0), this.limit * POOL_SHARE);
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

  get mayGrowPool(): boolean {
    const fitsShare = this.add(POOL, 0) + SLAB_BYTES <= this.limit * POOL_SHARE;
    return fitsShare && this.cachedBytes + SLAB_BYTES <= this.cacheCapacity;
  }

  growPool(): void {
    this.add(POOL, SLAB_BYTES);
  }

  /** Gives up the database's part of the pool, as it closes. */
  releasePool(): void {
    const bytes = Number(Atomics.exchange(this.shared.used, POOL, 0n));
    new Heap(this.shared.heap).shrink(bytes / SLAB_BYTES);
  }

  /** Frees what abandoned queries still hold. Every other thread of the database must have ended. */
  releaseBlocks(): void {
    new Space(this.shared.heap).freeAll(this.shared.owner);
  }

  /** A thread can evict only its own entries, so each may keep a small floor however full the others are. */
  shouldEvict(ownBytes: number): boolean {
    const capacity = this.cacheCapacity;
    return this.cachedBytes > capacity && ownBytes > capacity / (4 * this.shared.threads);
  }

  private get cacheCapacity(): number {
    return Math.min(this.limit * CACHE_SHARE, this.limit * (1 - STREAMING_SHARE) - this.reservedBytes);
  }

  private add(counter: number, bytes: number): number {
    const whole = Math.trunc(bytes);
    return Number(Atomics.add(this.shared.used, counter, BigInt(whole))) + whole;
  }
}
