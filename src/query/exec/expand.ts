import { BitloomError } from '../../core/errors.js';
import type { Task } from '../../core/tasks.js';
import { INT } from '../../core/types.js';
import { valueAt } from '../../core/vector.js';
import { gatherBatch } from '../../core/vector-ops.js';
import type { ColumnExpr } from '../expr/expr.js';
import type { ExpandOperator } from '../physical/operators.js';
import type { Executor } from './executor.js';
import { Arenas } from './memory/arena.js';
import { concatRelation, type Relation, withColumn } from './relation.js';

const MAX_ROWS = 2 ** 31 - 1;

/** Nanoseconds to write one row. */
const COPY_COST = 10;

/** The result has the `passed` columns of the input, then each copy's number. */
export async function runExpand(
  executor: Executor,
  { plan, inputs: [input] }: ExpandOperator,
  passed: readonly ColumnExpr[],
): Promise<Relation> {
  const exprs = [...passed, plan.count];
  const pipelines = await executor.open(input, []);
  const relation = await executor.collect(pipelines, exprs, input.plan, 'a set of rows');
  const { scheduler } = executor;
  const cost = COPY_COST * relation.length * Math.max(relation.layouts[passed.length].max, 1);
  const [result] = await scheduler.runTasks(expandRows, [{ arena: scheduler.arena, relation }], cost);
  return result;
}

/** Repeats each row as often as its last column says. */
export const expandRows: Task<{ readonly arena: number; readonly relation: Relation }, Relation> = {
  name: 'query.expand',
  run({ arena, relation }, context): Relation {
    const allocate = context.local(Arenas).get(arena).allocator('a set of rows');
    const { columns, length: inputRows } = concatRelation(relation, allocate);
    const last = columns.length - 1;
    const copiesOf = (row: number): number =>
      Math.max(Number(valueAt(columns[last], row, relation.layouts[last].type)), 0);
    let length = 0;
    for (let row = 0; row < inputRows; row++) length += copiesOf(row);
    if (length > MAX_ROWS)
      throw new BitloomError('limit', `a function of columns gives at most ${MAX_ROWS} rows in all`);
    const [rows, values] = [allocate(Int32Array, length), allocate(Int32Array, length)];
    for (let row = 0, at = 0; row < inputRows; row++) {
      for (let copy = 0, copies = copiesOf(row); copy < copies; copy++, at++) {
        rows[at] = row;
        values[at] = copy;
      }
    }
    const copied = gatherBatch({ length: inputRows, columns: columns.slice(0, last) }, rows, length, allocate);
    return withColumn(copied, relation.layouts.slice(0, last), { kind: 'number', length, nulls: null, values }, INT);
  },
};
