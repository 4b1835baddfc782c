import { inParallel } from '../../core/threads/concurrency.js';
import type { SegmentEntry } from '../catalog.js';
import type { StepProgress } from '../progress.js';
import { withColumnType } from '../schema/alter.js';
import { convertSegmentTask } from '../seal/convert.js';
import type { JobWork } from '../state/job-records.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { flushTail } from './append.js';
import type { Workplace } from './staging.js';

export type ConvertWork = Extract<JobWork, { kind: 'convert' }>;

/** Copies a table with one column in a new type. Segments may be copied ahead, while writers go on. */
export class TableConversion {
  private readonly place: Workplace;
  private readonly work: ConvertWork;
  private readonly onProgress: ((progress: StepProgress) => void) | undefined;
  /** The converted segments, by the name of the original's data file. */
  private readonly copies = new Map<string, SegmentEntry>();

  constructor(place: Workplace, work: ConvertWork, onProgress?: (progress: StepProgress) => void) {
    this.place = place;
    this.work = work;
    this.onProgress = onProgress;
  }

  async copy(segment: SegmentEntry, { schema, sealed }: TableState): Promise<SegmentEntry> {
    const { place, work, copies } = this;
    const target = place.staging.target(withColumnType(schema, work));
    const request = { segment, written: schema, target, zone: work.zone };
    const copy = copies.get(segment.data.name) ?? (await place.pool.run(convertSegmentTask, request));
    copies.set(segment.data.name, copy);
    this.onProgress?.({ done: Math.min(copies.size, sealed.length), total: sealed.length });
    return { ...withCurrentIndexes(copy, schema), deleted: segment.deleted };
  }

  /** Copies what is left, and gives the converted table. The caller holds the writer's turn. */
  async finish(unflushed: TableState, signal?: AbortSignal): Promise<TableState> {
    const table = await flushTail(this.place, unflushed);
    const sealed = await inParallel(table.sealed, this.place.pool.size, (segment) => this.copy(segment, table), signal);
    return { ...table, schema: withColumnType(table.schema, this.work), sealed };
  }
}
