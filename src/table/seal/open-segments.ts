// The workers' side of `SegmentSink`.

import { cancelled } from '../../core/errors.js';
import { type Borrowed, borrowedBatch, keep, peek } from '../../core/memory/borrowed.js';
import { awaitedLater } from '../../core/threads/concurrency.js';
import type { Task, ThreadContext } from '../../core/threads/tasks.js';
import type { Batch } from '../../core/vectors/vector.js';
import { concatBatches, constantVector, expandDictionary } from '../../core/vectors/vector-ops.js';
import { columnTypes, type SegmentEntry, type TableSchema } from '../catalog.js';
import { arrangeByKey } from '../keys/arrange.js';
import { sealSegment } from './seal.js';
import type { SegmentTarget } from './segment-target.js';

export type SegmentStep = { readonly id: number } & (
  | { readonly kind: 'open'; readonly target: SegmentTarget }
  /** `columns` has the table's column for each of the batch's vectors. */
  | { readonly kind: 'append'; readonly batch: Borrowed<Batch>; readonly columns: readonly number[] }
  | { readonly kind: 'finish' | 'discard' }
);

/** Steps that are waiting for their segment's writer to take them, each with the way to answer it. */
class Inbox {
  private readonly waiting: { readonly step: SegmentStep; readonly taken: () => void }[] = [];
  private wake: (() => void) | undefined;

  /** Resolves when the writer has done with the step. */
  put(step: SegmentStep): Promise<void> {
    return new Promise((taken) => {
      this.waiting.push({ step, taken });
      this.wake?.();
    });
  }

  /** Yields nothing until `turn` has settled. Each batch is valid only until the next is asked for. */
  async *batches(schema: TableSchema, turn: Promise<unknown>): AsyncGenerator<Borrowed<Batch>> {
    await turn;
    for (;;) {
      if (this.waiting.length === 0) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
      const { step, taken } = this.waiting[0];
      if (step.kind === 'discard') throw cancelled();
      if (step.kind !== 'append') return taken();
      yield wholeRows(step.batch, step.columns, schema);
      this.waiting.shift();
      taken();
    }
  }
}

class OpenSegments {
  /**
   * Settles once this thread's finished segments have encoded all their rows. A new segment waits for that, so that it
   * can reuse their buffers.
   */
  encoded: Promise<unknown> = Promise.resolve();
  readonly byId = new Map<number, { readonly inbox: Inbox; readonly written: Promise<SegmentEntry> }>();
}

/** 'finish' gives the segment. Once 'append' has settled, its batch's memory is free. */
async function runSegmentStep(step: SegmentStep, context: ThreadContext): Promise<SegmentEntry | undefined> {
  const segments = context.local(OpenSegments);
  const { byId } = segments;
  if (step.kind === 'open') {
    const inbox = new Inbox();
    // The next step reports a failure.
    const written = awaitedLater(write(context, step.target, inbox.batches(step.target.schema, segments.encoded)));
    byId.set(step.id, { inbox, written });
    return undefined;
  }
  const open = byId.get(step.id);
  if (!open) throw new Error('the worker that was writing a segment has stopped');
  const taken = Promise.race([open.inbox.put(step), open.written]);
  if (step.kind === 'append') return (await taken) ?? undefined;
  byId.delete(step.id);
  segments.encoded = taken.catch(() => undefined);
  return open.written;
}

export const segmentStepTask: Task<SegmentStep, SegmentEntry | undefined> = {
  name: 'table.segmentStep',
  run: runSegmentStep,
};

async function write(
  context: ThreadContext,
  target: SegmentTarget,
  rows: AsyncIterable<Borrowed<Batch>>,
): Promise<SegmentEntry> {
  const { schema } = target;
  if (schema.keyColumnIds.length === 0) return sealSegment(context, target, rows);
  // Rows that wait to be sorted outlive the block that they came in, so they are copied.
  const batches: Batch[] = [];
  for await (const batch of rows) batches.push(withoutDictionaries(keep(batch)));
  return sealSegment(context, target, [arrangeByKey(concatBatches(batches.splice(0), columnTypes(schema)), schema)]);
}

/** A dictionary that came to the sink may not be sorted, so its codes could not be. */
function withoutDictionaries({ length, columns }: Batch): Batch {
  return {
    length,
    columns: columns.map((vector) => (vector.kind === 'dictionary' ? expandDictionary(vector) : vector)),
  };
}

/** The batch in schema order, with defaults for the columns that the source lacks. */
function wholeRows(batch: Borrowed<Batch>, columns: readonly number[], schema: TableSchema): Borrowed<Batch> {
  const { length, columns: vectors } = peek(batch);
  const given = new Map(columns.map((column, position) => [column, vectors[position]]));
  const filled = schema.columns.map(
    ({ type, defaultValue }, i) => given.get(i) ?? constantVector(defaultValue, type, length),
  );
  return borrowedBatch(length, filled);
}
