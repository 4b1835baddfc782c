import type { SchemaElement } from 'hyparquet';
import { rank } from '../../core/sorting/rank.js';
import type { SqlType } from '../../core/values/types.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew, concatVectors, constantVector, firstRows } from '../../core/vectors/vector-ops.js';
import { byteaFromBytes } from '../binary/byte-values.js';
import { chunkPages, type OpenChunk, type StoredPage } from './pages.js';
import { PageReader } from './read-page.js';
import { meaningOf } from './schema.js';
import type { RowRange } from './slices.js';
import { decodeValues } from './values.js';

/** Of a text dictionary's entries. Queries need them sorted, as any vector's are, but a `SegmentSink` does not. */
export type EntryOrder = 'sorted' | 'as stored';

/** Sorting a text dictionary costs less than copying its entries into every row, if it is small or they repeat. */
const SMALL_DICTIONARY = 4096;
const MIN_REPEATS = 8;
const MAX_KEPT_DICTIONARY = 2 ** 16;

/** Reads a row group's column that is not nested, a range at a time and forwards only. */
export class ParquetColumnReader {
  private readonly pages: Iterator<StoredPage>;
  private readonly rows: number;
  private readonly element: SchemaElement;
  private readonly type: SqlType;
  private readonly order: EntryOrder;
  private dictionary: Vector | undefined;
  private page: PageReader | undefined;
  /** The next row, and the first of the next page. */
  private row = 0;
  private pageEnd = 0;

  constructor(open: OpenChunk, element: SchemaElement, type: SqlType, order: EntryOrder) {
    this.order = order;
    this.pages = chunkPages(open);
    this.rows = open.chunk.values;
    this.element = element;
    this.type = type;
  }

  read({ start, end }: RowRange, allocate: Allocate): Vector {
    if (meaningOf(this.element).kind === 'null') return constantVector(null, this.type, end - start);
    const parts: Vector[] = [];
    for (let row = start; row < end; row = this.row) {
      const page = this.pageAt(row);
      if (row > this.row) page.skip(row - this.row);
      this.row = Math.min(end, this.pageEnd);
      parts.push(page.read(this.row - row, allocate));
    }
    const vector = concatVectors(parts, this.type, parts.length > 1 ? allocate : allocateNew);
    return this.type.kind === 'bytea' ? byteaFromBytes(vector) : vector;
  }

  /** Pages before the row are passed over unread. */
  private pageAt(row: number): PageReader {
    const { element, type, rows } = this;
    while (!this.page || this.pageEnd <= row) {
      const { done, value: page } = this.pages.next();
      if (done) throw new RangeError('a column has fewer rows than its row group');
      const { dictionary_page_header: entries, data_page_header: v1, data_page_header_v2: v2 } = page.header;
      if (entries) {
        this.dictionary ??= asDictionary(
          decodeValues(page.read().content, 'PLAIN', entries.num_values, element),
          type,
          rows,
          this.order,
        );
      }
      const count = (v1 ?? v2)?.num_values ?? 0;
      if (!(count >= 0 && count <= rows)) throw new RangeError('a page has more rows than its row group');
      this.row = this.pageEnd;
      this.pageEnd += count;
      this.page = this.pageEnd > row ? new PageReader(page, element, type, this.dictionary) : undefined;
    }
    return this.page;
  }
}

function asDictionary(entries: Vector, type: SqlType, rows: number, order: EntryOrder): Vector {
  const { length } = entries;
  const most = Math.min(MAX_KEPT_DICTIONARY, Math.max(SMALL_DICTIONARY, rows / MIN_REPEATS));
  if (type.kind !== 'text' || length === 0 || length > most) return entries;
  const { values, codes } = order === 'sorted' ? rank([entries]) : { values: entries, codes: firstRows(length) };
  return { kind: 'dictionary', length, nulls: null, codes: new Uint16Array(codes), dictionary: values as BytesVector };
}
