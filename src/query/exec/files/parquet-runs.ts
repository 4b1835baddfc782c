import type { Batch, BytesVector, Vector } from '../../../core/vectors/vector.js';
import { convertRows, unreadable } from '../../../formats/binary/conform.js';
import type { SharedFile } from '../../../formats/input/stored-bytes.js';
import { GroupReader } from '../../../formats/parquet/read-parquet.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { badRowError } from '../../../table/load/rejects.js';
import { sameDictionary } from '../../compile/layout.js';
import type { ParquetPart } from '../../logical/files.js';
import type { Workspace } from '../pipeline/pipeline.js';
import type { RunReader } from './part-reader.js';

export { prepareCodecs } from '../../../formats/parquet/read-parquet.js';

export function parquetRuns(
  { name, schema, runs, conversions: all }: ParquetPart,
  file: SharedFile,
  wanted: readonly number[],
  { scratch }: Workspace,
): RunReader {
  const conversions = wanted.map((column) => all[column]);
  const groups = new GroupReader('sorted');
  const dictionaries: BytesVector[] = [];
  // Row groups often have equal dictionaries, and operators keep what they know of one for as long as it is the same object.
  const withKnownDictionary = (vector: Vector, column: number): Vector => {
    if (vector.kind !== 'dictionary') return vector;
    const known = dictionaries[column];
    dictionaries[column] = known && sameDictionary(known, vector.dictionary) ? known : vector.dictionary;
    return { ...vector, dictionary: dictionaries[column] };
  };
  const readPage = (run: number, start: number): Batch => {
    const slice = { ...runs[run], start, end: Math.min(start + PAGE_ROWS, runs[run].end) };
    try {
      const rows = groups.read(file, schema, slice, wanted, conversions, scratch.allocate);
      const { good, badRows } = convertRows(rows, conversions, false);
      if (badRows.length === 0) return { length: good.length, columns: good.columns.map(withKnownDictionary) };
      const line = slice.firstRow + start + badRows[0].line + 1;
      throw badRowError({ input: { name }, unit: 'row' }, { ...badRows[0], line });
    } catch (error) {
      throw unreadable(name, 'Parquet', error);
    }
  };
  return {
    *read(run): Generator<Batch> {
      for (let { start } = runs[run]; start < runs[run].end; start += PAGE_ROWS) yield readPage(run, start);
    },
    close: () => groups.close(),
  };
}
