import { type Borrowed, peek } from '../../core/memory/borrowed.js';
import { awaitedLater, settleAll } from '../../core/threads/concurrency.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import { type Batch, sliceBatch } from '../../core/vectors/vector.js';
import { forgetFile } from '../../segment/files/open-files.js';
import { type FileRef, PAGE_ROWS } from '../../segment/segment.js';
import { SegmentWriter } from '../../segment/write/segment-writer.js';
import { type IndexDefinition, keyPlaces, type SegmentEntry } from '../catalog.js';
import { sealedFileName } from '../files/file-names.js';
import { viewSegment } from '../read/segment-view.js';
import { GrowingPieces } from '../write/temporary-files.js';
import { GrowingFile } from './growing-file.js';
import { addSizes, EMPTY_SIZE, type RowsSize, sizeOfBatch } from './segment-size.js';
import type { SegmentTarget } from './segment-target.js';

/** Writes files at once and lets their syncs overlap with the work that follows. */
class FileBatch {
  private readonly context: ThreadContext;
  private readonly target: SegmentTarget;
  private readonly writes: Promise<void>[] = [];

  constructor(context: ThreadContext, target: SegmentTarget) {
    this.context = context;
    this.target = target;
  }

  add(kind: 'segment' | 'index', bytes: Uint8Array): FileRef {
    return this.finish(this.begin(kind), bytes);
  }

  begin(kind: 'segment' | 'index'): GrowingFile | GrowingPieces {
    const { filePrefix, temporaryFile } = this.target;
    const name = sealedFileName(filePrefix, kind);
    return temporaryFile ? new GrowingPieces(temporaryFile, name) : new GrowingFile(this.context, name);
  }

  finish(file: GrowingFile | GrowingPieces, rest: Uint8Array): FileRef {
    this.writes.push(awaitedLater(file.finish(rest)));
    return file.ref;
  }

  /** Runs `work`, and waits for every sync. A failed write is reported in preference to what it made `work` throw. */
  async after<T>(work: () => Promise<T>): Promise<T> {
    const result = work();
    await Promise.allSettled([result]);
    await settleAll(this.writes);
    return result;
  }
}

interface IndexRequest {
  readonly target: SegmentTarget;
  readonly segment: SegmentEntry;
  readonly indexes: readonly IndexDefinition[];
}

async function addIndexFiles(
  context: ThreadContext,
  { target, segment, indexes }: IndexRequest,
  output: FileBatch,
): Promise<SegmentEntry['indexFiles']> {
  const view = viewSegment(context, segment, target.schema);
  const slice = new TimeSlice();
  const files: Record<number, FileRef> = {};
  for (const { id, kind, columnId } of indexes) {
    if (slice.expired) await slice.renew();
    files[id] = output.add('index', view.buildIndex(kind, columnId));
  }
  return files;
}

export const buildIndexesTask: Task<IndexRequest, SegmentEntry['indexFiles']> = {
  name: 'table.buildIndexes',
  run(request, context) {
    const output = new FileBatch(context, request.target);
    return output.after(() => addIndexFiles(context, request, output));
  },
};

/** A batch's memory may be reused as soon as the next is asked for. */
type BorrowedBatches = Iterable<Borrowed<Batch>> | AsyncIterable<Borrowed<Batch>>;

async function appendAll(writer: SegmentWriter, batches: BorrowedBatches, keys: readonly number[]): Promise<RowsSize> {
  const slice = new TimeSlice();
  let size = EMPTY_SIZE;
  for await (const batch of batches) {
    size = addSizes(size, sizeOfBatch(batch, keys));
    for (let start = 0; start < batch.length; start += PAGE_ROWS) {
      writer.append(sliceBatch(peek(batch), start, Math.min(start + PAGE_ROWS, batch.length)));
      if (slice.expired) await slice.renew();
    }
  }
  return size;
}

/** Writes rows, in the order given, as one segment with all of the schema's indexes. There must be at least one. */
export async function sealSegment(
  context: ThreadContext,
  target: SegmentTarget,
  batches: BorrowedBatches,
): Promise<SegmentEntry> {
  const { columns, indexes } = target.schema;
  const output = new FileBatch(context, target);
  const file = output.begin('segment');
  const writer = new SegmentWriter(columns, (bytes) => file.append(bytes), target.heldBytes);
  let data: FileRef;
  let size: RowsSize;
  try {
    size = await appendAll(writer, batches, keyPlaces(target.schema));
    data = output.finish(file, writer.finish());
  } catch (error) {
    await file.abandon();
    throw error;
  }
  const segment: SegmentEntry = { ...size, data, indexFiles: {}, deleted: null };
  try {
    return {
      ...segment,
      indexFiles: await output.after(() => addIndexFiles(context, { target, segment, indexes }, output)),
    };
  } finally {
    // A long load would otherwise fill the cache with pages that no query has asked for.
    forgetFile(context, data.name);
  }
}
