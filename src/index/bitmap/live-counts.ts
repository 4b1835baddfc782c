import { Slot } from '../../segment/cache.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import type { LiveRows } from '../rows/live-rows.js';
import type { RowSet } from '../rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';

/** An index's running counts without the deleted rows, for the version of those that was asked about last. */
export class LiveCounts {
  private readonly index: BitmapIndex;
  private readonly file: SealedFile;
  private readonly slot = new Slot<Int32Array>();
  private version = -1;
  private isCurrent = false;
  /** What counting by bitmaps has cost for this version. */
  private spent = 0;

  constructor(index: BitmapIndex, file: SealedFile) {
    this.index = index;
    this.file = file;
  }

  /** For each position, and for the end, the number of live rows before it. */
  get(live: LiveRows): Int32Array {
    const cached = this.cached(live);
    if (cached) return cached;
    const running = this.index.runningCountsAmong(live.bits());
    this.isCurrent = true;
    this.spent = 0;
    return this.file.keep(this.slot, running, running.byteLength);
  }

  /**
   * The counts take a pass over the whole index, which is wasted if more rows are soon deleted. So they are made only
   * when doing without them has cost as much, and neither choice can be worse than twice the best.
   */
  ifWorthwhile(live: LiveRows, wanted: RowSet): Int32Array | undefined {
    const cached = this.cached(live);
    if (cached) return cached;
    this.spent += wanted.cost(wanted.segmentRows);
    return this.spent >= this.index.fullPassCost() ? this.get(live) : undefined;
  }

  private cached(live: LiveRows): Int32Array | undefined {
    if (this.version !== live.version) {
      this.version = live.version;
      this.isCurrent = false;
      this.spent = 0;
    }
    return this.isCurrent ? this.slot.get() : undefined;
  }
}
