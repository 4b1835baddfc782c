import { BitloomError, OUT_OF_MEMORY } from '../errors.js';
import { createMemory, MEMORY_PAGES, type SharedMemory } from './kernel.js';

export const SLAB_BITS = 20;
export const SLAB_BYTES = 2 ** SLAB_BITS;

/** The last is left out, since kernels may read a few bytes past their data. */
const SLAB_COUNT = Math.floor((MEMORY_PAGES * 2 ** 16) / SLAB_BYTES) - 1;

/** What a slab's directory may take. It says what the slab holds, and is zeroed when the slab is taken. */
export const DIRECTORY_BYTES = 4096;
export const HASH_TABLE_BYTES = 8 * SLAB_BYTES;

/** The addresses of what all threads share. */
export const SHARED = {
  /** i32: how many slabs are in use, from `FIRST_SLAB` on. */
  inUse: 0,
  /** i32: advances whenever a slab is taken. */
  clock: 64,
  /** An i32 for each slab: how many threads are using it. Negative while it is being emptied. */
  pins: 1 << 14,
  /** An i32 for each slab: the clock when it was last used. */
  usedAt: 2 << 14,
  /** Look-up tables, which the first kernel to need one fills in. */
  lanePatterns: 3 << 14,
  bitPlaces: 4 << 14,
  directories: SLAB_BYTES,
  /** The block pool's. */
  hashTable: 9 * SLAB_BYTES,
} as const;

const FIRST_SLAB = (SHARED.hashTable + HASH_TABLE_BYTES) / SLAB_BYTES;
const EMPTYING = -(2 ** 30);
/** Every thread pins a few slabs that it cannot do without. This leaves enough of those for some hundreds. */
const CROWDED_SLABS = SLAB_COUNT / 4;

let processMemory: WeakRef<SharedMemory> | undefined;

/**
 * One memory serves all of a process's databases, because each reserves gigabytes of address space. It never shrinks,
 * so it is left to the garbage collector once no database is open.
 */
export function heapMemory(): SharedMemory {
  const memory = processMemory?.deref() ?? createMemory();
  processMemory = new WeakRef(memory);
  return memory;
}

/**
 * The shared memory as slabs. There is one rule for eviction: of two slabs picked at random, the one that has gone unused
 * for longer. Always taking the oldest would leave nothing for a repeated scan that is a little too large.
 */
export class Heap {
  private readonly words: Int32Array;

  constructor(memory: SharedMemory) {
    this.words = new Int32Array(memory.buffer);
  }

  /**
   * The address of a slab that is pinned for the caller. One more slab comes into use if `mayGrow`, or if all are
   * pinned. Each such is reported to `onGrowth`, and should be returned to `shrink` one day.
   */
  take(mayGrow: boolean, onGrowth: () => void): number {
    const { words } = this;
    for (let grows = mayGrow; ; ) {
      const slab = (grows && this.grow(onGrowth)) || this.victim() || this.grow(onGrowth);
      if (!slab)
        throw new BitloomError('limit', 'too many threads and queries are at work at once', {
          sqlState: OUT_OF_MEMORY,
        });
      grows = false;
      if (Atomics.compareExchange(words, pinsOf(slab), 0, EMPTYING) !== 0) continue;
      const directory = (SHARED.directories + slab * DIRECTORY_BYTES) / 4;
      words.fill(0, directory, directory + DIRECTORY_BYTES / 4);
      words[SHARED.usedAt / 4 + slab] = Atomics.add(words, SHARED.clock / 4, 1) + 1;
      Atomics.add(words, pinsOf(slab), 1 - EMPTYING);
      return slab * SLAB_BYTES;
    }
  }

  /** Whether so many slabs are pinned that work which can use other memory should. */
  get isCrowded(): boolean {
    let pinned = 0;
    for (let slab = FIRST_SLAB; slab < SLAB_COUNT; slab++) pinned += Number(this.words[pinsOf(slab)] !== 0);
    return pinned >= CROWDED_SLABS;
  }

  unpin(address: number): void {
    Atomics.sub(this.words, pinsOf(address >>> SLAB_BITS), 1);
  }

  shrink(slabs: number): void {
    Atomics.sub(this.words, SHARED.inUse / 4, slabs);
  }

  /** The new slab, or 0 if there are no more. */
  private grow(onGrowth: () => void): number {
    const slab = FIRST_SLAB + Atomics.add(this.words, SHARED.inUse / 4, 1);
    if (slab < SLAB_COUNT) onGrowth();
    else this.shrink(1);
    return slab < SLAB_COUNT ? slab : 0;
  }

  /** 0 if all are pinned. */
  private victim(): number {
    const { words } = this;
    const [first, second] = [this.anyUnpinned(), this.anyUnpinned()];
    // The clock may wrap around.
    const isFirstOlder = ((words[SHARED.usedAt / 4 + first] - words[SHARED.usedAt / 4 + second]) | 0) < 0;
    return isFirstOlder ? first : second;
  }

  private anyUnpinned(): number {
    const count = Math.min(this.words[SHARED.inUse / 4], SLAB_COUNT - FIRST_SLAB);
    const start = Math.floor(Math.random() * count);
    for (let turn = 0; turn < count; turn++) {
      const slab = FIRST_SLAB + ((start + turn) % count);
      if (this.words[pinsOf(slab)] === 0) return slab;
    }
    return 0;
  }
}

function pinsOf(slab: number): number {
  return SHARED.pins / 4 + slab;
}
