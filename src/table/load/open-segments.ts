// The workers' side of `SegmentSink`.
import type { ThreadContext } from '../../core/tasks.js';
import type { Batch } from '../../core/vector.js';
import { concatBatches, constantVector } from '../../core/vector-ops.js';
import type { SegmentEntry } from '../catalog.js';
import { SegmentBuilder, type SegmentTarget } from '../segment-builder.js';

export type SegmentStep = { readonly id: number } & (
  | { readonly kind: 'open'; readonly target: SegmentTarget }
  /** `columns` has the table's column for each of the batch's vectors. */
  | { readonly kind: 'append'; readonly batch: Batch; readonly columns: readonly number[] }
  | { readonly kind: 'finish' | 'discard' }
);

interface OpenSegment {
  readonly target: SegmentTarget;
  readonly builder: SegmentBuilder;
  /** Steps arrive without waiting for each other, and must run in order. */
  last: Promise<unknown>;
}

class OpenSegments {
  readonly byId = new Map<number, OpenSegment>();
}

/** Only 'finish' gives segments. */
export async function runSegmentStep(step: SegmentStep, context: ThreadContext): Promise<readonly SegmentEntry[]> {
  const { byId } = context.local(OpenSegments);
  if (step.kind === 'open') {
    byId.set(step.id, { target: step.target, builder: new SegmentBuilder(context, step.target), last: Promise.resolve() });
    return [];
  }
  const open = byId.get(step.id);
  if (!open) throw new Error('the worker that was writing a segment has stopped');
  if (step.kind === 'append') {
    open.last = open.last.then(() => open.builder.append(wholeRows(step.batch, step.columns, open.target)));
  } else byId.delete(step.id);
  await open.last;
  return step.kind === 'finish' ? open.builder.finish() : [];
}

/** With defaults for the columns that the source lacks. */
function wholeRows({ length, columns: vectors }: Batch, columns: readonly number[], { schema }: SegmentTarget): Batch {
  const given = new Map(columns.map((column, position) => [column, vectors[position]]));
  const batch = {
    length,
    columns: schema.columns.map(({ type, defaultValue }, i) => given.get(i) ?? constantVector(defaultValue, type, length)),
  };
  if (schema.keyColumnIds.length === 0) return batch;
  // Rows that wait to be sorted outlive the block that they came in.
  const types = schema.columns.map((column) => column.type);
  return concatBatches([batch], types, (type, size) => new type(size));
}
