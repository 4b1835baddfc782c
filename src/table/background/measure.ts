import { inParallel } from '../../core/threads/concurrency.js';
import { type Task, TimeSlice } from '../../core/threads/tasks.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { forgetFile } from '../../segment/files/open-files.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import { keyPlaces, liveRows, type SegmentEntry, type TableSchema } from '../catalog.js';
import { pagesOf } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { sizeOfBatch } from '../seal/segment-size.js';
import type { TableState } from '../state/table-state.js';

export const measureColumnsTask: Task<{ segment: SegmentEntry; schema: TableSchema }, number> = {
  name: 'table.measureColumns',
  async run({ segment, schema }, context) {
    const slice = new TimeSlice();
    let columnBytes = 0;
    for (const page of pagesOf(viewSegment(context, segment, schema), schema.columns)) {
      columnBytes += sizeOfBatch(page, keyPlaces(schema)).columnBytes;
      if (slice.expired) await slice.renew();
    }
    forgetFile(context, segment.data.name);
    return columnBytes;
  },
};

/** Format 1 has no `columnBytes`, and without it a wide table's short segments look full. This reads them to find out. */
export function measuredSegments(
  pool: WorkerPool,
  { sealed, schema }: TableState,
  threads: number,
  signal?: AbortSignal,
): Promise<SegmentEntry[]> {
  const measure = async (segment: SegmentEntry): Promise<SegmentEntry> => {
    if (segment.columnBytes !== undefined || liveRows(segment) === MAX_SEGMENT_ROWS) return segment;
    return { ...segment, columnBytes: await pool.run(measureColumnsTask, { segment, schema }) };
  };
  return inParallel(sealed, threads, measure, signal);
}
