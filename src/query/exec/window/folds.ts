import { RankTree, slideFrames } from './frame-values.js';
import { type Frames, foldFrames } from './frames.js';
import { rankRows } from './ranks.js';
import type { WindowInput } from './window-input.js';

/** Combines the items of each row's frame; null stands for none. With DISTINCT or ORDER BY, it does so by rank. */
export function foldValues<T>(
  input: WindowInput,
  frames: Frames,
  itemOf: (row: number) => T | null,
  combine: (a: T, b: T) => T,
  emit: (row: number, result: T | null) => void,
): void {
  const { distinct = false, directions } = input.options;
  if (!distinct && !directions) {
    foldFrames(input.rows, frames, itemOf, combine, emit);
    return;
  }
  const ranks = rankRows(input, distinct);
  const tree = new RankTree(ranks.rowOf.length, combine);
  slideFrames(
    input,
    frames,
    ranks,
    (rank, _, count) => tree.set(rank, count > 0 ? itemOf(ranks.rowOf[rank]) : null),
    (row) => emit(row, tree.total),
  );
}
