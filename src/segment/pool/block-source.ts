import { copyBytes } from '../../core/bytes.js';
import type { MemoryBudget } from '../../core/memory/memory.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { mixBits } from '../../core/vectors/byte-hash.js';
import { SLAB_BYTES } from '../../core/wasm/heap.js';
import { type Machine, machineFor } from '../../core/wasm/machine.js';
import { BLOCK_BYTES } from '../files/sealed-format.js';
import { FOUND, fetch, MAX_RANGE_BYTES, PINNED, publish, RUN, readRuns, SOURCE_KEY, WANTED } from './kernels.js';

/** A key that no other thread or source has, for content that has no name. */
export function uniqueName(): string {
  return `${Math.random()}${Math.random()}`;
}

/**
 * Content that is read through the pool, a run of blocks at a time. Sources of one database that have the same name
 * must have the same content, and then share their blocks among all threads.
 */
export abstract class BlockSource {
  readonly machine: Machine;
  readonly memory: MemoryBudget;
  readonly keyLow: number;
  readonly keyHigh: number;
  private readonly pool: PoolAccess;

  constructor({ memory }: ThreadContext, name: string) {
    this.memory = memory;
    this.machine = machineFor(memory.shared.heap);
    this.pool = this.machine.local(PoolAccess);
    let [low, high] = memory.shared.poolSeed;
    for (let i = 0; i < name.length; i++) {
      low = mixBits(low ^ name.charCodeAt(i));
      high = (Math.imul(high, 0x2c1b_3c6d) + low) ^ (high >>> 15);
    }
    this.keyLow = low;
    this.keyHigh = high;
  }

  /** Makes this the source that kernels read, until another is selected. */
  select(): Machine {
    if (this.pool.source !== this) this.pool.select(this);
    return this.machine;
  }

  /** The address of 1 to `MAX_RANGE_BYTES` bytes of content, which is valid until the thread's next read. */
  locate(offset: number, length: number): number {
    return this.select().use(fetch)(offset, length, length);
  }

  /** Copies content to `target` from `at` on. */
  copy(offset: number, length: number, target: Uint8Array, at = 0): void {
    for (let done = 0; done < length; done += MAX_RANGE_BYTES) {
      const size = Math.min(MAX_RANGE_BYTES, length - done);
      const address = this.locate(offset + done, size);
      copyBytes(this.machine.bytes, address, address + size, target, at + done);
    }
  }

  /** Reads each of `runs`, which holds pairs of a first block and an end block. */
  readRuns(runs: readonly number[], read: (first: number, end: number) => void): void {
    for (let i = 0; i < runs.length; i += 2) read(runs[i], runs[i + 1]);
  }

  /** Puts the content of some blocks at `address`, which has a frame for each. It may not read through the pool. */
  abstract fill(address: number, first: number, blocks: number): void;
}

/** One thread's way into the pool. It fills a slab of its own, so adding blocks takes no lock. */
class PoolAccess {
  source: BlockSource | undefined;
  private readonly machine: Machine;
  /** The slab that is being filled, which is pinned. Slab 0 holds no blocks, so unpinning it does no harm. */
  private slab = 0;
  private filled = SLAB_BYTES;

  constructor(machine: Machine) {
    this.machine = machine;
    machine.words[(machine.base + PINNED.offset) >> 2] = 0;
    machine.provide(readRuns, () => this.readWanted());
  }

  select(source: BlockSource): void {
    const { words, base } = this.machine;
    this.source = source;
    words[(base + SOURCE_KEY.offset) >> 2] = source.keyLow;
    words[((base + SOURCE_KEY.offset) >> 2) + 1] = source.keyHigh;
    words[(base + WANTED.offset) >> 2] = 0;
    words[(base + FOUND.offset + RUN.end) >> 2] = 0;
  }

  close(): void {
    const { heap, words, base } = this.machine;
    heap.unpin(this.slab);
    heap.unpin(words[(base + PINNED.offset) >> 2]);
  }

  private readWanted(): number {
    const { words, base } = this.machine;
    const source = this.source as BlockSource;
    const list = (base + WANTED.offset) >> 2;
    const runs: number[] = [];
    for (let i = 0; i < 2 * words[list]; i++) runs.push(words[list + 2 + i]);
    words[list] = 0;
    source.readRuns(runs, (first, end) => {
      const address = this.takeFrames(end - first, source.memory);
      source.fill(address, first, end - first);
      source.select().use(publish)(address, first, end - first);
    });
    return 0;
  }

  private takeFrames(count: number, memory: MemoryBudget): number {
    const { heap } = this.machine;
    if (this.filled + count * BLOCK_BYTES > SLAB_BYTES) {
      const next = heap.take(memory.mayGrowPool, () => memory.growPool());
      heap.unpin(this.slab);
      this.slab = next;
      this.filled = 0;
    }
    this.filled += count * BLOCK_BYTES;
    return this.slab + this.filled - count * BLOCK_BYTES;
  }
}
