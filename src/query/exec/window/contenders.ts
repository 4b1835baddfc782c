// When only the first few rows of each partition are wanted, most rows can be dropped before they are sorted.

import { isFloat } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { gatherBatch } from '../../../core/vectors/vector-ops.js';
import { filled } from '../../../core/wasm/arrays.js';
import { local, loop, store, when } from '../../../core/wasm/statements.js';
import { type F64, type I32, load, select } from '../../../core/wasm/values.js';
import { writeHeld } from '../../compile/expressions/write-expr.js';
import { frameOfPlaces } from '../../compile/frame.js';
import { fitsInt64, type Layout } from '../../compile/layout.js';
import { Loop } from '../../compile/loops/loop.js';
import type { LoopWriter } from '../../compile/loops/loop-writer.js';
import { asFloat, orIfNull } from '../../compile/loops/operand.js';
import { writeKeep } from '../../compile/row-filter.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import { slotCount, writeSlot } from '../key-slots.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { type Relation, relationOf } from '../relation.js';
import type { OrderKey } from '../sort/key-order.js';

/**
 * The greatest rank for which rows are dropped early. Placing a row among its partition's best takes up to this many
 * moves.
 */
const MAX_RANK = 32;
/** Dropping rows takes two more passes, which pay only if this share of the rows is sure to go. */
const MIN_DROPPED_SHARE = 1 / 2;

/**
 * Keeps, in their order, at least the rows that rank up to `lastRank`, so those keep their ranks. It needs partition
 * keys with small ranges, and a first sort key of numbers or codes. Otherwise it keeps all.
 */
export async function keepContenders(
  scheduler: Scheduler,
  relation: Relation,
  partition: readonly OrderKey[],
  order: readonly OrderKey[],
  lastRank: number,
): Promise<Relation> {
  const { batches, layouts, length } = relation;
  const lead = order.find((key) => partition.every(({ column }) => column !== key.column));
  if (!lead || lastRank > MAX_RANK || lastRank < 1) return relation;
  const leading = layouts[lead.column];
  if (!isFloat(leading.type) && !fitsInt64(leading) && !leading.dictionary) return relation;
  const places = slotCount(partition.map((key) => layouts[key.column])) * lastRank;
  if (places > length * (1 - MIN_DROPPED_SHARE)) return relation;

  const allocate = scheduler.allocator('a window');
  const best = new BestScores(layouts, partition, lead, allocate(Float64Array, places).fill(Infinity), lastRank);
  for (const batch of batches) {
    best.record.run(frameOfPlaces(batch));
    await scheduler.pause();
  }
  const rows = allocate(
    Int32Array,
    batches.reduce((most, batch) => Math.max(most, batch.length), 0),
  );
  const kept: Batch[] = [];
  for (const batch of batches) {
    const count = best.list.run(frameOfPlaces(batch), filled(rows));
    if (count > 0) kept.push(gatherBatch(batch, rows, count, allocate));
    await scheduler.pause();
  }
  return relationOf(kept, layouts);
}

const SCORE_BYTES = Float64Array.BYTES_PER_ELEMENT;

/** Each partition's lowest scores, ascending. A row that sorts before another never scores higher, though they may tie. */
class BestScores {
  /** Takes in the scores of a frame's rows. */
  readonly record: Loop;
  /** Lists the rows that are among the best. */
  readonly list: Loop;

  constructor(
    layouts: readonly Layout[],
    partition: readonly OrderKey[],
    lead: OrderKey,
    scores: Float64Array,
    ranks: number,
  ) {
    const exprs = [lead, ...partition].map((key) => column(key.column, 'key', layouts[key.column].type));
    const [scored, ...keys] = exprs;
    const scope = scopeOfPlaces(layouts);
    const visit = (writer: LoopWriter, write: (score: F64, first: I32, last: I32) => void): void =>
      writer.forEachRow(() => {
        const first = local(
          writer.array(scores).add(
            writeSlot(writer, keys)
              .toI32()
              .mul(writer.i32(ranks * SCORE_BYTES)),
          ),
        );
        write(writeScore(writer, scored, lead), first, local(first.add(writer.i32((ranks - 1) * SCORE_BYTES))));
      });
    this.record = new Loop('recordScores', scope, exprs, (writer) => visit(writer, writeInsertion));
    this.list = new Loop('listContenders', scope, exprs, (writer, out) =>
      visit(writer, (score, _, last) => writeKeep(writer, out, writer.row, score.le(load.f64(last)))),
    );
  }
}

function writeScore(writer: LoopWriter, key: Expr, { descending, nullsFirst }: OrderKey): F64 {
  const operand = writeHeld(writer, key);
  const value = local(asFloat(operand));
  // NaN is the greatest of all floats.
  const number = operand.form === 'float' ? select(value.eq(value), value, Infinity) : value;
  return local(orIfNull(operand.isNull, nullsFirst ? -Infinity : Infinity, number.mul(descending ? -1 : 1)));
}

/** Puts a score in its place among those from `first` to `last`, if it is lower than the last. */
function writeInsertion(score: F64, first: I32, last: I32): void {
  when(score.lt(load.f64(last)), () => {
    const at = local(last);
    loop((leaveIf) => {
      leaveIf(at.eq(first));
      const before = local(load.f64(at.sub(SCORE_BYTES)));
      leaveIf(before.le(score));
      store.f64(at, before);
      at.set(at.sub(SCORE_BYTES));
    });
    store.f64(at, score);
  });
}
