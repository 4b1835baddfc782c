// Aggregates that pick a value by its rank among those of the frame.

import { gatherVector } from '../../../core/vectors/vector-ops.js';
import { percentilePlace } from '../../logical/aggregate-calls.js';
import type { AggregateName } from '../../logical/plan.js';
import { RankCounts, RankTree, slideFrames } from './frame-values.js';
import { foldFrames, framesOf } from './frames.js';
import { rankRows } from './ranks.js';
import type { WindowFunction } from './window-input.js';

/** The argument of the row that comes first in the aggregate's own order. */
export const firstInOrder: WindowFunction = (input, allocate) => {
  const { rows, args, temporary } = input;
  const { rankOf, rowOf } = rankRows(input, false);
  const chosen = temporary(Int32Array, rows.length);
  foldFrames(
    rows,
    framesOf(input),
    (row) => rankOf[row],
    Math.min,
    (row, rank) => {
      chosen[row] = rank === null ? -1 : rowOf[rank];
    },
  );
  return gatherVector(args[0], chosen, rows.length, allocate);
};

/** Of values that are equally common, the one of lowest rank. */
export const mode: WindowFunction = (input, allocate) => {
  const { rows, args, temporary } = input;
  const ranks = rankRows(input, true);
  const counts = temporary(Int32Array, ranks.rowOf.length);
  const tree = new RankTree<number>(counts.length, (a, b) => (counts[b] > counts[a] ? b : a));
  const chosen = temporary(Int32Array, rows.length);
  const changed = (rank: number, _: number, count: number): void => {
    counts[rank] = count;
    tree.set(rank, count > 0 ? rank : null);
  };
  slideFrames(input, framesOf(input), ranks, changed, (row) => {
    chosen[row] = tree.total === null ? -1 : ranks.rowOf[tree.total];
  });
  return gatherVector(args[0], chosen, rows.length, allocate);
};

export function percentile(name: AggregateName): WindowFunction {
  return (input, allocate) => {
    const { rows, args, options, temporary } = input;
    const call = { ...options, name };
    const ranks = rankRows(input, true);
    const counts = new RankCounts(temporary(Int32Array, ranks.rowOf.length + 1).fill(0));
    const chosen = temporary(Int32Array, rows.length);
    slideFrames(
      input,
      framesOf(input),
      ranks,
      (rank, step) => counts.add(rank, step),
      (row) => {
        chosen[row] = counts.total === 0 ? -1 : ranks.rowOf[counts.rankAt(percentilePlace(call, counts.total))];
      },
    );
    return gatherVector(args[0], chosen, rows.length, allocate);
  };
}
