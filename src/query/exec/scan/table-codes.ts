import { perArrayKind } from '../../../core/array-kernels.js';
import { ByteInterner } from '../../../core/byte-interner.js';
import { rankInterned } from '../../../core/rank.js';
import { sum } from '../../../core/sum.js';
import { type Task, TimeSlice } from '../../../core/tasks.js';
import type { BytesVector, CodeArray, DictionaryVector, NumberVector, Vector } from '../../../core/vector.js';
import { withCapacity } from '../../../core/vector-builder.js';
import { type Allocate, concatVectors, gatherNumbers, plainBytes, vectorBytes } from '../../../core/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/segment-view.js';

/** Numbers the values of a column of text or wide integers across a table's segments, in order. In shared memory. */
export interface TableCodes {
  readonly dictionary: BytesVector;
  /**
   * For each segment: the code of each entry of its dictionary or, if it has none, of each row.
   * Null if its dictionary is the table's.
   */
  readonly bySegment: readonly (Int32Array | null)[];
}

export function tableCodesBytes({ dictionary, bySegment }: TableCodes): number {
  return vectorBytes(dictionary) + sum(bySegment, (codes) => codes?.byteLength ?? 0);
}

/** Past this many values, a table with a slot for each misses the cache as often as a hashed one. */
const MAX_VALUES = 1 << 20;

const allocateShared: Allocate = (type, length) =>
  new type(new SharedArrayBuffer(length * type.BYTES_PER_ELEMENT), 0, length);

interface CodesRequest {
  readonly table: Table;
  readonly column: ColumnDefinition;
  readonly maxBytes: number;
}

/** Gives null if the values prove too many. */
export const makeTableCodes: Task<CodesRequest, TableCodes | null> = {
  name: 'query.table-codes',
  async run({ table: { segments, schema }, column, maxBytes }, context): Promise<TableCodes | null> {
    const share = (values: BytesVector): BytesVector =>
      plainBytes(concatVectors([values], column.type, allocateShared));
    const interner = new ByteInterner();
    const slice = new TimeSlice();
    const bySegment: Int32Array[] = [];
    let codeBytes = 0;
    for (const entry of segments) {
      const reader = viewSegment(context, entry, schema).column(column);
      const entries = reader.dictionary();
      if (entries && segments.length === 1)
        return vectorBytes(entries) > maxBytes ? null : { dictionary: share(entries), bySegment: [null] };
      const codes = allocateShared(Int32Array, entries?.length ?? entry.rows);
      codeBytes += codes.byteLength;
      for (let at = 0; at < codes.length; ) {
        const values = entries ?? plainBytes(reader.page(at / PAGE_ROWS));
        interner.internAll(values, codes, at);
        at += values.length;
        if (interner.size > MAX_VALUES || interner.byteLength + codeBytes > maxBytes) return null;
        if (slice.expired) await slice.renew();
      }
      bySegment.push(codes);
    }
    if (interner.size === 0) return null;
    const { values, codes: places } = rankInterned(interner);
    for (const codes of bySegment) renumber(codes, places);
    return { dictionary: share(values), bySegment };
  },
};

/** NULL, which the interner gives as -1, gets a code that is safe to read. */
function renumber(codes: Int32Array, places: Int32Array): void {
  for (let i = 0; i < codes.length; i++) codes[i] = codes[i] < 0 ? 0 : places[codes[i]];
}

const translate = perArrayKind(
  (entries: CodeArray, codes: Int32Array, rows: Int32Array | null, count: number, out: Int32Array): void => {
    if (rows === null) for (let row = 0; row < count; row++) out[row] = codes[entries[row]];
    else for (let i = 0; i < count; i++) out[rows[i]] = codes[entries[rows[i]]];
  },
);

/** Reads a column's codes in place of its values. A vector is valid until the next is read. */
export class CodeReader {
  private readonly bySegment: TableCodes['bySegment'];
  private translated: Int32Array = new Int32Array(0);

  constructor({ bySegment }: TableCodes) {
    this.bySegment = bySegment;
  }

  /** For a page of a segment, of which only the first `count` of `rows` are read, or all rows if that is null. */
  ofPage(vector: Vector, segment: number, page: number, rows: Int32Array | null, count: number): NumberVector {
    if (vector.kind === 'dictionary') return this.ofEntries(vector, segment, rows, count);
    return numbersFor(vector, (this.bySegment[segment] as Int32Array).subarray(page * PAGE_ROWS));
  }

  /** For the values picked from these rows of a segment. */
  ofPicked(vector: Vector, segment: number, rows: Int32Array): NumberVector {
    if (vector.kind === 'dictionary') return this.ofEntries(vector, segment, null, vector.length);
    const codes = this.bySegment[segment] as Int32Array;
    return numbersFor(vector, gatherNumbers(codes, rows, vector.length));
  }

  private ofEntries(vector: DictionaryVector, segment: number, rows: Int32Array | null, count: number): NumberVector {
    const codes = this.bySegment[segment];
    if (!codes) return numbersFor(vector, vector.codes);
    this.translated = withCapacity(this.translated, vector.length);
    translate(vector.codes)(vector.codes, codes, rows, count, this.translated);
    return numbersFor(vector, this.translated);
  }
}

function numbersFor({ length, nulls }: Vector, values: CodeArray): NumberVector {
  return { kind: 'number', length, nulls, values };
}
