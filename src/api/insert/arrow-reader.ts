import type { RecordBatch, Table } from 'apache-arrow';
import { quoteForMessage } from '../../core/text/characters.js';
import { canCast } from '../../core/values/cast.js';
import type { TimeZone } from '../../core/values/time-zones.js';
import { typeName } from '../../core/values/types.js';
import { type Batch, LEFT_OUT } from '../../core/vectors/vector.js';
import { constantVector, copyVector } from '../../core/vectors/vector-ops.js';
import { fromArrowData } from '../../formats/arrow/from-arrow.js';
import { declaredColumns } from '../../formats/arrow/schema.js';
import { supportedField } from '../../formats/binary/declared-types.js';
import { typeToRead } from '../../formats/binary/read-as.js';
import { convertVector, type OnBadValue } from '../../formats/convert.js';
import { hasComputedDefault, type TableSchema } from '../../table/catalog.js';
import { invalid } from '../arguments.js';
import { atRow, insertLayout } from './layout.js';

/** Rows `start` up to `end` of an Arrow table, as a table's columns. */
export function* readArrowRows(
  rows: Table | RecordBatch,
  start: number,
  end: number,
  schema: TableSchema,
  zone: TimeZone,
): Generator<Batch> {
  const slice = rows.slice(start, end);
  const fields = declaredColumns(slice.schema).map((column) => supportedField(column));
  const { places } = insertLayout(
    schema,
    fields.map(({ name }) => name),
  );
  let first = start;
  for (const { numRows: length, data } of 'batches' in slice ? slice.batches : [slice]) {
    const converted = schema.columns.map(({ name, type, defaultValue }, place) => {
      const at = places.indexOf(place);
      if (at < 0 && hasComputedDefault(schema.columns[place]))
        return { ...constantVector(null, type, length), nulls: new Uint8Array(length).fill(LEFT_OUT) };
      if (at < 0) return constantVector(defaultValue, type, length);
      const from = typeToRead(fields[at].type, type);
      if (!canCast(from, type)) {
        throw invalid(`column ${quoteForMessage(name)} is ${typeName(type)}, but its values are ${typeName(from)}`);
      }
      const onBad: OnBadValue = (row, error) => {
        throw atRow(error, first + row, name);
      };
      // A copy, since the caller may change its table afterwards.
      return copyVector(convertVector(fromArrowData(data.children[at], from, onBad), from, type, onBad, zone));
    });
    yield { length, columns: converted };
    first += length;
  }
}
