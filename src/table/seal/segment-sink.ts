import { type Borrowed, sliceBorrowed } from '../../core/memory/borrowed.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import type { SegmentEntry } from '../catalog.js';
import { type SegmentStep, segmentStepTask } from './open-segments.js';
import { SegmentGauge, sizeOfBatch } from './segment-size.js';
import type { SegmentTarget } from './segment-target.js';

/**
 * The backlog is the rows that were sent to workers and are not yet encoded. Its size is bounded for each worker, in
 * all, and as a share of the memory limit.
 */
const BACKLOG_BYTES_PER_WORKER = 32 * 2 ** 20;
const MAX_BACKLOG_BYTES = 128 * 2 ** 20;
const BACKLOG_SHARE = 1 / 4;

/** Bounds the memory of segments that are being built, and the files that are open. */
const MAX_OPEN_SEGMENTS = 4;

let nextId = 0;

interface Delivery {
  /** Their dictionaries need not be sorted, since entries are only looked up. */
  readonly batches: readonly Borrowed<Batch>[];
  /** For each of a batch's vectors, its column in the table. The other columns get their defaults. */
  readonly columns: readonly number[];
  /** The memory that the batches take. */
  readonly bytes: number;
}

/**
 * Turns a stream of rows into segments, for loads and large statements alike. `SegmentGauge` says where each ends.
 * One worker builds a segment as its rows arrive. If rows come faster than it encodes them, the next segment starts on
 * another worker before the first is done. Segments keep the order of the input, since a later row wins over an earlier
 * one with its key.
 */
export class SegmentSink {
  private readonly pool: WorkerPool;
  private readonly target: SegmentTarget;
  private readonly segments: Promise<SegmentEntry | undefined>[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private current: { readonly id: number; readonly worker: number; gauge: SegmentGauge } | undefined;
  private openSegments = 0;
  private backlog = 0;
  private failure: { readonly error: unknown } | undefined;

  constructor(pool: WorkerPool, target: SegmentTarget) {
    this.pool = pool;
    this.target = target;
  }

  /** Resolves when there is room for more. `release` is called once the batches' memory is free. */
  async add({ batches, columns, bytes }: Delivery, release?: () => void): Promise<void> {
    const { segmentRows, schema } = this.target;
    // A keyed table's rows arrive unsorted, so the worker holds all their columns until it can sort them.
    const sorted = schema.keyColumnIds.length > 0 ? [...columns.keys()] : [];
    const appends: Promise<unknown>[] = [];
    for (const batch of batches) {
      for (let start = 0; start < batch.length; ) {
        const room = Math.min(PAGE_ROWS, segmentRows - (this.current?.gauge.size.rows ?? 0));
        const rows = sliceBorrowed(batch, start, Math.min(batch.length, start + room));
        const size = sizeOfBatch(rows, sorted);
        if (this.current && this.current.gauge.plus(size).fullness > 1) this.close('finish');
        if (!this.current) await this.waitUntil(() => this.openSegments < MAX_OPEN_SEGMENTS);
        const segment = this.current ?? this.open();
        appends.push(this.step({ kind: 'append', id: segment.id, batch: rows, columns }, segment.worker));
        segment.gauge = segment.gauge.plus(size);
        if (segment.gauge.fullness >= 1) this.close('finish');
        start += rows.length;
      }
    }
    this.backlog += bytes;
    const taken = (): void => {
      this.backlog -= bytes;
      release?.();
    };
    this.track(Promise.allSettled(appends).then(taken));
    const { size, context } = this.pool;
    const room = Math.min(MAX_BACKLOG_BYTES, size * BACKLOG_BYTES_PER_WORKER, context.memory.limit * BACKLOG_SHARE);
    await this.waitUntil(() => this.backlog <= room);
  }

  async finish(): Promise<SegmentEntry[]> {
    this.close('finish');
    await this.waitUntil(() => this.running.size === 0);
    return (await Promise.all(this.segments)).filter((segment) => segment !== undefined);
  }

  /** Gives up the segment being filled, and waits until no worker is writing. Harmless after `finish`. */
  async stop(): Promise<void> {
    this.close('discard');
    await Promise.all(this.running);
  }

  private open(): NonNullable<SegmentSink['current']> {
    const gauge = new SegmentGauge(this.target, this.target.schema.columns.length);
    this.current = { id: nextId++, worker: this.segments.length % this.pool.size, gauge };
    this.openSegments++;
    this.step({ kind: 'open', id: this.current.id, target: this.target }, this.current.worker);
    return this.current;
  }

  private close(kind: 'finish' | 'discard'): void {
    if (!this.current) return;
    const written = this.step({ kind, id: this.current.id }, this.current.worker);
    this.segments.push(written);
    this.track(written.then(() => this.openSegments--));
    this.current = undefined;
  }

  private step(step: SegmentStep, worker: number): Promise<SegmentEntry | undefined> {
    const result = this.pool.run(segmentStepTask, step, worker);
    this.track(result);
    return result;
  }

  private track(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work
      .catch((error: unknown) => {
        this.failure ??= { error };
      })
      .then(() => this.running.delete(settled));
    this.running.add(settled);
  }

  private async waitUntil(ready: () => boolean): Promise<void> {
    while (!this.failure && !ready()) await Promise.race(this.running);
    if (this.failure) throw this.failure.error;
  }
}
