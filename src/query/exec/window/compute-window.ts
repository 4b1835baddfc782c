import type { Task } from '../../../core/threads/tasks.js';
import type { SqlType } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { type Allocate, gatherBatch } from '../../../core/vectors/vector-ops.js';
import type { WindowFrame, WindowName, WindowOptions } from '../../logical/plan.js';
import { Arenas } from '../memory/arena.js';
import { type Relation, withColumn } from '../relation.js';
import { type OrderKey, orderOf } from '../sort/key-order.js';
import { type KeyRange, rowsInRange } from '../sort/key-ranges.js';
import { WINDOW_FUNCTIONS } from './window-functions.js';
import { RowBoundary, type WindowInput } from './window-input.js';

export interface WindowRequest {
  readonly arena: number;
  /** Whole partitions: its keys are the window's PARTITION BY. */
  readonly range: KeyRange;
  /** How many of the batch's first columns the result keeps. */
  readonly passed: number;
  readonly name: WindowName;
  readonly type: SqlType;
  readonly order: readonly OrderKey[];
  /** The places of the function's arguments. */
  readonly args: readonly number[];
  readonly frame: WindowFrame | undefined;
  /** The places of each key and its limit. */
  readonly limits: readonly (readonly number[])[];
  readonly options: WindowOptions;
}

/** Only row numbers are sorted. The rows stay where they are, and each is given its value. */
export const computeWindow: Task<WindowRequest, Relation> = {
  name: 'query.window',
  run(request, context): Relation {
    const { arena, range, passed, name, type, frame, order, options } = request;
    const arenas = context.local(Arenas);
    const allocate = arenas.get(arena).allocator('a window');
    return arenas.withTemporary('a window', (temporary) => {
      const { rows } = rowsInRange(range, temporary);
      const batch = rows ? gatherBatch(range.batch, rows, rows.length, allocate) : range.batch;
      const sorted = sortIntoPartitions(batch, range.keys, order, frame?.unit !== 'rows', temporary);
      const args = request.args.map((place) => batch.columns[place]);
      const limits = request.limits.map(([key, limit]) => ({
        keys: batch.columns[key],
        limits: batch.columns[limit],
        type: range.layouts[limit].type,
      }));
      const argTypes = request.args.map((place) => range.layouts[place].type);
      const input = { ...sorted, args, argTypes, frame, limits, options, order, type, temporary };
      const values = WINDOW_FUNCTIONS[name](input, allocate);
      return withColumn(batch, range.layouts.slice(0, passed), values, type);
    });
  },
};

function sortIntoPartitions(
  batch: Batch,
  partition: readonly OrderKey[],
  order: readonly OrderKey[],
  marksPeers: boolean,
  allocate: Allocate,
): Pick<WindowInput, 'rows' | 'boundaries'> {
  const boundaries = allocate(Uint8Array, batch.length).fill(RowBoundary.None).fill(RowBoundary.Partition, 0, 1);
  const byKey = [...partition.map(() => RowBoundary.Partition), ...order.map(() => RowBoundary.Peers)];
  const changes = marksPeers || partition.length > 0 ? { marks: boundaries, byKey } : undefined;
  const rows = orderOf(batch, [...partition, ...order], { allocate, ...(changes && { changes }) });
  return { rows, boundaries };
}
