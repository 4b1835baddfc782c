import type { Task } from '../../../core/threads/tasks.js';
import type { SqlType } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { type Allocate, gatherBatch } from '../../../core/vectors/vector-ops.js';
import { layoutOfVector } from '../../compile/layout.js';
import type { WindowFrame, WindowName, WindowOptions } from '../../logical/plan.js';
import { Arenas } from '../memory/arena.js';
import { type Relation, relationOf } from '../relation.js';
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
  readonly order: readonly OrderKey[];
  readonly calls: readonly PlacedCall[];
}

interface PlacedCall {
  readonly name: WindowName;
  readonly type: SqlType;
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
    const { arena, range, passed, order, calls } = request;
    const arenas = context.local(Arenas);
    const allocate = arenas.get(arena).allocator('a window');
    return arenas.withTemporary('a window', (temporary) => {
      const { rows } = rowsInRange(range, temporary);
      const batch = rows ? gatherBatch(range.batch, rows, rows.length, allocate) : range.batch;
      const marksPeers = calls.some(({ frame }) => frame?.unit !== 'rows');
      const sorted = sortIntoPartitions(batch, range.keys, order, marksPeers, temporary);
      const results = calls.map((call) =>
        arenas.withTemporary('a window', (temporary) => {
          const { type, frame, options } = call;
          const args = call.args.map((place) => batch.columns[place]);
          const argTypes = call.args.map((place) => range.layouts[place].type);
          const limits = call.limits.map(([key, limit]) => ({
            keys: batch.columns[key],
            limits: batch.columns[limit],
            type: range.layouts[limit].type,
          }));
          const input = { ...sorted, args, argTypes, frame, limits, options, order, type, temporary };
          return WINDOW_FUNCTIONS[call.name](input, allocate);
        }),
      );
      return relationOf(
        [{ length: batch.length, columns: [...batch.columns.slice(0, passed), ...results] }],
        [...range.layouts.slice(0, passed), ...results.map((vector, i) => layoutOfVector(vector, calls[i].type))],
      );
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
