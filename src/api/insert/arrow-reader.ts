import type { RecordBatch, Table } from 'apache-arrow';
import { canCast } from '../../core/cast.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { typeName } from '../../core/types.js';
import type { Batch } from '../../core/vector.js';
import { constantVector } from '../../core/vector-ops.js';
import { fromArrowTable } from '../../formats/arrow/from-arrow.js';
import { convertVector } from '../../formats/convert.js';
import type { TableSchema } from '../../table/catalog.js';
import { invalid } from '../arguments.js';
import { atRow, insertLayout } from './layout.js';

/** Rows `start` up to `end` of an Arrow table, as a table's columns. */
export function* readArrowRows(
  rows: Table | RecordBatch,
  start: number,
  end: number,
  schema: TableSchema,
): Generator<Batch> {
  const slice = rows.slice(start, end);
  const { fields, batches } = fromArrowTable(
    'batches' in slice ? slice : ({ schema: slice.schema, batches: [slice] } as Table),
  );
  const { places } = insertLayout(
    schema,
    fields.map(({ name }) => name),
  );
  let first = start;
  for (const { length, columns } of batches) {
    const converted = schema.columns.map(({ name, type, defaultValue }, place) => {
      const at = places.indexOf(place);
      if (at < 0) return constantVector(defaultValue, type, length);
      const from = fields[at].type;
      if (!canCast(from, type)) {
        throw invalid(`column ${quoteForMessage(name)} is ${typeName(type)}, but its values are ${typeName(from)}`);
      }
      return convertVector(columns[at], from, type, (row, error) => {
        throw atRow(error, first + row, name);
      });
    });
    yield { length, columns: converted };
    first += length;
  }
}
