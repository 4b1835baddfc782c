import type { Batch } from '../../../core/vectors/vector.js';
import { copyNumbers, firstRows, gatherBatch, totalLength } from '../../../core/vectors/vector-ops.js';
import { type Frame, selectFrameRows } from '../../compile/frame.js';
import { RowFilter } from '../../compile/row-filter.js';
import type { Expr } from '../../expr/expr.js';
import { type Collected, Materializer } from '../pipeline/collect-sink.js';
import type { Sink, Workspace } from '../pipeline/pipeline.js';
import { allocateCopy, concatRelation, relationOf } from '../relation.js';
import { type Cutoff, cutoffAt, keyValuesAt, type OrderKey, orderOf, sortsBefore, testOf } from './key-order.js';

export interface TopSpec {
  readonly kind: 'top';
  /** The keys are among these. None is volatile. */
  readonly exprs: readonly Expr[];
  readonly keys: readonly OrderKey[];
  readonly top: number;
}

/** Candidates are held until there are this many more than twice the rows wanted. */
const SPARE_ROWS = 256;

/** Keeps one thread's first rows. Once it has enough, it filters by the last of them before copying anything. */
export function topSink(
  { exprs, keys, top }: TopSpec,
  workspace: Workspace,
  onCutoff: (cutoff: Cutoff, condition: Expr) => void,
): Sink<Collected> {
  const { scope, scratch, arena } = workspace;
  const materializer = new Materializer(exprs, workspace, allocateCopy);
  const { layouts } = materializer;
  let held: Batch[] = [];
  let byFirstKey: RowFilter | undefined;
  let byAllKeys: RowFilter | undefined;

  const contenders = (frame: Frame): Frame => {
    const kept = byFirstKey?.apply(frame, scratch.allocate) ?? frame;
    // Writing the longer test pays only if many rows may tie on the first key.
    return byAllKeys && kept.count > 2 * top + SPARE_ROWS ? byAllKeys.apply(kept, scratch.allocate) : kept;
  };

  const trim = (allocate = allocateCopy): Batch => {
    const batch = concatRelation(relationOf(held, layouts), allocateCopy);
    return gatherBatch(batch, orderOf(batch, keys), Math.min(top, batch.length), allocate);
  };

  const add = (frame: Frame): void => {
    if (frame.count > 0) held.push(materializer.apply(frame));
    if (totalLength(held) < 2 * top + SPARE_ROWS) return;
    held = [trim()];
    const last = keyValuesAt(held[0], layouts, keys, top - 1);
    const cutoff = cutoffAt(keys[0], last[0], keys.length > 1);
    const condition = testOf(exprs[keys[0].column], cutoff);
    byFirstKey = RowFilter.of(scope, condition);
    if (keys.length > 1) byAllKeys = RowFilter.of(scope, sortsBefore(exprs, keys, last));
    onCutoff(cutoff, condition);
  };

  return {
    consume(frame): void {
      // A few rows at a time, so that each step tightens the filter for those that remain.
      let rest = contenders(frame);
      for (let step = 2 * top + SPARE_ROWS; rest.count > step; step *= 2) {
        const positions = firstRows(rest.count, scratch.allocate);
        const half = step / 2;
        // The last rows go first with the first ones, since rows often arrive in the reverse of the order wanted.
        const ends = copyNumbers(positions, half, scratch.allocate<Int32Array>(Int32Array, step));
        copyNumbers(positions.subarray(-half), half, ends, half);
        add(selectFrameRows(rest, ends, step, scratch.allocate));
        const middle = positions.subarray(half, -half);
        rest = contenders(selectFrameRows(rest, middle, middle.length, scratch.allocate));
      }
      add(rest);
    },
    finish: () => ({ layouts, batches: held.length > 0 ? [{ ...trim(arena.allocator('a sort')), morsel: 0 }] : [] }),
  };
}
