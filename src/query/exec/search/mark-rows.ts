// Evaluates a filter that needs a generated loop, and notes the rows that pass as row sets.

import type { NumberVector } from '../../../core/vectors/vector.js';
import { machineFor } from '../../../core/wasm/machine.js';
import { allocateSet, markRow } from '../../../segment/rows/stored-rows.js';
import { MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import { locate } from '../../compile/frame.js';
import { columnsIn } from '../../expr/trees.js';
import type { Scan } from '../../logical/plan.js';
import { ROW_ID } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import type { Sink, Workspace } from '../pipeline/pipeline.js';
import { skipAnswered } from '../scan/open-scan.js';

/** By segment, the address of a stored set. */
export type Marks = readonly (number | undefined)[];

export interface MarkSpec {
  readonly kind: 'mark';
  readonly marks: Marks;
}

/** For the rows of a scan, each of whose frames lies in one segment. */
export function markSink({ marks }: MarkSpec, { context }: Workspace): Sink<null> {
  const { bytes } = machineFor(context.memory.shared.heap);
  return {
    consume(frame): void {
      const { part, vector } = locate(frame, ROW_ID.column.id);
      const [{ rows }, { values: ids }] = [frame.parts[part], vector as NumberVector];
      const segment = Math.floor(ids[0] / MAX_SEGMENT_ROWS);
      const [set, firstId] = [bytes.subarray(marks[segment]), segment * MAX_SEGMENT_ROWS];
      for (let i = 0; i < frame.count; i++) markRow(set, (ids[rows ? rows[i] : i] - firstId) | 0);
    },
    finish: () => null,
  };
}

/** The rows of some segments that pass a scan's filters. */
export async function markRows(executor: Executor, scan: Scan, segments: ReadonlySet<number>): Promise<Marks> {
  const allocate = executor.scheduler.allocator('a search');
  const marks = scan.table.segments.map(({ rows }, segment) =>
    segments.has(segment) ? allocateSet(rows, allocate).fill(0).byteOffset : undefined,
  );
  const read = columnsIn(scan.filters);
  const plan = { ...scan, columns: [...scan.columns.filter(({ column }) => read.has(column.id)), ROW_ID] };
  const [pipeline] = await executor.open(executor.lower(plan, [ROW_ID.column]), []);
  skipAnswered(pipeline, segments);
  await executor.run(pipeline, { kind: 'mark', marks }, plan);
  return marks;
}
