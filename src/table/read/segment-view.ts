import type { ThreadContext } from '../../core/threads/tasks.js';
import { machineFor } from '../../core/wasm/machine.js';
import {
  type BitmapIndex,
  type BloomFilter,
  buildIndex,
  openBitmapIndex,
  openBloomFilter,
  openTermIndex,
  type TermIndex,
} from '../../index/indexes.js';
import { termKindOf } from '../../index/kinds.js';
import { openSegment } from '../../segment/read/segment-reader.js';
import { removeDeleted } from '../../segment/rows/deleted-rows.js';
import { allPages, type PageMask } from '../../segment/rows/pages.js';
import { RowSet } from '../../segment/rows/row-set.js';
import type { ColumnReader, FileRef } from '../../segment/segment.js';
import { SegmentWriter } from '../../segment/write/segment-writer.js';
import {
  type ColumnDefinition,
  columnWithId,
  type DeletedRows,
  type IndexKind,
  type SegmentEntry,
  type TableSchema,
  termIndexOf,
} from '../catalog.js';
import { DefaultColumn } from './default-column.js';
import { PART_COLUMN, PartColumn } from './parts.js';

/** An in-memory file whose bytes are built only if the thread has no cached reader of that name. */
class LazyFile implements FileRef {
  readonly name: string;
  private readonly make: () => Uint8Array;
  private bytes: Uint8Array | undefined;

  constructor(name: string, make: () => Uint8Array) {
    this.name = name;
    this.make = make;
  }

  get memory(): Uint8Array {
    this.bytes ??= this.make();
    return this.bytes;
  }

  get size(): number {
    return this.memory.length;
  }
}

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
    const { pageParts } = this.entry;
    if (pageParts && definition.id === PART_COLUMN.id) return new PartColumn(pageParts, this.rows);
    const stored = openSegment(this.context, this.dataFile(definition)).column(definition.id, definition.type);
    return stored ?? new DefaultColumn(definition, this.rows);
  }

  bitmapIndex(columnId: number): BitmapIndex | undefined {
    const file = this.indexFile('bitmap', columnId);
    return file && openBitmapIndex(this.context, file, this.definition(columnId).type);
  }

  /** The index of an array's elements, a text's words or the paths of JSON. */
  termIndex(columnId: number): TermIndex | undefined {
    const file = this.indexFile(termKindOf(this.definition(columnId).type), columnId);
    return file && openTermIndex(this.context, file);
  }

  /** Whether the table has one. This segment may not have it yet. */
  hasTermIndex(definition: ColumnDefinition): boolean {
    return termIndexOf(this.schema, definition) !== undefined;
  }

  bloomFilter(columnId: number): BloomFilter | undefined {
    const file = this.indexFile('bloom', columnId);
    return file && openBloomFilter(this.context, file, this.definition(columnId).type);
  }

  /** A new set, which the caller must release. Deleted rows are in it. */
  rowsOfPages(pages: PageMask): RowSet {
    return RowSet.ofPages(machineFor(this.context.memory.shared.heap), pages, this.rows);
  }

  removeDeleted(rows: RowSet): void {
    if (this.deleted) removeDeleted(this.context, rows, this.deleted.words);
  }

  /** As `rowsOfPages`, without the deleted ones. */
  liveRows(pages = allPages(this.rows)): RowSet {
    const rows = this.rowsOfPages(pages);
    this.removeDeleted(rows);
    return rows;
  }

  /** The bytes of an index file for one column. */
  buildIndex(kind: IndexKind, columnId: number): Uint8Array {
    const definition = this.definition(columnId);
    return buildIndex(kind, this.column(definition), definition.type, this.rows, this.entry.unflushed !== undefined);
  }

  definition(columnId: number): ColumnDefinition {
    const column = columnWithId(this.schema, columnId);
    if (column) return column.definition;
    throw new Error(`${this.schema.name} has no column ${columnId}`);
  }

  /** Unflushed rows are encoded a column at a time, so a query pays only for those that it reads. */
  private dataFile(definition: ColumnDefinition): FileRef {
    const { data, unflushed } = this.entry;
    if (!unflushed) return data;
    return new LazyFile(`${data.name}-${definition.id}`, () => {
      const place = this.schema.columns.findIndex((column) => column.id === definition.id);
      const writer = new SegmentWriter([definition]);
      writer.append({ length: unflushed.length, columns: [unflushed.columns[place]] });
      return writer.finish();
    });
  }

  private indexFile(kind: IndexKind, columnId: number): FileRef | undefined {
    const { data, indexFiles, unflushed } = this.entry;
    const index = columnWithId(this.schema, columnId)?.indexes[kind];
    if (!index || !unflushed) return index && indexFiles[index.id];
    // A Bloom filter would cost more to build than the scan that it might save.
    if (kind === 'bloom') return undefined;
    // The cache's name for the index leaves out its id, which a rollback may free for another index.
    return new LazyFile(`${data.name}-${columnId}-${kind}`, () => this.buildIndex(kind, columnId));
  }
}

export function viewSegment(context: ThreadContext, entry: SegmentEntry, schema: TableSchema): SegmentView {
  return new SegmentView(context, entry, schema);
}
