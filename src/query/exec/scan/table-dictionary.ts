import { rankBytes } from '../../../core/sorting/rank.js';
import { sum } from '../../../core/sum.js';
import { type Task, TimeSlice } from '../../../core/threads/tasks.js';
import type { BytesVector, Vector } from '../../../core/vectors/vector.js';
import {
  type Allocate,
  concatVectors,
  copyNumbers,
  gatherNumbers,
  plainBytes,
  vectorBytes,
} from '../../../core/vectors/vector-ops.js';
import { pagesFor } from '../../../segment/rows/pages.js';
import type { ColumnReader } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/read/segment-view.js';
import { sameDictionary } from '../../compile/layout.js';
import { mergeDictionaries } from './merge-dictionaries.js';

/** The values of a column of text or wide integers across a table's segments, in order. */
export interface TableDictionary {
  readonly values: BytesVector;
  /**
   * For each segment: the place in `values` of each entry of its dictionary or, if it has none, of each row. Null if its
   * dictionary is `values`.
   */
  readonly codes: readonly (Int32Array | null)[];
}

export function dictionaryBytes({ values, codes }: TableDictionary): number {
  return vectorBytes(values) + sum(codes, (each) => each?.byteLength ?? 0);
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

/** The result is in shared memory. It is null if there are no values, or too many. */
export const makeTableDictionary: Task<DictionaryRequest, TableDictionary | null> = {
  name: 'query.table-dictionary',
  async run({ table: { segments, schema }, column, maxBytes }, context): Promise<TableDictionary | null> {
    const slice = new TimeSlice();
    const ofSegments = async (start: number, end: number): Promise<TableDictionary | null> => {
      const middle = (start + end) >>> 1;
      let made: TableDictionary | null;
      if (middle === start)
        made = ofSegment(viewSegment(context, segments[start], schema).column(column), segments[start].rows);
      else {
        const first = await ofSegments(start, middle);
        const second = first && (await ofSegments(middle, end));
        made = second && unite(first, second);
      }
      if (slice.expired) await slice.renew();
      return made && made.values.length <= MAX_VALUES && dictionaryBytes(made) <= maxBytes ? made : null;
    };
    const whole = segments.length > 0 ? await ofSegments(0, segments.length) : null;
    if (!whole || whole.values.length === 0) return null;
    return {
      values: plainBytes(concatVectors([whole.values], column.type, allocateShared)),
      codes: share(whole.codes),
    };
  },
};

function ofSegment(reader: ColumnReader, rows: number): TableDictionary {
  const entries = reader.dictionary();
  if (entries) return { values: entries, codes: [null] };
  const { values, codes } = rankBytes(pagesOf(reader, rows), rows);
  // NULL is ranked past the last value, and needs a code that is safe to read.
  for (let row = codes.indexOf(values.length); row >= 0; row = codes.indexOf(values.length, row + 1)) codes[row] = 0;
  return { values: values as BytesVector, codes: [codes] };
}

function* pagesOf(reader: ColumnReader, rows: number): Generator<Vector> {
  for (let page = 0; page < pagesFor(rows); page++) yield reader.page(page);
}

function unite(first: TableDictionary, second: TableDictionary): TableDictionary {
  if (sameDictionary(first.values, second.values)) return { ...first, codes: [...first.codes, ...second.codes] };
  const { values, places } = mergeDictionaries(first.values, second.values);
  const codes = [first, second].flatMap((half, i) => {
    // A half whose rows are all NULL has no places, and its codes stay zero.
    if (places[i].length === values.length || places[i].length === 0) return half.codes;
    return half.codes.map((old) => (old ? gatherNumbers(places[i], old, old.length) : places[i]));
  });
  return { values, codes };
}

/** The copies lie in one buffer, which is quicker to post. */
function share(bySegment: TableDictionary['codes']): TableDictionary['codes'] {
  const all = allocateShared<Int32Array>(
    Int32Array,
    sum(bySegment, (codes) => codes?.length ?? 0),
  );
  let at = 0;
  return bySegment.map((codes) => {
    if (!codes) return null;
    at += codes.length;
    return copyNumbers(codes, codes.length, all.subarray(at - codes.length, at));
  });
}
