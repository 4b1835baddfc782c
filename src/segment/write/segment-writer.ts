import { sum } from '../../core/sum.js';
import type { SqlType } from '../../core/values/types.js';
import { isString } from '../../core/values/types.js';
import { type Batch, sliceVector } from '../../core/vectors/vector.js';
import { encodeMessage } from '../files/message-pack.js';
import { type Drain, SealedWriter } from '../files/sealed-writer.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../segment.js';
import { SEGMENT_FORMAT, type SegmentFooter } from '../segment-format.js';
import { BytesWriter } from './bytes-writer.js';
import { ColumnPages, type ColumnWriter } from './column-pages.js';
import { NumberWriter } from './number-writer.js';

export interface SegmentColumn {
  readonly id: number;
  readonly type: SqlType;
}

/** Encodes rows into a segment's data file, a page at a time. After an error it must be discarded. */
export class SegmentWriter {
  rows = 0;
  private readonly out: SealedWriter;
  private readonly columns: readonly SegmentColumn[];
  private readonly writers: readonly ColumnWriter[];
  private readonly dictionaryBudget: number;

  /** `dictionaryBudget` is the memory that all columns' dictionaries, and the codes that wait for them, may take. */
  constructor(columns: readonly SegmentColumn[], drain?: Drain, dictionaryBudget = Infinity) {
    this.dictionaryBudget = dictionaryBudget;
    this.out = new SealedWriter(SEGMENT_FORMAT, drain);
    this.columns = columns;
    this.writers = columns.map(({ type }) => {
      const pages = new ColumnPages(this.out, type);
      return isString(type) ? new BytesWriter(pages) : new NumberWriter(pages);
    });
  }

  /** Copies the rows, so the batch's memory is free for reuse. Its columns are in the constructor's order. */
  append(batch: Batch): void {
    if (this.rows + batch.length > MAX_SEGMENT_ROWS) throw new RangeError('too many rows for one segment');
    for (let start = 0; start < batch.length; ) {
      const end = Math.min(batch.length, start + PAGE_ROWS - (this.rows % PAGE_ROWS));
      this.rows += end - start;
      for (const [column, writer] of this.writers.entries()) {
        writer.append(sliceVector(batch.columns[column], start, end));
        if (this.rows % PAGE_ROWS === 0) writer.endPage();
      }
      if (this.rows % PAGE_ROWS === 0 && this.rows < MAX_SEGMENT_ROWS) this.limitDictionaries();
      start = end;
    }
  }

  /** The largest go first: they free the most, and save queries the least. */
  private limitDictionaries(): void {
    let held = sum(this.writers, (writer) => writer.dictionaryBytes);
    for (const writer of this.writers.toSorted((a, b) => b.dictionaryBytes - a.dictionaryBytes)) {
      if (held <= this.dictionaryBudget) return;
      held -= writer.dictionaryBytes;
      writer.dropDictionary();
    }
  }

  /** The file's bytes, but for those that have been drained. */
  finish(): Uint8Array {
    const descriptions = this.writers.map((writer) => {
      if (this.rows % PAGE_ROWS !== 0) writer.endPage();
      return encodeMessage(writer.finish());
    });
    const columns = descriptions.flatMap((packed, i) => [this.columns[i].id, this.out.append(packed), packed.length]);
    return this.out.finish({ rows: this.rows, columns } satisfies SegmentFooter);
  }
}
