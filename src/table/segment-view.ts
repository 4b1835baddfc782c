import type { ThreadContext } from '../core/tasks.js';
import { type BitmapIndex, type BloomFilter, buildIndex, openBitmapIndex, openBloomFilter } from '../index/indexes.js';
import type { ColumnReader, FileRef } from '../segment/segment.js';
import { openSegment } from '../segment/segment-reader.js';
import type { ColumnDefinition, DeletedRows, IndexKind, SegmentEntry, TableSchema } from './catalog.js';
import { DefaultColumn } from './default-column.js';

/** The bitmap indexes of segments in memory, by column id. They live as long as the segment's `data`. */
const builtInMemory = new WeakMap<FileRef, Map<number, FileRef>>();

/** One thread's way into one version of a segment. Opens nothing until asked, so making one is cheap. */
export class SegmentView {
  readonly entry: SegmentEntry;
  /** Deleted ones included. */
  readonly rows: number;
  readonly deleted: DeletedRows | null;
  private readonly context: ThreadContext;
  private readonly schema: TableSchema;

  constructor(context: ThreadContext, entry: SegmentEntry, schema: TableSchema) {
    this.context = context;
    this.entry = entry;
    this.schema = schema;
    this.rows = entry.rows;
    this.deleted = entry.deleted;
  }

  /** A column added since the segment was written holds its default in every row. */
  column(definition: ColumnDefinition): ColumnReader {
    const stored = openSegment(this.context, this.entry.data).column(definition.id, definition.type);
    return stored ?? new DefaultColumn(definition, this.rows);
  }

  bitmapIndex(columnId: number): BitmapIndex | undefined {
    const file = this.indexFile('bitmap', columnId);
    return file && openBitmapIndex(this.context, file, this.definition(columnId).type);
  }

  bloomFilter(columnId: number): BloomFilter | undefined {
    const file = this.indexFile('bloom', columnId);
    return file && openBloomFilter(this.context, file, this.definition(columnId).type);
  }

  /** The bytes of an index file for one column. */
  buildIndex(kind: IndexKind, columnId: number): Uint8Array {
    const definition = this.definition(columnId);
    return buildIndex(kind, this.column(definition), definition.type, this.rows);
  }

  definition(columnId: number): ColumnDefinition {
    for (const column of this.schema.columns) if (column.id === columnId) return column;
    throw new Error(`${this.schema.name} has no column ${columnId}`);
  }

  private indexFile(kind: IndexKind, columnId: number): FileRef | undefined {
    for (const index of this.schema.indexes) {
      if (index.columnId !== columnId || index.kind !== kind) continue;
      if (!this.entry.data.memory) return this.entry.indexFiles[index.id];
      return kind === 'bitmap' ? this.bitmapInMemory(columnId) : undefined;
    }
    return undefined;
  }

  private bitmapInMemory(columnId: number): FileRef {
    const { data } = this.entry;
    const files = builtInMemory.get(data) ?? new Map<number, FileRef>();
    let file = files.get(columnId);
    if (!file) {
      const memory = this.buildIndex('bitmap', columnId);
      file = { name: `${data.name}-${columnId}`, size: memory.length, memory };
      builtInMemory.set(data, files.set(columnId, file));
    }
    return file;
  }
}

export function viewSegment(context: ThreadContext, entry: SegmentEntry, schema: TableSchema): SegmentView {
  return new SegmentView(context, entry, schema);
}
