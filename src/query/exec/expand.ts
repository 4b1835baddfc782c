import { BitloomError } from '../../core/errors.js';
import type { Task } from '../../core/threads/tasks.js';
import { spend } from '../../core/threads/work-meter.js';
import { decodeArray } from '../../core/values/array-values.js';
import { elementType, INT, type SqlType } from '../../core/values/types.js';
import { type NumberVector, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { type Allocate, concatVectors, gatherBatch } from '../../core/vectors/vector-ops.js';
import { layoutOfVector } from '../compile/layout.js';
import type { ColumnExpr } from '../expr/expr.js';
import type { ExpandOperator } from '../physical/operators.js';
import type { Executor } from './executor.js';
import { Arenas } from './memory/arena.js';
import { concatRelation, type Relation, relationOf } from './relation.js';

const MAX_ROWS = 2 ** 31 - 1;

/** Nanoseconds to write one row, and to take one element from its array. */
const COPY_COST = 10;
const ELEMENT_COST = 200;
/** For the cost of arrays, whose lengths are not known ahead. */
const ASSUMED_ELEMENTS = 100;

/** The result has the `passed` columns of the input, then each copy's number, then its element if it has one. */
export async function runExpand(
  executor: Executor,
  { plan, inputs: [input] }: ExpandOperator,
  passed: readonly ColumnExpr[],
): Promise<Relation> {
  const exprs = [...passed, plan.over];
  const pipelines = await executor.open(input, []);
  const relation = await executor.collect(pipelines, exprs, input.plan, 'a set of rows');
  const { scheduler } = executor;
  const rowCost = plan.element
    ? ELEMENT_COST * ASSUMED_ELEMENTS
    : COPY_COST * Math.max(relation.layouts[passed.length].max, 1);
  const request = { arena: scheduler.arena, relation, keepsEmpty: plan.keepsEmpty };
  const [result] = await scheduler.runTasks(expandRows, [request], rowCost * relation.length);
  return result;
}

interface ExpandRequest {
  readonly arena: number;
  readonly relation: Relation;
  readonly keepsEmpty: boolean;
}

/** Repeats each row as often as its last column says, or once for each element of it. */
export const expandRows: Task<ExpandRequest, Relation> = {
  name: 'query.expand',
  run({ arena, relation, keepsEmpty }, context): Relation {
    const allocate = context.local(Arenas).get(arena).allocator('a set of rows');
    const { columns, length: inputRows } = concatRelation(relation, allocate);
    const last = columns.length - 1;
    const { type } = relation.layouts[last];
    const element = elementType(type);
    const counts = allocate(Int32Array, inputRows);
    const elements = element && new ElementList(element, allocate);
    let length = 0;
    for (let row = 0; row < inputRows; row++) {
      const over = valueAt(columns[last], row, type);
      const count = elements ? elements.add(over as string | null, keepsEmpty) : Math.max(Number(over), 0);
      length += Math.max(count, Number(keepsEmpty));
      if (length > MAX_ROWS)
        throw new BitloomError('limit', `a function of columns gives at most ${MAX_ROWS} rows in all`);
      counts[row] = count;
    }
    const { rows, numbers } = numberCopies(counts, length, keepsEmpty, allocate);
    const copied = gatherBatch({ length: inputRows, columns: columns.slice(0, last) }, rows, length, allocate);
    const added = elements ? [numbers, elements.finish()] : [numbers];
    const layouts = added.map((vector, i) => layoutOfVector(vector, i === 0 ? INT : (element as SqlType)));
    return relationOf(
      [{ length, columns: [...copied.columns, ...added] }],
      [...relation.layouts.slice(0, last), ...layouts],
    );
  },
};

/** For each of the `length` output rows: the input row that it repeats, and which copy of that row it is. */
function numberCopies(
  counts: Int32Array,
  length: number,
  keepsEmpty: boolean,
  allocate: Allocate,
): { rows: Int32Array; numbers: NumberVector } {
  const [rows, values] = [allocate(Int32Array, length), allocate(Int32Array, length)];
  const nulls = keepsEmpty ? allocate<Uint8Array>(Uint8Array, length) : null;
  for (let row = 0, at = 0; row < counts.length; row++) {
    for (let copy = 0, copies = Math.max(counts[row], Number(keepsEmpty)); copy < copies; copy++, at++) {
      rows[at] = row;
      values[at] = copy;
      if (nulls) nulls[at] = Number(counts[row] === 0);
    }
  }
  return { rows, numbers: { kind: 'number', length, nulls, values } };
}

/** The elements of arrays, end to end. */
class ElementList {
  private readonly type: SqlType;
  private readonly allocate: Allocate;
  private readonly builder: VectorBuilder;

  constructor(type: SqlType, allocate: Allocate) {
    this.type = type;
    this.allocate = allocate;
    this.builder = new VectorBuilder(type);
  }

  /** Gives the number of the array's elements. */
  add(array: string | null, keepsEmpty: boolean): number {
    const values = decodeArray(array ?? '', this.type);
    spend(values.length * ELEMENT_COST);
    for (const value of values) this.builder.push(value);
    if (values.length === 0 && keepsEmpty) this.builder.push(null);
    return values.length;
  }

  finish(): Vector {
    return concatVectors([this.builder.finish()], this.type, this.allocate);
  }
}
