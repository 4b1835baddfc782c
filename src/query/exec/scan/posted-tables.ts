import type { ThreadContext } from '../../../core/threads/tasks.js';
import { isTemporaryTable, type Table } from '../../../table/catalog.js';
import type { Pipeline, SourceSpec } from '../pipeline/pipeline.js';
import type { ScanSpec } from './scan-spec.js';

/** A table, or its id if the worker already has that version. */
export type PostedTable = Table | number;

export interface PostedPipeline extends Omit<Pipeline, 'source'> {
  readonly source: Exclude<SourceSpec, ScanSpec> | (Omit<ScanSpec, 'table'> & { readonly table: PostedTable });
}

/**
 * The version of each table that was last sent to each worker. Cloning its segment list and delete bitmaps
 * for every pipeline would cost more than many queries do. Messages arrive in order, so both sides agree.
 */
export class PostedTables {
  private readonly byWorker: Map<number, Table>[] = [];

  post(table: Table, worker: number): PostedTable {
    // Neither side remembers a temporary table, or its rows would outlive its session.
    if (isTemporaryTable(table)) return table;
    this.byWorker[worker] ??= new Map();
    if (this.byWorker[worker].get(table.id) === table) return table.id;
    this.byWorker[worker].set(table.id, table);
    return table;
  }

  postPipeline(pipeline: Pipeline, worker: number): PostedPipeline {
    const { source } = pipeline;
    return source.kind === 'scan'
      ? { ...pipeline, source: { ...source, table: this.post(source.table, worker) } }
      : pipeline;
  }

  /** After a failure, which may have ended the worker. */
  forget(worker: number): void {
    this.byWorker[worker]?.clear();
  }
}

class ReceivedTables {
  readonly byId = new Map<number, Table>();
}

/**
 * The worker's side of `PostedTables`. A task must call it before its first await, so that versions are taken in order.
 */
export function receiveTable(posted: PostedTable, context: ThreadContext): Table {
  const { byId } = context.local(ReceivedTables);
  const table = typeof posted === 'number' ? byId.get(posted) : posted;
  if (!table) throw new Error('the worker was not sent the table');
  if (!isTemporaryTable(table)) byId.set(table.id, table);
  return table;
}

export function receivePipeline(pipeline: PostedPipeline, context: ThreadContext): Pipeline {
  const { source } = pipeline;
  return {
    ...pipeline,
    source: source.kind === 'scan' ? { ...source, table: receiveTable(source.table, context) } : source,
  };
}
