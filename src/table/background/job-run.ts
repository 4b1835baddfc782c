import { cancelled, throwIfAborted } from '../../core/errors.js';
import { inParallel } from '../../core/threads/concurrency.js';
import type { SegmentEntry } from '../catalog.js';
import type { DatabaseState } from '../state/database-state.js';
import { isOpen, type OpenJob, updateJob } from '../state/job-records.js';
import type { TableState } from '../state/table-state.js';
import type { Staging } from '../write/staging.js';
import type { Writer } from '../write/writer.js';

/** Building an index takes about this many times the memory of the segment's column. */
const COLUMN_COPIES = 3;

/** A job and its table as of one state. */
export interface JobScene {
  readonly state: DatabaseState;
  readonly job: OpenJob;
  readonly table: TableState;
}

/** What every kind of job does as it runs. Each method throws 'cancelled' once the job has ended or must pause. */
export class JobRun {
  readonly writer: Writer;
  readonly id: number;
  readonly staging: Staging;
  private readonly controller = new AbortController();
  private readonly stopped = new Promise((resolve) => this.signal.addEventListener('abort', resolve));

  constructor(writer: Writer, id: number) {
    this.writer = writer;
    this.id = id;
    this.staging = writer.stagings.begin();
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  stop(): void {
    this.controller.abort();
  }

  /** Commits a change, unless the job has ended meanwhile. */
  update(change: (scene: JobScene) => DatabaseState | Promise<DatabaseState>): Promise<void> {
    return this.writer.update((head) => change(this.sceneIn(head)));
  }

  /** Loads that began before now may be writing segments for an older schema. */
  async waitForLoads(): Promise<void> {
    const loads = this.writer.stagings.openFor(this.sceneIn(this.writer.committer.durable).table.id);
    if (loads.length > 0) {
      await this.enter('WAITING_TXN');
      await Promise.race([Promise.all(loads), this.stopped]);
    }
    throwIfAborted(this.signal);
    await this.enter('RUNNING');
  }

  /** Works on some segments of the latest commit, on all threads. */
  async forEachSegment(
    choose: (scene: JobScene) => readonly SegmentEntry[],
    work: (segment: SegmentEntry, scene: JobScene) => Promise<unknown>,
  ): Promise<void> {
    const pin = this.writer.pin();
    try {
      const scene = this.sceneIn(pin.snapshot);
      const segments = choose(scene);
      await inParallel(segments, this.segmentsAtOnce(segments), (segment) => work(segment, scene), this.signal);
    } finally {
      pin.release();
    }
  }

  /**
   * Two for each thread, so that one computes while the other waits for the disk. Fewer if they would not fit in the
   * memory limit, which happens when the segments were written under a higher one.
   */
  private segmentsAtOnce(segments: readonly SegmentEntry[]): number {
    const { size, context } = this.writer.pool;
    const largest = segments.reduce(
      (most, { columnBytes, plainBytes }) => Math.max(most, columnBytes ?? plainBytes),
      1,
    );
    return Math.max(Math.min(2 * size, Math.floor(context.memory.limit / (COLUMN_COPIES * largest))), 1);
  }

  private enter(phase: 'WAITING_TXN' | 'RUNNING'): Promise<void> {
    return this.update(({ state, job }) => (job.state === phase ? state : updateJob(state, job.id, { state: phase })));
  }

  private sceneIn(state: DatabaseState): JobScene {
    const job = state.jobs.filter(isOpen).find(({ id }) => id === this.id);
    const table = job && state.tableById(job.tableId);
    if (!job || !table) throw cancelled();
    return { state, job, table };
  }
}
