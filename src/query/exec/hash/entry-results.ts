import { listBits } from '../../../core/bits.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { type Allocate, gatherVector } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled, updated } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { setBit, writeBitAt } from '../../compile/expressions/write-bits.js';
import type { Frame } from '../../compile/frame.js';
import { Loop } from '../../compile/loops/loop.js';
import { wordAt } from '../../compile/loops/loop-writer.js';
import { orIfNull } from '../../compile/loops/operand.js';
import { writeKeep } from '../../compile/row-filter.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { ColumnExpr } from '../../expr/expr.js';
import type { Arena } from '../memory/arena.js';

/**
 * The most dictionary entries for each row of a frame. A frame may scan one bit per entry, so this is one word a row.
 */
const ENTRIES_PER_ROW = 32;

/** Gives a number, never negative, for each value of some text. */
type Compute = (values: BytesVector, allocate: Allocate) => Int32Array;

/**
 * Remembers a number for each entry of a column's dictionary, computed when a row first has that entry. A frame's new
 * entries are computed together and in dictionary order, which keeps the reads of memory sequential.
 */
export class EntryResults {
  private readonly arena: Arena;
  private readonly loop: Loop;
  private readonly compute: Compute;
  /** Frames arrive in runs that share a dictionary, so only the last one's results are kept. */
  private dictionary: BytesVector | undefined;
  /**
   * Indexed by entry + 1, with NULL at 0. A result that is not computed yet holds its own index, with the bits
   * inverted.
   */
  private results: Int32Array = new Int32Array(0);

  constructor(scope: LayoutScope, arena: Arena, column: ColumnExpr, compute: Compute) {
    this.arena = arena;
    this.compute = compute;
    this.loop = new Loop('lookUpEntries', scope, [column], (writer, out, missed) => {
      const results = writer.array(() => this.results);
      writer.forEachRow((row) => {
        const { isNull, entry } = writer.entryOf(column.id);
        const result = local(load.i32(wordAt(results, orIfNull(isNull, 0, entry.index.add(1)))));
        store.i32(wordAt(out, row), result);
        writeKeep(writer, missed, row, result.shr(31));
      });
    });
  }

  /** Each row's result, given the column's dictionary in this frame. Undefined if the rows are too few to gain by it. */
  ofRows(frame: Frame, dictionary: BytesVector, allocate: Allocate): Int32Array | undefined {
    if (frame.count * ENTRIES_PER_ROW < dictionary.length) return undefined;
    const places = dictionary.length + 1;
    if (dictionary !== this.dictionary) this.forget(places);
    this.dictionary = dictionary;
    const { results } = this;
    const out = allocate<Int32Array>(Int32Array, frame.count);
    const missed = allocate<Int32Array>(Int32Array, frame.count);
    const misses = this.loop.run(frame, filled(out), filled(missed));
    if (misses === 0) return out;
    const wanted = allocate<Int32Array>(Int32Array, (places >>> 5) + 1).fill(0);
    const count = callKernel(markPlaces, out, missed, misses, updated(wanted));
    const entries = listBits(wanted, -1, allocate<Int32Array>(Int32Array, count));
    const computed = this.compute(gatherVector(dictionary, entries, count, allocate), allocate);
    callKernel(storeResults, entries, computed, count, updated(results));
    callKernel(fillIn, updated(out), missed, misses, results);
    return out;
  }

  private forget(places: number): void {
    if (this.results.length < places) {
      this.arena.free(this.results);
      this.results = this.arena.allocator('a search')(Int32Array, Math.max(places, 2 * this.results.length));
    }
    callKernel(invertPlaces, updated(this.results), places);
  }
}

const invertPlaces = new Kernel('invertPlaces', ['i32', 'i32'], null, (results, places) =>
  forRange(0, places, 1, (place) => store.i32(wordAt(results, place), place.xor(-1))),
);

const FOUR = ['i32', 'i32', 'i32', 'i32'] as const;

/**
 * Visits each row whose entry has no result yet, with the address of the row's result and the entry's index in
 * `results`.
 */
function forEachMiss(found: I32, missed: I32, misses: I32, visit: (result: I32, place: I32) => void): void {
  forRange(0, misses, 1, (i) => {
    const result = local(wordAt(found, load.i32(wordAt(missed, i))));
    visit(result, local(load.i32(result).xor(-1)));
  });
}

/** Gives how many different places there are. */
const markPlaces = new Kernel('markPlaces', FOUR, 'i32', (found, missed, misses, wanted) => {
  const count = local(0);
  forEachMiss(found, missed, misses, (_, place) => {
    count.set(count.add(writeBitAt(wanted, place).xor(1)));
    setBit(wanted, place);
  });
  return count;
});

const storeResults = new Kernel('storeResults', FOUR, null, (entries, computed, count, results) =>
  forRange(0, count, 1, (i) =>
    store.i32(wordAt(results, load.i32(wordAt(entries, i)).add(1)), load.i32(wordAt(computed, i))),
  ),
);

const fillIn = new Kernel('fillIn', FOUR, null, (found, missed, misses, results) =>
  forEachMiss(found, missed, misses, (result, place) => store.i32(result, load.i32(wordAt(results, place)))),
);
