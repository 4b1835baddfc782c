import { dottedName } from '../../core/names.js';
import type { SqlType } from '../../core/values/types.js';
import type { Job, SegmentEntry } from '../catalog.js';
import type { DatabaseState } from './database-state.js';
import { type TableState, withCurrentIndexes } from './table-state.js';

export type JobWork =
  /** The indexes are in the schema from the start; the job gives each segment their files. */
  | { readonly kind: 'index'; readonly indexIds: readonly number[] }
  /** The column keeps its type until one last commit swaps in converted copies of all the segments. */
  | { readonly kind: 'convert'; readonly columnId: number; readonly type: SqlType; readonly zone?: string };

export interface JobRecord extends Job {
  readonly tableId: number;
  /** Null once the job has ended. */
  readonly work: JobWork | null;
  /** Cancelled by an error rather than by a user. */
  readonly failed: boolean;
}

export type OpenJob = JobRecord & { readonly work: JobWork };

/** How many ended jobs are remembered. */
const HISTORY = 200;

export function isOpen(job: JobRecord): job is OpenJob {
  return job.work !== null;
}

export function openJobs(state: DatabaseState, tableId: number): OpenJob[] {
  return state.jobs.filter(isOpen).filter((job) => job.tableId === tableId);
}

/** Records a change. One with no `work` is already done. */
export function addJob(
  state: DatabaseState,
  table: TableState,
  description: string,
  work: JobWork | null,
): DatabaseState {
  const now = Date.now();
  const total = table.sealed.length;
  const job: JobRecord = {
    id: state.nextId,
    tableId: table.id,
    tableName: dottedName(table.schema),
    description,
    state: work ? 'PENDING' : 'FINISHED',
    message: '',
    createTime: now,
    finishTime: work ? null : now,
    done: work ? 0 : total,
    total,
    work,
    failed: false,
  };
  const forgotten = new Set(state.jobs.filter((other) => !isOpen(other)).slice(0, -HISTORY));
  return state.with({ nextId: job.id + 1, jobs: [...state.jobs.filter((other) => !forgotten.has(other)), job] });
}

export function updateJob(state: DatabaseState, id: number, changes: Partial<JobRecord>): DatabaseState {
  return state.with({ jobs: state.jobs.map((job) => (job.id === id ? { ...job, ...changes } : job)) });
}

export function lacksIndexes(segment: SegmentEntry, indexIds: readonly number[]): boolean {
  return indexIds.some((id) => !(id in segment.indexFiles));
}

export function publicJob({ tableId: _tableId, work: _work, failed: _failed, ...job }: JobRecord): Job {
  return job;
}

/** An index job's progress is read off the segments, so it needs no record of its own and survives a crash. */
export function withIndexProgress(state: DatabaseState, job: JobRecord): JobRecord {
  const { work } = job;
  const sealed = state.tableById(job.tableId)?.sealed;
  if (work?.kind !== 'index' || !sealed) return job;
  const done = sealed.filter((segment) => !lacksIndexes(segment, work.indexIds)).length;
  return { ...job, done, total: sealed.length };
}

export function finishJob(state: DatabaseState, job: JobRecord): DatabaseState {
  const total = state.tableById(job.tableId)?.sealed.length ?? 0;
  return updateJob(state, job.id, { state: 'FINISHED', finishTime: Date.now(), done: total, total, work: null });
}

/** Ends a job, and undoes what it had done. */
export function cancelJob(state: DatabaseState, job: OpenJob, message: string, failed = false): DatabaseState {
  const ending = { state: 'CANCELLED', message, failed, finishTime: Date.now(), work: null } as const;
  const ended = updateJob(state, job.id, { ...withIndexProgress(state, job), ...ending });
  return job.work.kind === 'index' ? removeIndexes(ended, job.tableId, job.work.indexIds) : ended;
}

/** Takes indexes out of the schema, the segments, and the jobs that were building them. */
export function removeIndexes(state: DatabaseState, tableId: number, ids: readonly number[]): DatabaseState {
  let next = state;
  for (const job of openJobs(state, tableId)) {
    if (job.work.kind !== 'index') continue;
    const indexIds = job.work.indexIds.filter((id) => !ids.includes(id));
    if (indexIds.length === 0) next = cancelJob(next, job, 'the index was dropped');
    else next = updateJob(next, job.id, { work: { kind: 'index', indexIds } });
  }
  const table = next.tableById(tableId);
  if (!table) return next;
  const schema = { ...table.schema, indexes: table.schema.indexes.filter((index) => !ids.includes(index.id)) };
  return next.withRevised({ ...table, schema, sealed: table.sealed.map((entry) => withCurrentIndexes(entry, schema)) });
}
