import { sliceBorrowed } from '../../core/borrowed.js';
import type { SegmentEntry } from '../catalog.js';
import type { SegmentTarget } from '../segment-builder.js';
import { plainSize } from '../state/plain-size.js';
import type { SegmentStep } from './open-segments.js';
import { LONG_VALUE_BYTES, type Load, type Piece } from './row-source.js';
import { segmentStepTask } from './tasks.js';

/** Rows waiting to be encoded may take the least of these amounts of memory and this share of the limit. */
const BACKLOG_BYTES_PER_WORKER = 32 * 2 ** 20;
const MAX_BACKLOG_BYTES = 128 * 2 ** 20;
const BACKLOG_SHARE = 1 / 4;

/** Bounds the memory of segments that are being built, and the files that are open. */
const MAX_OPEN_SEGMENTS = 4;

let nextId = 0;

/**
 * Turns pieces into full segments, in order. Each segment is built by one worker as its rows arrive. If parsing
 * outruns that worker, the backlog reaches into the next segment, and so the next worker joins in.
 */
export class SegmentSink {
  private readonly load: Load;
  private readonly target: SegmentTarget;
  private readonly segments: Promise<SegmentEntry | undefined>[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private current: { readonly id: number; readonly worker: number; rows: number; bytes: number } | undefined;
  private openSegments = 0;
  private backlog = 0;
  private failure: { readonly error: unknown } | undefined;

  constructor(load: Load, target: SegmentTarget) {
    this.load = load;
    this.target = target;
  }

  /** Resolves when there is room for more. */
  async add({ batches, columns, block, bytes }: Piece): Promise<void> {
    const { segmentRows, segmentBytes } = this.target;
    const appends: Promise<unknown>[] = [];
    for (const batch of batches) {
      for (let start = 0; start < batch.length; ) {
        if (!this.current) await this.waitUntil(() => this.openSegments < MAX_OPEN_SEGMENTS);
        const segment = this.current ?? this.open();
        const end = Math.min(batch.length, start + segmentRows - segment.rows);
        const rows = sliceBorrowed(batch, start, end);
        appends.push(this.step({ kind: 'append', id: segment.id, batch: rows, columns }, segment.worker));
        segment.rows += rows.length;
        segment.bytes += plainSize(rows);
        start = end;
        // Long text shrinks little, and its page stays in memory until it ends.
        const longText = segment.bytes > segment.rows * columns.length * LONG_VALUE_BYTES;
        const mostBytes = longText ? segmentBytes / 2 : segmentBytes;
        if (segment.rows === segmentRows || segment.bytes >= mostBytes) this.close('finish');
      }
    }
    this.backlog += bytes;
    const release = (): void => {
      this.backlog -= bytes;
      this.load.blocks.give(block);
    };
    this.track(Promise.allSettled(appends).then(release));
    const { size, context } = this.load.pool;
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
    this.current = { id: nextId++, worker: this.segments.length % this.load.pool.size, rows: 0, bytes: 0 };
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
    const result = this.load.pool.run(segmentStepTask, step, worker);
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
