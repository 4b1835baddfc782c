import { BitloomError, OUT_OF_MEMORY } from '../errors.js';
import { createMemory, MEMORY_BYTES, type SharedMemory } from './kernel.js';
import { type Owner, Space, type Span } from './space.js';

export const SLAB_BITS = 20;
export const SLAB_BYTES = 2 ** SLAB_BITS;

/** Slabs lie in the first 2 GiB, which keeps their addresses small integers for V8. */
const SLAB_COUNT = 2 ** 31 / SLAB_BYTES - 1;

/** What a slab's directory may take. It says what the slab holds, and is zeroed when the slab is taken. */
export const DIRECTORY_BYTES = 4096;
export const HASH_TABLE_BYTES = 8 * SLAB_BYTES;

/** The addresses of what all threads share. `Space` keeps its ledger between these. */
export const SHARED = {
  /** i32: how many slabs there are. */
  inUse: 0,
  /** i32: the highest number that a slab has had. */
  lastSlab: 4,
  /** i32: how many slabs are to be freed, but were pinned. */
  surplus: 8,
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
const SLAB_OWNER: Owner = -1;

const SLAB_SPAN: Span = { start: FIRST_SLAB * SLAB_BYTES, end: SLAB_COUNT * SLAB_BYTES };
/** Where ordinary blocks may lie below 2 GiB. The last slabs are left free, since every thread must pin a few. */
const LOW_SPAN: Span = { start: SLAB_SPAN.start, end: 2 ** 31 - 256 * SLAB_BYTES };
const HIGH_SPAN: Span = { start: 2 ** 31, end: MEMORY_BYTES };
/** For data that could also lie in ordinary memory. It leaves the last GiB to data that kernels must address. */
const SPARE_SPAN: Span = { start: HIGH_SPAN.start, end: 3 * 2 ** 30 };

let processMemory: WeakRef<SharedMemory> | undefined;

/**
 * One memory serves all of a process's databases, because each reserves gigabytes of address space. It never shrinks,
 * so it is left to the garbage collector once no database is open.
 */
export function heapMemory(): SharedMemory {
  return processMemory?.deref() ?? adoptMemory(createMemory());
}

/** Makes this the memory that `heapMemory` gives. A worker calls it with its database's. */
export function adoptMemory(memory: SharedMemory): SharedMemory {
  processMemory = new WeakRef(memory);
  return memory;
}

/**
 * The shared memory as slabs, which cache what can be read again, and blocks of any size, which hold work in progress.
 * There is one rule for eviction: of two slabs picked at random, the one that has gone unused for longer. Always taking
 * the oldest would leave nothing for a repeated scan that is a little too large.
 */
export class Heap {
  readonly space: Space;
  private readonly words: Int32Array;

  constructor(memory: SharedMemory) {
    this.space = new Space(memory);
    this.words = new Int32Array(memory.buffer);
  }

  /** The address of a new block, which `space.free` takes back. */
  takeBlock(bytes: number, owner: Owner, purpose: string): number {
    const address = this.space.take(bytes, owner, LOW_SPAN) || this.space.take(bytes, owner, HIGH_SPAN);
    if (address) return address;
    throw new BitloomError('limit', `${purpose} does not fit in the 4 GiB that one process's queries can work in`, {
      sqlState: OUT_OF_MEMORY,
    });
  }

  /** As `takeBlock`, but 0 if the memory is getting full. */
  takeSpareBlock(bytes: number, owner: Owner): number {
    return this.space.take(bytes, owner, LOW_SPAN) || this.space.take(bytes, owner, SPARE_SPAN);
  }

  /**
   * Takes a slab, pins it for the caller, and gives its address. An old slab is evicted unless `mayGrow` is set or all
   * are pinned. Each growth is reported to `onGrowth`, and its caller should later undo it with `shrink`.
   */
  take(mayGrow: boolean, onGrowth: () => void): number {
    const { words } = this;
    for (let grows = mayGrow; ; grows = false) {
      const slab = (grows && this.grow(onGrowth)) || this.victim() || this.grow(onGrowth);
      if (!slab)
        throw new BitloomError('limit', 'too many threads and queries are at work at once', {
          sqlState: OUT_OF_MEMORY,
        });
      if (!this.empty(slab)) continue;
      words[SHARED.usedAt / 4 + slab] = Atomics.add(words, SHARED.clock / 4, 1) + 1;
      Atomics.add(words, pinsOf(slab), 1 - EMPTYING);
      return slab * SLAB_BYTES;
    }
  }

  unpin(address: number): void {
    Atomics.sub(this.words, pinsOf(address >>> SLAB_BITS), 1);
  }

  /** Frees this many slabs. If too few are unpinned, the next call frees the rest. */
  shrink(slabs: number): void {
    const { words } = this;
    let left = slabs + Atomics.exchange(words, SHARED.surplus / 4, 0);
    for (let slab = words[SHARED.lastSlab / 4]; slab >= FIRST_SLAB && left > 0; slab--) {
      if (!this.isUnpinned(slab) || !this.empty(slab)) continue;
      this.space.free(slab * SLAB_BYTES, SLAB_BYTES, SLAB_OWNER);
      Atomics.sub(words, pinsOf(slab), EMPTYING);
      Atomics.sub(words, SHARED.inUse / 4, 1);
      left--;
    }
    Atomics.add(words, SHARED.surplus / 4, left);
  }

  /** Unless another thread has just pinned or freed the slab, forgets its content and leaves it `EMPTYING`. */
  private empty(slab: number): boolean {
    const { words } = this;
    if (Atomics.compareExchange(words, pinsOf(slab), 0, EMPTYING) !== 0) return false;
    if (this.space.ownerAt(slab * SLAB_BYTES) !== SLAB_OWNER) {
      Atomics.sub(words, pinsOf(slab), EMPTYING);
      return false;
    }
    const directory = (SHARED.directories + slab * DIRECTORY_BYTES) / 4;
    words.fill(0, directory, directory + DIRECTORY_BYTES / 4);
    return true;
  }

  /** The new slab, or 0 if there are no more. */
  private grow(onGrowth: () => void): number {
    const { words } = this;
    const slab = this.space.take(SLAB_BYTES, SLAB_OWNER, SLAB_SPAN, SLAB_BYTES) / SLAB_BYTES;
    if (!slab) return 0;
    Atomics.add(words, SHARED.inUse / 4, 1);
    for (let last = 0; last < slab; ) last = Atomics.compareExchange(words, SHARED.lastSlab / 4, last, slab);
    onGrowth();
    return slab;
  }

  /** The slab to evict, or 0 if all are pinned. */
  private victim(): number {
    const { words } = this;
    const [first, second] = [this.anyUnpinned(), this.anyUnpinned()];
    // The clock may wrap around.
    const isFirstOlder = ((words[SHARED.usedAt / 4 + first] - words[SHARED.usedAt / 4 + second]) | 0) < 0;
    return isFirstOlder ? first : second;
  }

  private anyUnpinned(): number {
    const count = this.words[SHARED.lastSlab / 4] + 1 - FIRST_SLAB;
    const start = Math.floor(Math.random() * count);
    for (let turn = 0; turn < count; turn++) {
      const slab = FIRST_SLAB + ((start + turn) % count);
      if (this.isUnpinned(slab)) return slab;
    }
    return 0;
  }

  private isUnpinned(slab: number): boolean {
    return this.words[pinsOf(slab)] === 0 && this.space.ownerAt(slab * SLAB_BYTES) === SLAB_OWNER;
  }
}

function pinsOf(slab: number): number {
  return SHARED.pins / 4 + slab;
}
