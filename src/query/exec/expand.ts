// Repeats each row as often as a number says, or once for each element of an array, as `unnest` does.

import { BitloomError } from '../../core/errors.js';
import { withDictionary } from '../../core/sorting/rank.js';
import { INT, isString, type SqlType } from '../../core/values/types.js';
import { type Lists, listsFromArrays } from '../../core/vectors/array-vectors.js';
import { gatherVector } from '../../core/vectors/vector-ops.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { readInt128 } from '../../core/wasm/byte-kernels.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { INTS } from '../../core/wasm/number-kernels.js';
import { i32x4 } from '../../core/wasm/simd.js';
import { local, loop, store, when } from '../../core/wasm/statements.js';
import { blend, type I32, load, select } from '../../core/wasm/values.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { writeExpr, writeHeld } from '../compile/expressions/write-expr.js';
import { columnMap, type Frame, type FramePart, locate, selectFrameRows } from '../compile/frame.js';
import { boundedLayout, layoutOfType, layoutOfVector, vectorOfNumbers } from '../compile/layout.js';
import { Loop } from '../compile/loops/loop.js';
import { type LoopWriter, STOPPED, wordAt } from '../compile/loops/loop-writer.js';
import { asInteger, orIfNull, unlessNull } from '../compile/loops/operand.js';
import type { ColumnExpr } from '../expr/expr.js';
import type { Repetition } from '../logical/plan.js';
import type { Consumer, Workspace } from './pipeline/pipeline.js';

/** `over` has just been computed, so its vector has the frame's rows and no others. */
type ExpandSpec = Repetition & { readonly over: ColumnExpr };

/** Of one row. Each has a number, which is an INT. */
export const MAX_COPIES = 2 ** 31 - 1;

/** Copies are listed this many at a time, with the excess overwritten. Most short arrays then take no branch. */
const COPIES_AT_ONCE = 4;
const LIST_WORDS = PAGE_ROWS + COPIES_AT_ONCE;
/** The words of the array that the loop fills: where it stopped, and then three lists with an entry for each copy. */
const CURSOR = {
  row: 0,
  copy: 1,
  rows: 2,
  numbers: 2 + LIST_WORDS,
  items: 2 + 2 * LIST_WORDS,
  words: 2 + 3 * LIST_WORDS,
};

/** Passes the copies on a page at a time, as row numbers, so that neither they nor their values are ever all held. */
export class Expander {
  private readonly spec: ExpandSpec;
  private readonly workspace: Workspace;
  private readonly loop: Loop;
  /** If the arrays have a table-wide dictionary, its entries are taken apart once. Otherwise each frame's arrays are. */
  private readonly listsOfEntries: Lists | undefined;
  private lists: Lists | undefined;

  constructor(spec: ExpandSpec, workspace: Workspace) {
    const { column, element, over, keepsEmpty } = spec;
    const { scope } = workspace;
    const { dictionary, max } = scope.layoutOf(over);
    this.spec = spec;
    this.workspace = workspace;
    this.listsOfEntries =
      element && dictionary ? coded(listsFromArrays(dictionary, element.type), element.type) : undefined;
    scope.define(column.id, boundedLayout(INT, keepsEmpty, 0, element || dictionary ? MAX_COPIES : max));
    if (element) {
      const known = this.listsOfEntries && layoutOfVector(this.listsOfEntries.items, element.type);
      scope.define(element.id, { ...(known ?? layoutOfType(element.type, true)), nullable: true });
    }
    this.loop = new Loop('listCopies', scope, [over], (writer, cursor, isEmpty) =>
      this.writeLoop(writer, cursor, isEmpty),
    );
  }

  run(frame: Frame, next: Consumer): void {
    const { element, over, keepsEmpty } = this.spec;
    const { scratch, checkpoint } = this.workspace;
    if (element)
      this.lists =
        this.listsOfEntries ?? listsFromArrays(locate(frame, over.id).vector, element.type, scratch.allocate);
    const cursor = scratch.allocate<Int32Array>(Int32Array, CURSOR.words).fill(0, 0, CURSOR.rows);
    const isEmpty = keepsEmpty ? scratch.allocate<Uint8Array>(Uint8Array, LIST_WORDS) : null;
    const { used } = scratch;
    withKernelArrays(currentMachine(), (arrays) => {
      const listCopies = this.loop.bind(arrays, frame, cursor, isEmpty);
      for (let isDone = false; !isDone; ) {
        const listed = listCopies(cursor[CURSOR.row]);
        isDone = listed !== STOPPED;
        if (listed !== 0) next(this.frameOfCopies(frame, cursor, isEmpty, isDone ? listed : PAGE_ROWS));
        scratch.used = used;
        if (!isDone) checkpoint();
      }
    });
  }

