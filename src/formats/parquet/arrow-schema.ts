import type { FileMetaData } from 'hyparquet';
import { columnTypeIds, Flatbuffer } from '../arrow/flatbuffer.js';

/** Its id in Arrow's Schema.fbs. */
const DURATION = 18;
const CONTINUATION = -1;

/**
 * The names of the columns that hold durations. Parquet has no such type, so Arrow's writers store bare counts, and
 * say what they are only in a copy of their own schema.
 */
export function durationColumns({ key_value_metadata: notes }: FileMetaData): Set<string> {
  const encoded = notes?.find(({ key }) => key === 'ARROW:schema')?.value;
  if (!encoded) return new Set();
  const framed = Buffer.from(encoded, 'base64');
  const message = new Flatbuffer(framed.subarray(framed.readInt32LE() === CONTINUATION ? 8 : 4));
  const schema = message.follow(message.member(message.root, 2));
  message.check(schema, 'Schema');
  const columns = columnTypeIds(message, schema).filter(({ typeIds }) => typeIds.includes(DURATION));
  return new Set(columns.map(({ name }) => name));
}
