// A frame as a multiset of values, for the aggregates that need them distinct or in order. A row is added as it enters
// the frame and removed as it leaves, each at a cost of at most the logarithm of the number of values.

import { requireRoom, spend } from '../../../core/threads/work-meter.js';
import type { Frames } from './frames.js';
import type { Ranks } from './ranks.js';
import type { WindowInput } from './window-input.js';

/** Nanoseconds to add a row and remove it again. */
const SLIDE_COST = 100;

/** A node's slot on the heap. */
const NODE_BYTES = 8;

/**
 * Slides the frame over the rows, keeping in `counts` how often each rank occurs in it, NULL arguments aside. `changed`
 * is called after a count changes, or under DISTINCT only when it becomes or leaves zero. `emit` is called for each
 * row.
 */
export function slideFrames(
  { rows, args: [{ nulls }], options: { distinct }, temporary }: WindowInput,
  { starts, ends }: Frames,
  { rankOf, rowOf }: Ranks,
  changed: (rank: number, step: 1 | -1, count: number) => void,
  emit: (row: number) => void,
): void {
  const counts = temporary(Int32Array, rowOf.length).fill(0);
  const change = (at: number, step: 1 | -1): void => {
    const row = rows[at];
    if (nulls?.[row]) return;
    const rank = rankOf[row];
    counts[rank] += step;
    if (!distinct || counts[rank] === (step > 0 ? 1 : 0)) changed(rank, step, counts[rank]);
  };
  for (let at = 0, start = 0, end = 0; at < rows.length; at++) {
    spend(SLIDE_COST);
    while (end < ends[at]) change(end++, 1);
    while (start > starts[at]) change(--start, 1);
    while (start < starts[at]) change(start++, -1);
    while (end > ends[at]) change(--end, -1);
    emit(rows[at]);
  }
}

/** An item or null for each rank, in a tree whose nodes combine their children, lower ranks first. */
export class RankTree<T> {
  private readonly leaves: number;
  private readonly nodes: (T | null)[];

  constructor(
    ranks: number,
    private readonly combine: (a: T, b: T) => T,
  ) {
    this.leaves = 2 ** Math.ceil(Math.log2(Math.max(ranks, 1)));
    requireRoom(2 * this.leaves * NODE_BYTES);
    this.nodes = new Array<T | null>(2 * this.leaves).fill(null);
  }

  get total(): T | null {
    return this.nodes[1];
  }

  set(rank: number, item: T | null): void {
    const { nodes } = this;
    nodes[this.leaves + rank] = item;
    for (let node = (this.leaves + rank) >> 1; node > 0; node >>= 1) {
      const a = nodes[2 * node];
      const b = nodes[2 * node + 1];
      nodes[node] = a === null ? b : b === null ? a : this.combine(a, b);
    }
  }
}

/** Counts by rank, as a Fenwick tree. */
export class RankCounts {
  total = 0;

  /** `sums` is zeroed, and one longer than there are ranks. */
  constructor(private readonly sums: Int32Array) {}

  add(rank: number, step: number): void {
    const { sums } = this;
    this.total += step;
    for (let node = rank + 1; node < sums.length; node += node & -node) sums[node] += step;
  }

  /** The rank of the value that has `place` others before it. */
  rankAt(place: number): number {
    const { sums } = this;
    let rank = 0;
    for (let step = 1 << (31 - Math.clz32(sums.length)), left = place; step > 0; step >>= 1) {
      if (rank + step >= sums.length || sums[rank + step] > left) continue;
      rank += step;
      left -= sums[rank];
    }
    return rank;
  }
}
