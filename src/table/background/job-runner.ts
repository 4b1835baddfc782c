import { BitloomError, closedError, throwIfAborted } from '../../core/errors.js';
import type { Job } from '../catalog.js';
import { ignoreFailure } from '../files/disk.js';
import type { StepProgress, Watch } from '../progress.js';
import { cancelJob, isOpen, type JobRecord, type OpenJob, publicJob, withIndexProgress } from '../state/job-records.js';
import type { Writer } from '../write/writer.js';
import { runConvertJob } from './convert-job.js';
import { runIndexJob } from './index-job.js';
import { JobRun } from './job-run.js';

interface Active {
  readonly run: JobRun;
  readonly done: Promise<void>;
}

/** Runs each table's jobs in order, and different tables' side by side. */
export class JobRunner {
  private readonly writer: Writer;
  /** By table id. */
  private readonly active = new Map<number, Active>();
  /**
   * Errors by job id. They are kept in memory too, since a full disk can fail both a job and the commit that records
   * its failure.
   */
  private readonly failures = new Map<number, Error>();
  private readonly unreported = new Set<number>();
  private readonly progress = new Map<number, StepProgress>();
  private readonly listeners = new Set<() => void>();

  constructor(writer: Writer) {
    this.writer = writer;
  }

  /** Called after each commit. */
  wake(): void {
    const open = this.writer.committer.durable.jobs.filter(isOpen);
    for (const { run } of this.active.values()) if (!open.some((job) => job.id === run.id)) run.stop();
    for (const job of open) {
      if (!this.writer.closing && !this.active.has(job.tableId) && !this.failures.has(job.id)) this.start(job);
    }
    this.notify();
  }

  /** Commits the job failures that could not be recorded when they happened. */
  async recordFailures(): Promise<void> {
    const failed = (job: OpenJob): Error | undefined => this.failures.get(job.id);
    if (!this.writer.committer.durable.jobs.filter(isOpen).some(failed)) return;
    await this.writer
      .update((head) =>
        head.jobs.filter(isOpen).reduce((state, job) => {
          const failure = failed(job);
          return failure ? cancelJob(state, job, failure.message, true) : state;
        }, head),
      )
      .catch(ignoreFailure);
  }

  list(): JobRecord[] {
    const state = this.writer.committer.durable;
    return state.jobs.map((record) => {
      if (!isOpen(record)) return record;
      const job = { ...withIndexProgress(state, record), ...this.progress.get(record.id) };
      const failure = this.failures.get(job.id);
      return failure ? { ...job, state: 'CANCELLED', message: failure.message, failed: true, work: null } : job;
    });
  }

  async wait(ids: readonly number[] | undefined, { signal, onProgress }: Watch<readonly Job[]>): Promise<void> {
    const wanted = new Set(
      ids ?? [
        ...this.unreported,
        ...this.list()
          .filter(isOpen)
          .map((job) => job.id),
      ],
    );
    for (;;) {
      throwIfAborted(signal);
      const jobs = this.list().filter((job) => wanted.has(job.id));
      if (jobs.length > 0) onProgress?.(jobs.map(publicJob));
      if (!jobs.some(isOpen)) return this.report(jobs);
      if (this.writer.closing) throw closedError();
      await this.nextChange(signal);
    }
  }

  /** The steps under way finish and commit. The rest waits for the next writable open. */
  async stop(): Promise<void> {
    const active = [...this.active.values()];
    for (const { run } of active) run.stop();
    await Promise.all(active.map(({ done }) => done));
    this.notify();
  }

  private start(job: OpenJob): void {
    const run = new JobRun(this.writer, job.id);
    const done = this.perform(run, job).finally(() => {
      run.staging.release();
      this.progress.delete(job.id);
      this.active.delete(job.tableId);
      this.wake();
    });
    this.active.set(job.tableId, { run, done });
  }

  private async perform(run: JobRun, { id, work }: OpenJob): Promise<void> {
    const onProgress = (progress: StepProgress): void => {
      this.progress.set(id, progress);
      this.notify();
    };
    try {
      await (work.kind === 'index' ? runIndexJob(run) : runConvertJob(run, work, onProgress));
    } catch (error) {
      const ended = !this.writer.committer.head.jobs.some((job) => job.id === id && isOpen(job));
      // An ended job looks open until that commit is durable, and must not be started again before then.
      if (ended) await this.writer.update((head) => head).catch(ignoreFailure);
      if (ended || run.signal.aborted) return;
      this.failures.set(id, error as Error);
      this.unreported.add(id);
      await this.recordFailures();
    }
  }

  private report(jobs: readonly JobRecord[]): void {
    for (const { id } of jobs) this.unreported.delete(id);
    const job = jobs.find(({ failed }) => failed);
    if (!job) return;
    const cause = this.failures.get(job.id);
    const message = `job ${job.id} on table "${job.tableName}" (${job.description}) failed: ${job.message}`;
    throw cause instanceof BitloomError
      ? new BitloomError(cause.code, message, cause.details, { cause })
      : new BitloomError('io', message, {}, { cause });
  }

  private nextChange(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const listener = (): void => {
        this.listeners.delete(listener);
        signal?.removeEventListener('abort', listener);
        resolve();
      };
      this.listeners.add(listener);
      signal?.addEventListener('abort', listener);
    });
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
