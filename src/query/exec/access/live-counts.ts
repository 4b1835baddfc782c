import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countPositions } from '../../../index/bitmap/positions.js';
import type { ValueRows } from '../../../index/bitmap/value-rows.js';
import { Derived } from '../../../segment/derived.js';
import type { DeletedRows } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/read/segment-view.js';

/** For each index, its running row counts with deleted rows left out. They hold for one version of the deleted rows. */
const kept = new WeakMap<BitmapIndex, Derived<DeletedRows | null, (position: number) => number>>();

/**
 * How many of the matching rows are not deleted. At first `countBySet` finds that out. Once its calls have cost as much
 * as one pass over the index, that pass is made, and later counts are read from its running totals.
 */
export function countLive({ index, positions }: ValueRows, view: SegmentView, countBySet: () => number): number {
  const derived = kept.get(index) ?? new Derived();
  kept.set(index, derived);
  const rowsBefore = derived.get(view.deleted);
  if (rowsBefore) return countPositions(positions.map(rowsBefore));
  const start = performance.now();
  const count = countBySet();
  const cost = (performance.now() - start) * 1e6;
  // The first count may have waited for the disk, so its time is added to the price. The price is partly random, so
  // that no single query pays for the passes over all the segments.
  const due = derived.charge(view.deleted, cost, () => ({
    version: view.deleted,
    price: cost + index.fullPassCost() * (0.5 + Math.random()),
  }));
  if (!due) return count;
  derived.reopen(due);
  const live = view.liveRows();
  try {
    const counter = index.rowCounterAmong(live);
    index.file.keep(derived.slotFor(due), counter, 4 * index.end + due.words.byteLength);
  } finally {
    live.release();
  }
  return count;
}
