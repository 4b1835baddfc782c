import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countPositions } from '../../../index/bitmap/positions.js';
import type { ValueRows } from '../../../index/bitmap/value-rows.js';
import { Derived } from '../../../segment/derived.js';
import type { DeletedRows } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/read/segment-view.js';

/** An index's running counts without the deleted rows, for one version of those. */
const kept = new WeakMap<BitmapIndex, Derived<DeletedRows | null, (position: number) => number>>();

/** How many of the rows are not deleted. Once `countBySet` has cost as much as a pass over the index, it is spared. */
export function countLive({ index, positions }: ValueRows, view: SegmentView, countBySet: () => number): number {
  const derived = kept.get(index) ?? new Derived();
  kept.set(index, derived);
  const rowsBefore = derived.get(view.deleted);
  if (rowsBefore) return countPositions(positions.map(rowsBefore));
  const start = performance.now();
  const count = countBySet();
  const cost = (performance.now() - start) * 1e6;
  // A first count may wait for the disk, so it pays nothing. Prices vary so that segments fall due in different queries.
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
