import { ByteInterner } from '../../../core/byte-interner.js';
import { rankInterned } from '../../../core/rank.js';
import { sum } from '../../../core/sum.js';
import { type Task, TimeSlice } from '../../../core/tasks.js';
import type { BytesVector } from '../../../core/vector.js';
import { type Allocate, concatVectors, plainBytes, vectorBytes } from '../../../core/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/segment-view.js';

/** The values of a column of text or wide integers across a table's segments, in order. In shared memory. */
export interface TableDictionary {
  readonly values: BytesVector;
  /** For each segment: the place in `values` of each entry of its dictionary or, if it has none, of each row. */
  readonly codes: readonly Int32Array[];
}

export function dictionaryBytes({ values, codes }: TableDictionary): number {
  return vectorBytes(values) + sum(codes, ({ byteLength }) => byteLength);
}

/** Past this many values, a table with a slot for each misses the cache as often as a hashed one. */
const MAX_VALUES = 1 << 20;

const allocateShared: Allocate = (type, length) =>
  new type(new SharedArrayBuffer(length * type.BYTES_PER_ELEMENT), 0, length);

interface DictionaryRequest {
  readonly table: Table;
  readonly column: ColumnDefinition;
  readonly maxBytes: number;
}

/** Gives null if there are no values, or too many. */
export const makeTableDictionary: Task<DictionaryRequest, TableDictionary | null> = {
  name: 'query.table-dictionary',
  async run({ table: { segments, schema }, column, maxBytes }, context): Promise<TableDictionary | null> {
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
        return vectorBytes(entries) > maxBytes ? null : { values: share(entries), codes: [] };
      const codes = new Int32Array(entries?.length ?? entry.rows);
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
    return { values: share(values), codes: renumber(bySegment, places) };
  },
};

/** The results share one buffer, which is quicker to post. NULL, which the interner gives as -1, becomes 0. */
function renumber(bySegment: readonly Int32Array[], places: Int32Array): Int32Array[] {
  const all = allocateShared<Int32Array>(
    Int32Array,
    sum(bySegment, ({ length }) => length),
  );
  let at = 0;
  return bySegment.map((codes) => {
    for (let i = 0; i < codes.length; i++) all[at++] = codes[i] < 0 ? 0 : places[codes[i]];
    return all.subarray(at - codes.length, at);
  });
}
