import { type ColumnMetaData, parquetMetadataAsync, parquetSchema, type RowGroup } from 'hyparquet';
import { randomToken } from '../../core/random-token.js';
import { sum } from '../../core/sum.js';
import { unreadable } from '../binary/conform.js';
import { type DeclaredColumn, TYPE_KEY } from '../binary/declared-types.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { markDurations } from './arrow-schema.js';
import { readRange } from './pages.js';
import { STATISTICS_PARSERS, statisticsReader } from './read-statistics.js';
import { declaredColumn } from './schema.js';
import type { ColumnChunk, GroupColumn, ParquetSchema, ParquetSlice } from './slices.js';

export interface ParquetFooter {
  readonly columns: readonly DeclaredColumn[];
  readonly schema: ParquetSchema;
  readonly slices: readonly ParquetSlice[];
}

export interface FooterRequest {
  readonly name: string;
  readonly file: SharedFile;
}

const USUAL_FOOTER_BYTES = 64 * 1024;

export async function readFooter({ name, file }: FooterRequest): Promise<ParquetFooter> {
  try {
    const slice = (start: number, end = file.size): ArrayBuffer => readRange(file, start, end).buffer;
    const metadata = await parquetMetadataAsync(
      { byteLength: file.size, slice },
      { geoparquet: false, initialFetchSize: USUAL_FOOTER_BYTES, parsers: STATISTICS_PARSERS },
    );
    const noted = metadata.key_value_metadata?.find(({ key }) => key === TYPE_KEY)?.value?.split(';');
    markDurations(metadata);
    const schema = parquetSchema(metadata).children;
    const columns = schema.map((tree, i) => declaredColumn(tree, noted?.[i]));
    const columnsOf = columnFinder(schema);
    const token = randomToken();
    let firstRow = 0;
    const slices = metadata.row_groups.flatMap((group, i) => {
      const own = slicesOf(group, `${token}-${i}`, columnsOf(group), firstRow);
      firstRow += Number(group.num_rows);
      return own;
    });
    return { columns, schema, slices };
  } catch (error) {
    throw unreadable(name, 'Parquet', error);
  }
}

/** Matches a row group's chunks to the schema's columns. It goes by name, so two columns of one name get none. */
function columnFinder(schema: ParquetSchema): (group: RowGroup) => (GroupColumn | undefined)[] {
  const places = new Map<string, number>();
  for (const [place, { element }] of schema.entries()) places.set(element.name, places.has(element.name) ? -1 : place);
  const statisticsOf = schema.map(statisticsReader);
  return (group) => {
    const columns = schema.map((): (GroupColumn & { chunks: ColumnChunk[] }) | undefined => undefined);
    for (const { meta_data: chunk } of group.columns) {
      const place = places.get(chunk?.path_in_schema[0] as string) ?? -1;
      if (!chunk || place < 0) continue;
      columns[place] ??= { chunks: [], statistics: statisticsOf[place](chunk) };
      columns[place].chunks.push(chunkOf(chunk));
    }
    return columns;
  };
}

function chunkOf(chunk: ColumnMetaData): ColumnChunk {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const end = start + Number(chunk.total_compressed_size);
  return { path: chunk.path_in_schema, codec: chunk.codec, start, end, values: Number(chunk.num_values) };
}

/** A slice decodes to about this much. It has a cost for each column, so a few long ones can do with less. */
const SLICE_BYTES = 24 * 2 ** 20;
const SLICE_BYTES_PER_COLUMN = 2 * 2 ** 20;
const MAX_SLICE_ROWS = 1 << 18;
/** What a value takes in a vector, beyond what it takes in the file. */
const CELL_BYTES = 6;

/** No encoding stores a billion rows in less, so a footer that claims more is lying. */
const MAX_GROUP_ROWS = 2 ** 31;

function slicesOf(
  { num_rows, columns: chunks }: RowGroup,
  group: string,
  columns: ParquetSlice['columns'],
  firstRow: number,
): ParquetSlice[] {
  const rows = Number(num_rows);
  if (!(rows >= 0 && rows <= MAX_GROUP_ROWS)) throw new RangeError('a row group has an impossible size');
  const stored = sum(chunks, ({ meta_data }) => Number(meta_data?.total_uncompressed_size));
  const sliceBytes = Math.min(SLICE_BYTES, chunks.length * SLICE_BYTES_PER_COLUMN);
  const bySize = Math.min((stored + rows * chunks.length * CELL_BYTES) / sliceBytes, 2 ** 16);
  const step = Math.ceil(rows / Math.ceil(Math.max(bySize || 0, rows / MAX_SLICE_ROWS)));
  const valueBytes = stored / (rows * chunks.length);
  const slices: ParquetSlice[] = [];
  for (let start = 0; start < rows; start += step)
    slices.push({ group, columns, valueBytes, firstRow, start, end: Math.min(start + step, rows) });
  return slices;
}
