import type { Allocate } from '../../core/vectors/vector-ops.js';
import { filled } from '../../core/wasm/arrays.js';
import { local, store } from '../../core/wasm/statements.js';
import type { I32 } from '../../core/wasm/values.js';
import type { Expr } from '../expr/expr.js';
import { writeCondition } from './expressions/write-expr.js';
import { type Frame, keepRows } from './frame.js';
import { withElementSearches } from './like/element-searches.js';
import { Loop } from './loops/loop.js';
import { type LoopWriter, wordAt } from './loops/loop-writer.js';
import type { LayoutScope } from './scope.js';

/** Keeps the rows of a frame that pass a test. */
export class RowFilter {
  private readonly loop: Loop;

  /** `writeTest` may use any of `exprs`, and gives 1 or 0. */
  constructor(scope: LayoutScope, exprs: readonly Expr[], writeTest: (writer: LoopWriter) => I32) {
    this.loop = new Loop('filterRows', scope, exprs, (writer, out) =>
      writer.forEachRow(() => writeKeep(writer, out, writer.keptRow(), local(writeTest(writer)))),
    );
  }

  static of(scope: LayoutScope, condition: Expr): RowFilter {
    const test = withElementSearches(condition);
    return new RowFilter(scope, [test], (writer) => writeCondition(writer, test));
  }

  static applyAll(filters: readonly RowFilter[], frame: Frame, allocate: Allocate): Frame {
    return filters.reduce((kept, filter) => (kept.count > 0 ? filter.apply(kept, allocate) : kept), frame);
  }

  apply(frame: Frame, allocate: Allocate): Frame {
    const rows = allocate<Int32Array>(Int32Array, frame.count);
    const count = this.loop.run(frame, filled(rows));
    return count === frame.count ? frame : keepRows(frame, rows, count, allocate);
  }
}

/** Adds `item` to a list whose length is the loop's total, if the test holds. There is no branch to mispredict. */
export function writeKeep({ total }: LoopWriter, list: I32, item: I32, test: I32): void {
  store.i32(wordAt(list, total), item);
  total.set(total.add(test));
}
