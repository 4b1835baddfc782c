import { endLoan } from '../../../core/memory/end-loan.js';
import type { MemoryBudget } from '../../../core/memory/memory.js';
import type { Task, ThreadContext } from '../../../core/threads/tasks.js';
import type { NumberArray } from '../../../core/vectors/vector.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { type Machine, machineFor, paddedSize } from '../../../core/wasm/machine.js';
import { UNIT_BYTES } from '../../../core/wasm/space.js';

/** Arrays under a quarter of a shared block's size lie in one. Larger ones get their own. */
const SHARED_BLOCK_BYTES = { first: UNIT_BYTES, most: 4 << 20 };
/** A new shared block is at most this share of the arena's size so far, so a small query wastes little. */
const SHARED_BLOCK_SHARE = 1 / 8;

interface Block {
  readonly buffer: SharedArrayBuffer;
  readonly start: number;
  readonly bytes: number;
  /** Whether it holds several arrays. */
  readonly isShared: boolean;
}

/** One thread's arenas, by their numbers. */
export class Arenas {
  private readonly memory: MemoryBudget;
  private readonly open = new Map<number, Arena>();

  constructor({ memory }: ThreadContext) {
    this.memory = memory;
  }

  get(id: number): Arena {
    const arena = this.open.get(id) ?? new Arena(this.memory);
    this.open.set(id, arena);
    return arena;
  }

  release(id: number): void {
    this.open.get(id)?.release();
    this.open.delete(id);
  }

  /** Lends `use` memory that is freed when it returns. */
  withTemporary<T>(purpose: string, use: (allocate: Allocate) => T): T {
    const arena = new Arena(this.memory);
    try {
      return use(arena.allocator(purpose));
    } finally {
      arena.release();
    }
  }
}

/** What one query has allocated on one thread. Any thread may use it, until it is released all at once. */
export class Arena {
  private readonly memory: MemoryBudget;
  private readonly machine: Machine;
  private readonly blocks = new Set<Block>();
  private heldBytes = 0;
  private shared: Block | undefined;
  private sharedUsed = 0;

  constructor(memory: MemoryBudget) {
    this.memory = memory;
    this.machine = machineFor(memory.shared.heap);
  }

  /** For arrays in the memory of kernels. `purpose` names the work in the error if there is no room. */
  allocator(purpose: string): Allocate {
    return this.allocatorOf(purpose, false);
  }

  /**
   * For rows that are only read in order. These go to a plain SharedArrayBuffer once the kernels' memory runs short.
   */
  rowAllocator(purpose: string): Allocate {
    return this.allocatorOf(purpose, true);
  }

  /** Frees an array early, if it has a block to itself. It must be just as it was allocated. */
  free({ buffer, byteOffset }: NumberArray): void {
    for (const block of this.blocks) {
      if (block.buffer === buffer && block.start === byteOffset && !block.isShared) this.giveBack(block);
    }
  }

  release(): void {
    for (const block of this.blocks) this.giveBack(block);
    this.shared = undefined;
  }

  private allocatorOf(purpose: string, mayLieOutside: boolean): Allocate {
    return (type, length) => {
      const bytes = paddedSize(length * type.BYTES_PER_ELEMENT);
      const { first, most } = SHARED_BLOCK_BYTES;
      const sharedBytes = Math.min(Math.max(first, this.heldBytes * SHARED_BLOCK_SHARE), most);
      if (4 * bytes > sharedBytes) {
        const block = this.take(bytes, purpose, mayLieOutside, false);
        return new type(block.buffer, block.start, length);
      }
      let { shared } = this;
      const suits = shared && (mayLieOutside || shared.buffer === this.machine.buffer);
      if (!shared || !suits || this.sharedUsed + bytes > shared.bytes) {
        shared = this.shared = this.take(sharedBytes, purpose, mayLieOutside, true);
        this.sharedUsed = 0;
      }
      this.sharedUsed += bytes;
      return new type(shared.buffer, shared.start + this.sharedUsed - bytes, length);
    };
  }

  private take(wanted: number, purpose: string, mayLieOutside: boolean, isShared: boolean): Block {
    const { heap, buffer } = this.machine;
    const { owner } = this.memory.shared;
    const bytes = Math.ceil(wanted / UNIT_BYTES) * UNIT_BYTES;
    this.memory.reserve(bytes, purpose);
    try {
      const start = mayLieOutside ? heap.takeSpareBlock(bytes, owner) : heap.takeBlock(bytes, owner, purpose);
      const block = { buffer: start ? buffer : new SharedArrayBuffer(bytes), start, bytes, isShared };
      this.blocks.add(block);
      this.heldBytes += bytes;
      return block;
    } catch (error) {
      this.memory.release(bytes);
      throw error;
    }
  }

  private giveBack(block: Block): void {
    const { buffer, start, bytes } = block;
    endLoan(buffer, start, start + bytes);
    if (start) this.machine.heap.space.free(start, bytes, this.memory.shared.owner);
    this.blocks.delete(block);
    this.heldBytes -= bytes;
    this.memory.release(bytes);
  }
}

/** V8 starts a full collection once this much more memory is held outside its heap. */
const COLLECTION_TRIGGER_BYTES = 1 << 27;
/** A query that held fewer bytes than this cannot have overflowed into plain SharedArrayBuffers. */
const OUTSIDE_BYTES = 2 ** 30;

export const releaseArena: Task<{ readonly arena: number; readonly reservedBytes: number }, void> = {
  name: 'query.release',
  run({ arena, reservedBytes }, context): void {
    context.local(Arenas).release(arena);
    // A SharedArrayBuffer is freed only when every thread has collected its handle, and V8 does not count its size.
    // Allocating an ordinary buffer, which is counted but takes no real memory while untouched, prompts a collection.
    if (reservedBytes > OUTSIDE_BYTES) new ArrayBuffer(COLLECTION_TRIGGER_BYTES);
  },
};
