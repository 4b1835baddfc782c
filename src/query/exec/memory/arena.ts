import { alignUp } from '../../../core/bump-allocator.js';
import { endLoan } from '../../../core/end-loan.js';
import type { MemoryBudget } from '../../../core/memory.js';
import type { Task, ThreadContext } from '../../../core/tasks.js';
import type { ArrayType, NumberArray } from '../../../core/vector.js';
import type { Allocate } from '../../../core/vector-ops.js';

/** Arrays under a quarter of this share a block; larger ones get their own. */
const SHARED_BLOCK_BYTES = 1 << 18;

/** The share of the memory limit that may lie idle in all threads' pools. */
const POOL_SHARE = 1 / 4;

/** Four sizes to each doubling: blocks are often reusable, and waste under a fifth. */
function blockSizeFor(bytes: number): number {
  const step = 2 ** (Math.floor(Math.log2(bytes)) - 2);
  return Math.ceil(bytes / step) * step;
}

/**
 * One thread's shared memory for queries. Blocks are pooled because fresh ones fault on every page, and
 * because the garbage collector, which does not see their size, is in no hurry to free them.
 */
export class Arenas {
  private readonly memory: MemoryBudget;
  private readonly open = new Map<number, Arena>();
  private readonly idle = new Map<number, SharedArrayBuffer[]>();
  private idleBytes = 0;

  constructor({ memory }: ThreadContext) {
    this.memory = memory;
  }

  get poolLimit(): number {
    return (this.memory.limit * POOL_SHARE) / this.memory.shared.threads;
  }

  get(id: number): Arena {
    const arena = this.open.get(id) ?? new Arena(this);
    this.open.set(id, arena);
    return arena;
  }

  release(id: number): void {
    this.open.get(id)?.release();
    this.open.delete(id);
  }

  /** Lends `use` memory that is freed when it returns. */
  withTemporary<T>(purpose: string, use: (allocate: Allocate) => T): T {
    const arena = new Arena(this);
    try {
      return use(arena.allocator(purpose));
    } finally {
      arena.release();
    }
  }

  take(bytes: number, purpose: string): SharedArrayBuffer {
    const size = blockSizeFor(bytes);
    this.memory.reserve(size, purpose);
    const block = this.idle.get(size)?.pop();
    if (block) this.idleBytes -= size;
    try {
      return block ?? new SharedArrayBuffer(size);
    } catch (error) {
      this.memory.release(size);
      throw error;
    }
  }

  giveBack(block: SharedArrayBuffer): void {
    const size = block.byteLength;
    this.memory.release(size);
    endLoan(block);
    if (size > this.poolLimit) return;
    // Sizes go in order of last use, so those of past workloads leave first.
    const blocks = this.idle.get(size) ?? [];
    this.idle.delete(size);
    this.idle.set(size, blocks);
    blocks.push(block);
    this.idleBytes += size;
    for (const stale of this.idle.values()) {
      while (this.idleBytes > this.poolLimit && stale.length > 0) this.idleBytes -= stale.pop()?.byteLength ?? 0;
      if (this.idleBytes <= this.poolLimit) break;
    }
  }
}

/** What one query has allocated on one thread. Any thread may read it, until it is released all at once. */
export class Arena {
  private readonly pool: Arenas;
  private readonly blocks = new Set<SharedArrayBuffer>();
  private shared: SharedArrayBuffer | undefined;
  private sharedUsed = 0;

  constructor(pool: Arenas) {
    this.pool = pool;
  }

  /** `purpose` names the work in the error if the memory limit is reached. */
  allocator(purpose: string): Allocate {
    return <A extends NumberArray>(type: ArrayType<A>, length: number): A => {
      const bytes = alignUp(length * type.BYTES_PER_ELEMENT);
      if (needsOwnBlock(bytes)) return new type(this.addBlock(bytes, purpose), 0, length);
      if (!this.shared || this.sharedUsed + bytes > SHARED_BLOCK_BYTES) {
        this.shared = this.addBlock(SHARED_BLOCK_BYTES, purpose);
        this.sharedUsed = 0;
      }
      this.sharedUsed += bytes;
      return new type(this.shared, this.sharedUsed - bytes, length);
    };
  }

  /** Frees an array early, if that would free anything. It must be just as it was allocated. */
  free(array: NumberArray): void {
    const block = array.buffer as SharedArrayBuffer;
    if (needsOwnBlock(array.byteLength) && this.blocks.delete(block)) this.pool.giveBack(block);
  }

  release(): void {
    for (const block of this.blocks) this.pool.giveBack(block);
    this.blocks.clear();
  }

  private addBlock(bytes: number, purpose: string): SharedArrayBuffer {
    const block = this.pool.take(bytes, purpose);
    this.blocks.add(block);
    return block;
  }
}

function needsOwnBlock(bytes: number): boolean {
  return bytes >= SHARED_BLOCK_BYTES / 4;
}

/** V8 starts a full collection once this much more memory is held outside its heap. */
const COLLECTION_TRIGGER_BYTES = 1 << 27;

export const releaseArena: Task<{ readonly arena: number; readonly reservedBytes: number }, void> = {
  name: 'query.release',
  run({ arena, reservedBytes }, context): void {
    const arenas = context.local(Arenas);
    arenas.release(arena);
    // Blocks that no pool kept live on until every thread has collected its handle to them. An ordinary
    // buffer, which is counted but takes no real memory while untouched, prompts that.
    if (reservedBytes > arenas.poolLimit) new ArrayBuffer(COLLECTION_TRIGGER_BYTES);
  },
};
