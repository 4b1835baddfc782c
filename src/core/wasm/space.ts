import { MEMORY_BYTES, type SharedMemory } from './kernel.js';

/** Blocks are whole numbers of units. */
export const UNIT_BYTES = 2 ** 16;
/** The last is left out, since kernels may read a few bytes past their data. */
const UNITS = MEMORY_BYTES / UNIT_BYTES - 1;

/** Where the ledger lies: a lock, the last owner's number, and for each unit a flag and an owner. */
const LEDGER = { lock: 128, lastOwner: 192, taken: 7 * 2 ** 16, owners: 8 * 2 ** 16 };

/** Identifies who must free a block that its user abandons, such as a closing database. Never 0. */
export type Owner = number;

/** The addresses from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/**
 * The shared memory's address space, from which all threads take blocks. The memory never shrinks, so the lowest
 * free block is always chosen: the pages that have been made real are then about as many as were ever in use at once.
 */
export class Space {
  private readonly words: Int32Array;
  /** A Buffer, for its quick search. */
  private readonly taken: Buffer;
  private readonly owners: Int32Array;

  constructor({ buffer }: SharedMemory) {
    this.words = new Int32Array(buffer, 0, LEDGER.lastOwner / 4 + 1);
    this.taken = Buffer.from(buffer, LEDGER.taken, UNITS);
    this.owners = new Int32Array(buffer, LEDGER.owners, UNITS);
  }

  newOwner(): Owner {
    return Atomics.add(this.words, LEDGER.lastOwner / 4, 1) + 1;
  }

  ownerAt(address: number): Owner {
    return this.owners[Math.floor(address / UNIT_BYTES)];
  }

  /** The address of a new block within the span, which is a multiple of `alignment`. 0 if there is no room. */
  take(bytes: number, owner: Owner, { start, end }: Span, alignment = UNIT_BYTES): number {
    const { taken } = this;
    const units = Math.ceil(bytes / UNIT_BYTES);
    const step = alignment / UNIT_BYTES;
    const limit = Math.min(end / UNIT_BYTES, UNITS);
    this.lock();
    let first = start / UNIT_BYTES;
    for (;;) {
      const free = taken.indexOf(0, first);
      first = free < 0 ? limit : Math.ceil(free / step) * step;
      const next = taken.indexOf(1, first);
      if (first + units > limit || next < 0 || next >= first + units) break;
      first = next;
    }
    const fits = first + units <= limit;
    if (fits) this.mark(first, units, owner);
    this.unlock();
    return fits ? first * UNIT_BYTES : 0;
  }

  /** Does nothing if `freeAll` has freed the block already. */
  free(address: number, bytes: number, owner: Owner): void {
    this.lock();
    if (this.ownerAt(address) === owner) this.mark(address / UNIT_BYTES, Math.ceil(bytes / UNIT_BYTES), 0);
    this.unlock();
  }

  freeAll(owner: Owner): void {
    const { owners } = this;
    this.lock();
    for (let unit = owners.indexOf(owner); unit >= 0; unit = owners.indexOf(owner, unit)) this.mark(unit, 1, 0);
    this.unlock();
  }

  private mark(first: number, units: number, owner: Owner): void {
    this.taken.fill(owner === 0 ? 0 : 1, first, first + units);
    this.owners.fill(owner, first, first + units);
  }

  private lock(): void {
    while (Atomics.exchange(this.words, LEDGER.lock / 4, 1) !== 0) Atomics.wait(this.words, LEDGER.lock / 4, 1, 1);
  }

  private unlock(): void {
    Atomics.store(this.words, LEDGER.lock / 4, 0);
    Atomics.notify(this.words, LEDGER.lock / 4, 1);
  }
}
