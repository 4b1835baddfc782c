import * as arrow from 'apache-arrow';
import { TimeSlice } from '../../core/threads/tasks.js';
import type { Field, SqlType } from '../../core/values/types.js';
import { type Batch, sliceBatch } from '../../core/vectors/vector.js';
import { UUID_BYTES } from '../binary/byte-values.js';
import { LARGEINT_PRECISION, TYPE_KEY, typeNote } from '../binary/declared-types.js';
import { type ColumnBuffers, columnBuffers } from './column-buffers.js';
import { EXTENSION_METADATA, EXTENSION_NAME, EXTENSIONS } from './schema.js';

/** Keeps the work between two turns of the event loop short. */
const MAX_BATCH_ROWS = 1 << 16;

function arrowType(type: SqlType): arrow.DataType {
  switch (type.kind) {
    case 'boolean':
      return new arrow.Bool();
    case 'tinyint':
      return new arrow.Int8();
    case 'smallint':
      return new arrow.Int16();
    case 'int':
      return new arrow.Int32();
    case 'bigint':
      return new arrow.Int64();
    case 'largeint':
      return new arrow.Decimal(0, LARGEINT_PRECISION, 256);
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'real':
      return new arrow.Float32();
    case 'double':
      return new arrow.Float64();
    case 'date':
      return new arrow.DateDay();
    case 'timestamp':
      return new arrow.TimestampMicrosecond();
    case 'timestamptz':
      return new arrow.TimestampMicrosecond('UTC');
    case 'time':
      return new arrow.TimeMicrosecond();
    case 'interval':
      return new arrow.IntervalMonthDayNano();
    case 'uuid':
      return new arrow.FixedSizeBinary(UUID_BYTES);
    case 'bytea':
      return new arrow.Binary();
    case 'array':
      return new arrow.List(arrowField({ name: 'item', type: type.element }));
    case 'text':
    case 'json':
      return new arrow.Utf8();
  }
}

function arrowField({ name, type }: Field): arrow.Field {
  const metadata = new Map<string, string>();
  const note = type.kind !== 'array' && typeNote(type);
  if (note) metadata.set(TYPE_KEY, note);
  if (type.kind === 'json' || type.kind === 'uuid')
    metadata.set(EXTENSION_NAME, EXTENSIONS[type.kind]).set(EXTENSION_METADATA, '');
  return new arrow.Field(name, arrowType(type), true, metadata);
}

export function toArrowSchema(fields: readonly Field[]): arrow.Schema {
  return new arrow.Schema(fields.map(arrowField));
}

/** Text is shared with the vector, so that must be a query's result, which is a copy, and not a cached page. */
function toData({ vector, validity, offsets, data, items }: ColumnBuffers, as: arrow.DataType): arrow.Data {
  const { OFFSET, DATA, VALIDITY } = arrow.BufferType;
  const values =
    data && new as.ArrayType(data.buffer, data.byteOffset, data.byteLength / as.ArrayType.BYTES_PER_ELEMENT);
  // Arrow counts the NULLs itself, if anyone asks.
  const nullCount = vector.nulls ? -1 : 0;
  const buffers = { [VALIDITY]: validity, [OFFSET]: offsets, [DATA]: values };
  return new arrow.Data(as, 0, vector.length, nullCount, buffers, items && [toData(items, as.children[0].type)]);
}

export function toRecordBatch(
  fields: readonly Field[],
  batch: Batch,
  schema = toArrowSchema(fields),
): arrow.RecordBatch {
  const children = fields.map(({ type }, i) => toData(columnBuffers(batch.columns[i], type), schema.fields[i].type));
  const rows = arrow.makeData({ type: new arrow.Struct(schema.fields), length: batch.length, nullCount: 0, children });
  return new arrow.RecordBatch(schema, rows);
}

export async function toArrowTable(fields: readonly Field[], batches: readonly Batch[]): Promise<arrow.Table> {
  const schema = toArrowSchema(fields);
  const slice = new TimeSlice();
  const converted: arrow.RecordBatch[] = [];
  for (const batch of batches) {
    for (let start = 0; start < batch.length; start += MAX_BATCH_ROWS) {
      if (slice.expired) await slice.renew();
      converted.push(
        toRecordBatch(fields, sliceBatch(batch, start, Math.min(start + MAX_BATCH_ROWS, batch.length)), schema),
      );
    }
  }
  return new arrow.Table(schema, converted);
}
