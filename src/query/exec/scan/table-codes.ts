import { perArrayKind } from '../../../core/array-kernels.js';
import { ByteInterner } from '../../../core/byte-interner.js';
import { rankInterned } from '../../../core/rank.js';
import { sum } from '../../../core/sum.js';
import { type Task, TimeSlice } from '../../../core/tasks.js';
import type { BytesVector, CodeArray, NumberVector, Vector } from '../../../core/vector.js';
import { withCapacity } from '../../../core/vector-builder.js';
import { type Allocate, concatVectors, gatherVector, plainBytes, vectorBytes } from '../../../core/vector-ops.js';
import { type ColumnReader, PAGE_ROWS } from '../../../segment/segment.js';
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
    const { values, codes: places } = rankInterned(interner);
    for (const codes of bySegment) renumber(codes, places);
    return { dictionary: share(values), bySegment };
  },
};

/** NULL, which the interner gives as -1, gets a code that is safe to read. */
function renumber(codes: Int32Array, places: Int32Array): void {
  for (let i = 0; i < codes.length; i++) codes[i] = codes[i] < 0 ? 0 : places[codes[i]];
}

const translate = perArrayKind((entries: CodeArray, length: number, codes: Int32Array, out: Int32Array): void => {
  for (let row = 0; row < length; row++) out[row] = codes[entries[row]];
});

export type RowReader = Pick<ColumnReader, 'page' | 'pick'>;

/** Gives readers of a segment's codes in place of its values. A vector is valid until the next is read. */
export function codeReaders({ bySegment }: TableCodes): (segment: number, reader: ColumnReader) => RowReader {
  let translated: Int32Array = new Int32Array(0);
  return (segment, reader) => {
    const codes = bySegment[segment] as Int32Array;
    const coded = (vector: Vector, ofRows: () => Int32Array): NumberVector => {
      const { length, nulls } = vector;
      if (vector.kind !== 'dictionary') return { kind: 'number', length, nulls, values: ofRows() };
      if (!bySegment[segment]) return { kind: 'number', length, nulls, values: vector.codes };
      translated = withCapacity(translated, length);
      translate(vector.codes)(vector.codes, length, codes, translated);
      return { kind: 'number', length, nulls, values: translated };
    };
    const picked = (rows: Int32Array, count: number): Int32Array =>
      gatherVector({ kind: 'number', length: codes.length, nulls: null, values: codes }, rows, count).values;
    return {
      page: (page, passing) => coded(reader.page(page, passing), () => codes.subarray(page * PAGE_ROWS)),
      pick: (rows, count) => coded(reader.pick(rows, count), () => picked(rows, count)),
    };
  };
}
