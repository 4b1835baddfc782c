// When only the first few rows of each partition are wanted, most rows can be dropped before they are sorted.

import { isFloat } from '../../../core/values/types.js';
import type { Bounds } from '../../../core/values/values.js';
import type { Batch, NumberArray, NumberVector, Vector } from '../../../core/vectors/vector.js';
import { gatherBatch } from '../../../core/vectors/vector-ops.js';
import { heldBounds, isNarrow } from '../../compile/layout.js';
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
 * Keeps, in their order, at least the rows that rank up to `lastRank`, so those keep their ranks. It needs one partition
 * key with a small range, and a first sort key of numbers or codes. Otherwise it keeps all.
 */
export async function keepContenders(
  scheduler: Scheduler,
  relation: Relation,
  partition: readonly OrderKey[],
  order: readonly OrderKey[],
  lastRank: number,
): Promise<Relation> {
  const { batches, layouts, length } = relation;
  if (partition.length !== 1 || lastRank > MAX_RANK) return relation;
  const [{ column: key }] = partition;
  const lead = order.find(({ column }) => column !== key);
  const held = heldBounds(layouts[key]);
  const isNumbered = (column: number): boolean =>
    batches.every(({ columns }) => columns[column].kind === (layouts[column].dictionary ? 'dictionary' : 'number'));
  if (!lead || !isNumbered(key) || !isNumbered(lead.column) || isFloat(layouts[key].type) || !isNarrow(held))
    return relation;
  // The last partition is that of NULL.
  const places = (held.max - held.min + 2) * lastRank;
  if (places > length * (1 - MIN_DROPPED_SHARE)) return relation;

  const allocate = scheduler.allocator('a window');
  const best = new BestScores(allocate(Float64Array, places).fill(Infinity), lastRank, key, held, lead);
  for (const batch of batches) {
    best.visit(batch, null);
    await scheduler.pause();
  }
  const rows = allocate(
    Int32Array,
    batches.reduce((most, batch) => Math.max(most, batch.length), 0),
  );
  const kept: Batch[] = [];
  for (const batch of batches) {
    const count = best.visit(batch, rows);
    if (count > 0) kept.push(gatherBatch(batch, rows, count, allocate));
    await scheduler.pause();
  }
  return relationOf(kept, layouts);
}

/** Each partition's lowest scores, ascending. A row that sorts before another never scores higher, though they may tie. */
class BestScores {
  constructor(
    private readonly scores: Float64Array,
    private readonly ranks: number,
    private readonly key: number,
    private readonly keyBounds: Bounds<number>,
    private readonly lead: OrderKey,
  ) {}

  /**
   * Records the score of each of the batch's rows. Given `contenders`, it lists there the rows that are among the best,
   * and returns their number.
   */
  visit({ length, columns }: Batch, contenders: Int32Array | null): number {
    const { scores, ranks, key, lead } = this;
    const { min, max } = this.keyBounds;
    const [keys, keyNulls] = [numbersOf(columns[key]), columns[key].nulls];
    const [values, nulls] = [numbersOf(columns[lead.column]), columns[lead.column].nulls];
    const sign = lead.descending ? -1 : 1;
    const nullScore = lead.nullsFirst ? -Infinity : Infinity;
    let count = 0;
    for (let row = 0; row < length; row++) {
      const first = ((keyNulls?.[row] ? max + 1 : keys[row]) - min) * ranks;
      const value = values[row];
      const score = nulls?.[row] ? nullScore : sign * (Number.isNaN(value) ? Infinity : value);
      let at = first + ranks - 1;
      if (score > scores[at]) continue;
      if (contenders) contenders[count++] = row;
      else {
        for (; at > first && scores[at - 1] > score; at--) scores[at] = scores[at - 1];
        scores[at] = score;
      }
    }
    return count;
  }
}

function numbersOf(vector: Vector): NumberArray {
  return vector.kind === 'dictionary' ? vector.codes : (vector as NumberVector).values;
}
