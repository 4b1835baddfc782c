import type { ThreadContext } from '../../core/threads/tasks.js';
import type { SqlType } from '../../core/values/types.js';
import { openSealed } from '../files/open-files.js';
import type { SealedFile } from '../files/sealed-file.js';
import type { ColumnReader, FileRef } from '../segment.js';
import { type ColumnDescription, SEGMENT_FORMAT, type SegmentFooter } from '../segment-format.js';
import { StoredColumn } from './stored-column.js';

class SegmentReader {
  readonly rows: number;
  private readonly file: SealedFile<SegmentFooter>;
  private readonly columns = new Map<number, ColumnReader>();

  constructor(file: SealedFile<SegmentFooter>) {
    this.file = file;
    this.rows = file.footer.rows;
  }

  /** Undefined if the segment lacks the column. `type` may be wider than the one written, if values stay the same. */
  column(id: number, type: SqlType): ColumnReader | undefined {
    return this.columns.get(id) ?? this.openColumn(id, type);
  }

  /** Checks every byte of the file. */
  verify(): void {
    this.file.verify();
  }

  private openColumn(id: number, type: SqlType): ColumnReader | undefined {
    const { columns } = this.file.footer;
    for (let at = 0; at < columns.length; at += 3) {
      if (columns[at] !== id) continue;
      const description = this.file.readMessage<ColumnDescription>(columns[at + 1], columns[at + 2]);
      const column = new StoredColumn(this.file, id, description, type, this.rows);
      this.columns.set(id, column);
      return column;
    }
    return undefined;
  }
}

function createReader(file: SealedFile<SegmentFooter>): SegmentReader {
  return new SegmentReader(file);
}

/** This thread's reader of a segment. The first call reads the footer, and later ones only look it up. */
export function openSegment(context: ThreadContext, ref: FileRef): SegmentReader {
  return openSealed(context, ref, SEGMENT_FORMAT, createReader);
}
