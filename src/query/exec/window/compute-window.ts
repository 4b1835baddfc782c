import { sortRows } from '../../../core/sort-rows.js';
import type { Task } from '../../../core/tasks.js';
import type { SqlType } from '../../../core/types.js';
import type { Batch } from '../../../core/vector.js';
import { columnComparator } from '../../../table/keys/compare-rows.js';
import type { WindowName } from '../../logical/plan.js';
import type { WindowFrame } from '../../parse/ast.js';
import { Arenas } from '../memory/arena.js';
import { concatRelation, type Relation, withColumn } from '../relation.js';
import type { OrderKey } from '../sort/key-order.js';
import { SORT_BYTES_PER_ROW } from '../sort/sort-relation.js';
import { WINDOW_FUNCTIONS } from './window-functions.js';
import type { WindowInput } from './window-input.js';
import { Boundary } from './window-input.js';

export interface WindowRequest {
  readonly arena: number;
  readonly relation: Relation;
  /** How many of the relation's first columns the result keeps. */
  readonly passed: number;
  readonly name: WindowName;
  readonly type: SqlType;
  readonly partition: readonly OrderKey[];
  readonly order: readonly OrderKey[];
  /** The places of the function's arguments. */
  readonly args: readonly number[];
  readonly frame: WindowFrame | undefined;
}

/** Only row numbers are sorted. The rows stay where they are, and each is given its value. */
export const computeWindow: Task<WindowRequest, Relation> = {
  name: 'query.window',
  run(request, context): Relation {
    const { arena, relation, passed, name, type, frame } = request;
    const allocate = context.local(Arenas).get(arena).allocator('a window');
    const batch = concatRelation(relation, allocate);
    context.memory.reserve(SORT_BYTES_PER_ROW * batch.length, 'a window');
    try {
      const args = request.args.map((place) => batch.columns[place]);
      const values = WINDOW_FUNCTIONS[name]({ ...sortIntoPartitions(batch, request), args, frame, type }, allocate);
      return withColumn(batch, relation.layouts.slice(0, passed), values, type);
    } finally {
      context.memory.release(SORT_BYTES_PER_ROW * batch.length);
    }
  },
};

function sortIntoPartitions(
  { columns, length }: Batch,
  { partition, order }: WindowRequest,
): Pick<WindowInput, 'rows' | 'boundaries'> {
  const rows = sortRows(
    [...partition, ...order].map((key) => ({ ...key, vector: columns[key.column] })),
    length,
  );
  const boundaries = new Uint8Array(length);
  const mark = (keys: readonly OrderKey[], boundary: Boundary): void => {
    for (const { column } of keys) {
      const compare = columnComparator(columns[column], columns[column]);
      for (let at = 1; at < length; at++) {
        if (boundaries[at] === Boundary.None && compare(rows[at - 1], rows[at]) !== 0) boundaries[at] = boundary;
      }
    }
  };
  boundaries.fill(Boundary.Partition, 0, 1);
  mark(partition, Boundary.Partition);
  mark(order, Boundary.Peers);
  return { rows, boundaries };
}
