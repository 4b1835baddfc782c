import { ByteWriter } from 'hyparquet-writer';
import type { Loan } from '../../core/memory/loan.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Field } from '../../core/values/types.js';
import { TYPE_KEY, typeNote } from '../binary/declared-types.js';
import { encodeRowGroupTask } from '../tasks.js';
import { encodeInOrder } from '../write/encode-in-order.js';
import type { WrittenColumn, WrittenGroup } from './hyparquet/writer.js';
import { writeMetadata } from './hyparquet/writer.js';
import type { EncodedRowGroup } from './write-row-group.js';
import { intervalsAsText, schemaElements } from './write-schema.js';
import { MAX_BOUND_BYTES } from './write-statistics.js';

const MAGIC = 'PAR1';
const GROUP_LIMITS = { rows: 1 << 17, bytes: 24 * 2 ** 20, packsNumbers: true };

type PlacedGroup = Omit<EncodedRowGroup, 'bytes'> & { readonly offset: bigint };

export async function* writeParquet(
  fields: readonly Field[],
  loan: Loan,
  pool: WorkerPool | undefined,
): AsyncGenerator<Uint8Array> {
  const groups: PlacedGroup[] = [];
  let offset = BigInt(MAGIC.length);
  // The magic waits for the first rows, so that a query that fails at once writes nothing.
  for await (const group of encodeInOrder(encodeRowGroupTask, { fields }, loan, GROUP_LIMITS, pool)) {
    if (groups.length === 0) yield Buffer.from(MAGIC);
    groups.push({ rows: group.rows, columns: group.columns, asText: group.asText, offset });
    offset += BigInt(group.bytes.length);
    yield group.bytes;
  }
  yield Buffer.concat([Buffer.from(groups.length === 0 ? MAGIC : ''), footer(fields, groups), Buffer.from(MAGIC)]);
}

function describeGroup({ rows, offset, ...group }: PlacedGroup, isText: readonly boolean[]): WrittenGroup {
  const columns = isText.map((text, i) => (text ? group.asText : group.columns)[i] as WrittenColumn);
  return {
    num_rows: BigInt(rows),
    total_byte_size: columns.reduce((sum, column) => sum + column.total_uncompressed_size, 0n),
    columns: columns.map((column) => ({
      file_offset: 0n,
      meta_data: {
        ...column,
        data_page_offset: offset + column.data_page_offset,
        dictionary_page_offset:
          column.dictionary_page_offset === undefined ? undefined : offset + column.dictionary_page_offset,
      },
    })),
  };
}

function footer(fields: readonly Field[], placed: readonly PlacedGroup[]): Uint8Array {
  const isText = fields.map((_, i) => placed.some(({ columns }) => !columns[i]));
  const written = fields.map((field, i) => (isText[i] && intervalsAsText(field)) || field);
  const groups = placed.map((group) => describeGroup(group, isText));
  const writer = new ByteWriter();
  const notes = fields.map(({ type }) => typeNote(type) ?? '');
  writeMetadata(
    writer,
    {
      version: 1,
      schema: [{ name: 'schema', num_children: fields.length }, ...written.flatMap(schemaElements)],
      num_rows: groups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: groups,
      key_value_metadata: notes.some(Boolean) ? [{ key: TYPE_KEY, value: notes.join(';') }] : undefined,
      created_by: 'Bitloom',
      metadata_length: 0,
    },
    MAX_BOUND_BYTES,
  );
  return writer.getBytes();
}
