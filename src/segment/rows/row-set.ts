import { copyBytes } from '../../core/bytes.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { SLAB_BYTES } from '../../core/wasm/heap.js';
import type { Machine } from '../../core/wasm/machine.js';
import { PAGE_ROWS } from '../segment.js';
import {
  combineSets,
  countRows,
  coverLines,
  fillPages,
  listRows,
  livePages,
  MASKS,
  OPERATION,
  type Operation,
  SET_BYTES,
} from './kernels.js';
import type { PageMask } from './pages.js';

export const EVERY_PAGE: PageMask = 0xffff;

/** The addresses of a thread's sets that are not in use. */
class SpareSets {
  readonly addresses: number[] = [];
  /** Counts those in use too. */
  total = 0;
}

/** Some of one segment's rows, in the memory of kernels. Whoever makes one must release it. */
export class RowSet {
  readonly machine: Machine;
  address: number;
  private readonly spare: number[];

  private constructor(machine: Machine) {
    this.machine = machine;
    this.spare = machine.local(SpareSets).addresses;
    if (this.spare.length === 0) {
      const slab = machine.takeSlab();
      for (let i = Math.floor(SLAB_BYTES / SET_BYTES) - 1; i >= 0; i--) this.spare.push(slab + i * SET_BYTES);
      machine.local(SpareSets).total += this.spare.length;
    }
    this.address = this.spare.pop() as number;
  }

  /** How many sets a thread has made and not released. */
  static inUse(machine: Machine): number {
    const { total, addresses } = machine.local(SpareSets);
    return total - addresses.length;
  }

  static ofPages(machine: Machine, pages: PageMask, segmentRows: number): RowSet {
    const rows = new RowSet(machine);
    machine.use(fillPages)(rows.address, pages, segmentRows);
    return rows;
  }

  /** The pages that may have a row. None if the set is known to be empty. */
  get pages(): PageMask {
    return this.machine.use(livePages)(this.address);
  }

  count(pages = EVERY_PAGE): number {
    return this.machine.use(countRows)(this.address, pages);
  }

  /** A new set of whole lines: those in which this one may have a row, within `pages`. With no pages it is empty. */
  cover(pages = EVERY_PAGE): RowSet {
    const rows = new RowSet(this.machine);
    this.machine.use(coverLines)(rows.address, this.address, pages);
    return rows;
  }

  copy(pages = EVERY_PAGE): RowSet {
    const rows = this.cover(pages);
    rows.combine(OPERATION.and, this);
    return rows;
  }

  clearPage(page: number): void {
    const masks = (this.address + page * MASKS.bytes) >> 2;
    this.machine.words.fill(0, masks, masks + MASKS.bytes / 4);
  }

  combine(operation: Operation, other: RowSet): void {
    this.machine.use(combineSets)(operation, this.address, other.address);
  }

  /** Combines this set with the rows that `change` makes of a `cover(pages)`. */
  combineWith(operation: Operation, pages: PageMask, change: (other: RowSet) => void): void {
    const other = this.cover(pages);
    try {
      change(other);
      if (operation !== OPERATION.and) this.combine(operation, other);
      else {
        // The result is made in the other set, since that takes no work where this one is full.
        other.combine(operation, this);
        const { address } = other;
        other.address = this.address;
        this.address = address;
      }
    } finally {
      other.release();
    }
  }

  /** The `count` rows of some pages, ascending, each less `origin`. */
  list(pages: PageMask, count: number, origin: number, allocate: Allocate): Int32Array {
    const { machine } = this;
    const out = allocate<Int32Array>(Int32Array, count);
    if (out.buffer === machine.buffer) machine.use(listRows)(this.address, pages, origin, out.byteOffset);
    else this.listElsewhere(pages, origin, new Uint8Array(out.buffer, out.byteOffset));
    return out;
  }

  release(): void {
    this.spare.push(this.address);
  }

  private listElsewhere(pages: PageMask, origin: number, out: Uint8Array): void {
    const { machine } = this;
    const { used } = machine.scratch;
    const list = machine.scratch.push(4 * PAGE_ROWS);
    for (let rest = pages, at = 0; rest !== 0; rest &= rest - 1) {
      const bytes = 4 * machine.use(listRows)(this.address, rest & -rest, origin, list);
      copyBytes(machine.bytes, list, list + bytes, out, at);
      at += bytes;
    }
    machine.scratch.used = used;
  }
}
