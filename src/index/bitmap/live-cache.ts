import { Slot } from '../../segment/cache.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import { Bitset } from '../rows/bitset.js';
import { kernelsFor } from '../rows/kernels.js';
import type { LiveRows } from '../rows/live-rows.js';
import type { BitmapIndex } from './bitmap-index.js';
import type { Positions } from './positions.js';

/** Making a bitmap's live copy costs about as much as this many ANDs with the live rows. */
const USES_PER_COPY = 4;

/** Something derived from one version of the deleted rows. */
class VersionSlot<T> extends Slot<T> {
  /** The share of its making that doing without it has cost so far. */
  paid = 0;
  isCurrent = false;
  private version = -1;

  getFor(live: LiveRows): T | undefined {
    if (this.version !== live.version) {
      this.version = live.version;
      this.isCurrent = false;
      // A head start that differs by slot keeps all of a table's segments from falling due in one query.
      this.paid = Math.random() - 0.5;
    }
    return this.isCurrent ? this.get() : undefined;
  }
}

/**
 * Parts of an index with the deleted rows taken out, so that a count costs no more after deletes than before.
 * The work is wasted if more rows are soon deleted. So each part is made only once doing without it has cost as much,
 * which is never much worse than twice the best choice.
 */
export class LiveCache {
  private readonly index: BitmapIndex;
  private readonly file: SealedFile;
  private readonly counts = new VersionSlot<Int32Array>();
  private readonly bitmaps: (VersionSlot<Bitset> | undefined)[] = [];

  constructor(index: BitmapIndex, file: SealedFile) {
    this.index = index;
    this.file = file;
  }

  /** For each position, and for the end, the number of live rows before it. */
  runningCounts(live: LiveRows): Int32Array {
    const cached = this.counts.getFor(live);
    if (cached) return cached;
    const running = this.index.runningCountsAmong(live.bits());
    return this.keep(this.counts, running, running.byteLength);
  }

  /** The live rows at some positions. `countWithout` finds them by their row ids, and is timed, since it may read. */
  count(live: LiveRows, positions: Positions, countWithout: () => number): number {
    const running = this.counts.getFor(live) ?? (this.counts.paid >= 1 ? this.runningCounts(live) : undefined);
    if (!running) {
      const start = performance.now();
      const count = countWithout();
      this.counts.paid += ((performance.now() - start) * 1e6) / this.index.fullPassCost();
      return count;
    }
    let count = 0;
    for (let i = 0; i < positions.length; i += 2) count += running[positions[i + 1]] - running[positions[i]];
    return count;
  }

  bitmapIfWorthwhile(live: LiveRows, id: number): Bitset | undefined {
    this.bitmaps[id] ??= new VersionSlot();
    const slot = this.bitmaps[id];
    const cached = slot.getFor(live);
    if (cached) return cached;
    slot.paid += 1 / USES_PER_COPY;
    if (slot.paid < 1) return undefined;
    const copy = new Bitset(live.bits().pages, 'cached');
    kernelsFor('(#&#)').sweep(copy.lanes, this.index.bitmap(id).lanes, live.bits().lanes);
    return this.keep(slot, copy, copy.words.byteLength);
  }

  private keep<T>(slot: VersionSlot<T>, value: T, bytes: number): T {
    slot.isCurrent = true;
    slot.paid = 0;
    return this.file.keep(slot, value, bytes);
  }
}