  private frameOfCopies(frame: Frame, cursor: Int32Array, isEmpty: Uint8Array | null, count: number): Frame {
    const { spec, lists } = this;
    const { allocate } = this.workspace.scratch;
    const [rows, numbers, items] = [CURSOR.rows, CURSOR.numbers, CURSOR.items].map((at) =>
      cursor.subarray(at, at + count),
    );
    const copies = vectorOfNumbers(numbers, isEmpty?.subarray(0, count) ?? null);
    const added: FramePart[] = [{ columns: columnMap([spec.column.id], [copies]), rows: null }];
    if (spec.element && lists) {
      // A frame's row numbers cannot stand for the NULL beside an empty array, so those elements are gathered.
      const elements = isEmpty ? gatherVector(lists.items, items, count, allocate) : lists.items;
      added.push({ columns: columnMap([spec.element.id], [elements]), rows: isEmpty ? null : items });
    }
    return { count, parts: [...selectFrameRows(frame, rows, count, allocate).parts, ...added] };
  }

  private writeLoop(writer: LoopWriter, cursor: I32, isEmpty: I32): void {
    const { keepsEmpty, element } = this.spec;
    const { total } = writer;
    const [stoppedRow, stoppedCopy, rows, numbers, items] = (['row', 'copy', 'rows', 'numbers', 'items'] as const).map(
      (name) => local(cursor.add(CURSOR[name] * INTS.bytes)),
    );
    const copy = local(load.i32(stoppedCopy));
    const lanes = local(load.v128(writer.array(Int32Array.of(0, 1, 2, 3))));
    // The next stretch of rows starts at its first copy.
    store.i32(stoppedCopy, 0);
    writer.forEachRow((row) => {
      const { first, count } = element ? this.writeItems(writer) : { first: null, count: this.writeCount(writer) };
      const copies = keepsEmpty ? local(count.add(count.eq(0))) : count;
      loop((leaveIf) => {
        when(total.eq(PAGE_ROWS).and(copy.lt(copies)), () => {
          store.i32(stoppedRow, row);
          store.i32(stoppedCopy, copy);
          writer.stop();
        });
        const next = local(i32x4.add(i32x4.splat(copy), lanes));
        store.v128(wordAt(rows, total), i32x4.splat(row));
        store.v128(wordAt(numbers, total), next);
        if (first)
          store.v128(wordAt(items, total), i32x4.add(next, i32x4.splat(keepsEmpty ? blend(count, first, -1) : first)));
        if (keepsEmpty) store.i32(isEmpty.add(total), count.eq(0));
        const left = local(copies.sub(copy));
        const step = local(blend(left.lt(COPIES_AT_ONCE), left, COPIES_AT_ONCE));
        when(total.add(step).gt(PAGE_ROWS), () => step.set(total.mul(-1).add(PAGE_ROWS)));
        for (const counter of [total, copy]) counter.set(counter.add(step));
        leaveIf(copy.eq(copies));
      });
      copy.set(0);
    });
  }

  /** Where the current row's elements lie among the lists' items. */
  private writeItems(writer: LoopWriter): { first: I32; count: I32 } {
    const code = this.listsOfEntries && writeHeld(writer, this.spec.over);
    const list = code ? local(asInteger(code).toI32()) : writer.row;
    const offsets = writer.array(() => (this.lists as Lists).offsets);
    const first = local(INTS.get(offsets, list));
    return { first, count: local(orIfNull(code?.isNull ?? null, 0, INTS.get(offsets, list.add(1)).sub(first))) };
  }

  private writeCount(writer: LoopWriter): I32 {
    const over = writeExpr(writer, this.spec.over);
    const { low, high } =
      over.form === 'bytes' ? readInt128(over.span()) : { low: asInteger(over), high: asInteger(over).shrS(63) };
    const counts = local(unlessNull(over.isNull, high.geS(0)));
    writer.failIf(
      counts.and(high.ne(0).or(low.gt(MAX_COPIES))),
      () => new BitloomError('limit', `a function of columns gives at most ${MAX_COPIES} rows for each row`),
    );
    return local(select(counts, low.toI32(), 0));
  }
}

/** With a dictionary for text, so that it can be grouped by its codes. */
function coded(lists: Lists, element: SqlType): Lists {
  return isString(element) ? { ...lists, items: withDictionary(lists.items) } : lists;
}
