import type { ThreadContext } from '../../../core/tasks.js';
import type { Table } from '../../../table/catalog.js';
import type { Pipeline, SourceSpec } from '../pipeline/pipeline.js';
import type { ScanSpec } from './scan-spec.js';

/** A scan's table is given by its id if the worker already has that version. */
export interface PostedPipeline extends Omit<Pipeline, 'source'> {
  readonly source: Exclude<SourceSpec, ScanSpec> | (Omit<ScanSpec, 'table'> & { readonly table: Table | number });
}

/**
 * The version of each table that was last sent to each worker. Cloning its segment list and delete bitmaps
 * for every pipeline would cost more than many queries do. Messages arrive in order, so both sides agree.
 */
export class PostedTables {
  private readonly byWorker: Map<number, Table>[] = [];

  post(pipeline: Pipeline, worker: number): PostedPipeline {
    const { source } = pipeline;
    if (source.kind !== 'scan') return pipeline;
    this.byWorker[worker] ??= new Map();
    const { table } = source;
    if (this.byWorker[worker].get(table.id) === table) return { ...pipeline, source: { ...source, table: table.id } };
    this.byWorker[worker].set(table.id, table);
    return pipeline;
  }

  /** After a failure, which may have ended the worker. */
  forget(worker: number): void {
    this.byWorker[worker]?.clear();
  }
}

class ReceivedTables {
  readonly byId = new Map<number, Table>();
}

/** Must run before the task first awaits. */
export function receivePipeline(pipeline: PostedPipeline, context: ThreadContext): Pipeline {
  const { source } = pipeline;
  if (source.kind !== 'scan') return { ...pipeline, source };
  const { byId } = context.local(ReceivedTables);
  const table = typeof source.table === 'number' ? byId.get(source.table) : source.table;
  if (!table) throw new Error('the worker was not sent the table');
  byId.set(table.id, table);
  return { ...pipeline, source: { ...source, table } };
}
