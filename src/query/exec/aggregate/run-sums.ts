// Where a frame's rows lie in long runs, a column is summed along each run, with no row number read.
import { perArrayKind } from '../../../core/array-kernels.js';
import type { NumberArray, NumberVector } from '../../../core/vector.js';
import type { Allocate } from '../../../core/vector-ops.js';
import { type Frame, locate } from '../../compile/frame.js';
import type { Scope } from '../../compile/scope.js';
import type { ColumnExpr } from '../../expr/expr.js';
import type { State } from './group-format.js';
import type { GroupTable } from './group-table.js';

/** Shorter runs, on average, cost more in mispredicted ends than they save. */
const MIN_RUN_ROWS = 64;

export type ColumnSum = State & { readonly argument: ColumnExpr };

/** Whether it sums a column with no NULL, exactly in one double, and so in any order. */
export function isColumnSum(scope: Scope, state: State): state is ColumnSum {
  const { argument } = state;
  return state.kind === 'sum' && state.limbs === 1 && argument?.kind === 'column' && !scope.layoutOf(argument).nullable;
}

/** Adds the frame to the group at `table.current`. Returns false, having done nothing, if its rows do not suit. */
export function sumRuns(sums: readonly ColumnSum[], frame: Frame, table: GroupTable, allocate: Allocate): boolean {
  const runs = frame.parts.length === 1 && runsOf(frame.parts[0].rows, frame.count, allocate);
  if (!runs) return false;
  const vectors = sums.map(({ argument }) => locate(frame, argument.id).vector);
  if (!vectors.every((vector): vector is NumberVector => vector.kind === 'number')) return false;
  for (const [i, { values }] of vectors.entries()) {
    const isPaired = values instanceof Uint16Array && values.byteOffset % 4 === 0;
    table.records[table.current + sums[i].at] += isPaired ? sumInPairs(values, runs) : sumAlong(values)(values, runs);
  }
  return true;
}

/** Each run's start and end. Undefined if they are short. */
function runsOf(rows: Int32Array | null, count: number, allocate: Allocate): Int32Array | undefined {
  if (!rows) return Int32Array.of(0, count);
  const runs = allocate(Int32Array, 2 * Math.floor(count / MIN_RUN_ROWS));
  let used = 0;
  for (let i = 0; i < count; ) {
    if (used === runs.length) return undefined;
    let next = rows[i];
    runs[used++] = next;
    for (; i < count && rows[i] === next; i++) next++;
    runs[used++] = next;
  }
  return runs.subarray(0, used);
}

const sumAlong = perArrayKind((values: NumberArray, runs: Int32Array): number => {
  let total = 0;
  for (let run = 0; run < runs.length; run += 2) {
    const end = runs[run + 1];
    let i = runs[run];
    for (; i <= end - 8; i += 8) {
      const first = values[i] + values[i + 1] + (values[i + 2] + values[i + 3]);
      total += first + (values[i + 4] + values[i + 5] + (values[i + 6] + values[i + 7]));
    }
    for (; i < end; i++) total += values[i];
  }
  return total;
});

/** Reads two values at a time. A run is a page at most, so neither half's sum passes 31 bits. */
function sumInPairs(values: Uint16Array, runs: Int32Array): number {
  const pairs = new Int32Array(values.buffer, values.byteOffset, values.length >> 1);
  let total = 0;
  for (let run = 0; run < runs.length; run += 2) {
    const [start, end] = [runs[run], runs[run + 1]];
    let wrapped = 0;
    let high = 0;
    let at = (start + 1) >> 1;
    for (const last = (end >> 1) - 4; at <= last; at = (at + 4) | 0) {
      const a = pairs[at];
      const b = pairs[(at + 1) | 0];
      const c = pairs[(at + 2) | 0];
      const d = pairs[(at + 3) | 0];
      wrapped = (wrapped + a + b + c + d) | 0;
      high = (high + (a >>> 16) + (b >>> 16) + (c >>> 16) + (d >>> 16)) | 0;
    }
    total += high + ((wrapped - (high << 16)) | 0) + (start & 1) * values[start];
    for (let i = 2 * at; i < end; i++) total += values[i];
  }
  return total;
}
