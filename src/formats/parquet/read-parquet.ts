// A Parquet file is read in slices of row groups, which any thread can take. The library reads the footer.
// Values go straight into vectors, which keeps decimals exact and makes no object for a value.

import { randomUUID } from 'node:crypto';
import { type FileMetaData, parquetMetadataAsync, parquetSchema, type RowGroup, type SchemaTree } from 'hyparquet';
import { Lingering } from '../../core/lingering.js';
import { sum } from '../../core/sum.js';
import type { SqlType } from '../../core/types.js';
import { type ConformedRows, type Conversion, conformRows, fileRows, unreadable } from '../binary/conform.js';
import { type DeclaredColumn, TYPE_KEY } from '../binary/declared-types.js';
import { BLOCK_BYTES, BlockArena } from '../blocks.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { markDurations } from './arrow-schema.js';
import { prepareCodec, readRange } from './pages.js';
import { ColumnReader, type RowRange } from './read-column.js';
import { ListReader } from './read-list.js';
import { NestedReader } from './read-nested.js';
import { declaredColumn, isNested } from './schema.js';

export interface ParquetSlice extends RowRange {
  /** The footer, with only this slice's row group. */
  readonly metadata: FileMetaData;
  /** Tells the row group from every other, in any file. */
  readonly group: string;
  /** The average size of a value in the row group, before compression. */
  readonly valueBytes: number;
}

export interface ParquetFooter {
  readonly columns: readonly DeclaredColumn[];
  readonly slices: readonly ParquetSlice[];
}

/** A slice decodes to about this much. It has a cost for each column, so a few long ones can do with less. */
const SLICE_BYTES = 24 * 2 ** 20;
const SLICE_BYTES_PER_COLUMN = 2 * 2 ** 20;
const MAX_SLICE_ROWS = 1 << 18;
/** What a value takes in a vector, beyond what it takes in the file. */
const CELL_BYTES = 6;

export async function readFooter({
  name,
  file,
}: {
  readonly name: string;
  readonly file: SharedFile;
}): Promise<ParquetFooter> {
  try {
    const slice = (start: number, end = file.size): ArrayBuffer => readRange(file, start, end).buffer;
    const metadata = await parquetMetadataAsync({ byteLength: file.size, slice }, { geoparquet: false });
    const noted = metadata.key_value_metadata?.find(({ key }) => key === TYPE_KEY)?.value?.split(';');
    markDurations(metadata);
    const columns = parquetSchema(metadata).children.map((tree, i) => declaredColumn(tree, noted?.[i]));
    return { columns, slices: metadata.row_groups.flatMap((group) => slicesOf(metadata, group)) };
  } catch (error) {
    throw unreadable(name, 'Parquet', error);
  }
}

/** No encoding stores a billion rows in less, so a footer that claims more is lying. */
const MAX_GROUP_ROWS = 2 ** 31;

function slicesOf(whole: FileMetaData, group: RowGroup): ParquetSlice[] {
  const rows = Number(group.num_rows);
  if (!(rows >= 0 && rows <= MAX_GROUP_ROWS)) throw new RangeError('a row group has an impossible size');
  // The statistics are of no use here, and are views that would take the whole footer along to each task.
  const columns = group.columns.map(({ file_offset, meta_data }) => ({
    file_offset,
    meta_data: meta_data && { ...meta_data, statistics: undefined },
  }));
  const metadata = {
    ...whole,
    key_value_metadata: undefined,
    num_rows: group.num_rows,
    row_groups: [{ ...group, columns }],
  };
  const stored = sum(columns, ({ meta_data }) => Number(meta_data?.total_uncompressed_size));
  const sliceBytes = Math.min(SLICE_BYTES, columns.length * SLICE_BYTES_PER_COLUMN);
  const bySize = Math.min((stored + rows * columns.length * CELL_BYTES) / sliceBytes, 2 ** 16);
  const step = Math.ceil(rows / Math.ceil(Math.max(bySize || 0, rows / MAX_SLICE_ROWS)));
  const slices: ParquetSlice[] = [];
  const shared = { metadata, group: randomUUID(), valueBytes: stored / (rows * columns.length) };
  for (let start = 0; start < rows; start += step) slices.push({ ...shared, start, end: Math.min(start + step, rows) });
  return slices;
}

export interface SliceRequest {
  readonly name: string;
  readonly file: SharedFile;
  readonly slice: ParquetSlice;
  /** The file's columns to read, and what each becomes. */
  readonly wanted: readonly number[];
  readonly conversions: readonly Conversion[];
  readonly keepGoing: boolean;
  readonly output: Uint8Array;
}

type Reader = ColumnReader | ListReader | NestedReader;

/** For the row group that this thread last read a slice of, and where that ended. */
const underWay = new Lingering(() => ({ group: '', row: 0, readers: [] as Reader[] }));

/** Holds a slice's values between their pages and the output. */
const scratch = new Lingering(() => new Uint8Array(BLOCK_BYTES));

/** By the file's column. Those of the slice before, if this one lies after it. */
function readersFor({ group, start, end }: ParquetSlice): Reader[] {
  const held = underWay.get();
  if (held.group !== group || held.row > start) held.readers = [];
  return Object.assign(held, { group, row: end }).readers;
}

export async function readSlice({
  name,
  file,
  slice,
  wanted,
  conversions,
  keepGoing,
  output,
}: SliceRequest): Promise<ConformedRows> {
  const { metadata } = slice;
  const trees = parquetSchema(metadata).children;
  const chunks = metadata.row_groups[0].columns.flatMap(({ meta_data }) => meta_data ?? []);
  // Node frees a native decoder's buffers only as its event loop turns, which a steady flow of tasks would prevent.
  await new Promise(setImmediate);
  try {
    for (const chunk of chunks) await prepareCodec(chunk.codec);
    // Nothing is awaited from here on, since the thread's other slices use the same readers and scratch.
    const readers = readersFor(slice);
    const working = new BlockArena(scratch.get());
    const open = (tree: SchemaTree, type: SqlType): Reader => {
      const { element } = tree;
      const own = chunks.filter((chunk) => chunk.path_in_schema[0] === element.name);
      if (own.length === 0 || trees.some((other) => other !== tree && other.element.name === element.name)) {
        throw new RangeError('a column has no data of its own');
      }
      if (type.kind === 'array') return new ListReader(file, own[0], tree, type.element);
      return isNested(tree) ? new NestedReader(file, own, tree, type) : new ColumnReader(file, own[0], element, type);
    };
    const read = fileRows(slice.end - slice.start, wanted, (column, onBad, place) => {
      readers[column] ??= open(trees[column], conversions[place].from);
      const reader = readers[column];
      return reader instanceof ColumnReader ? reader.read(slice, working.allocate) : reader.read(slice, onBad);
    });
    const rows = conformRows(read, conversions, keepGoing, new BlockArena(output));
    working.used = 0;
    return rows;
  } catch (error) {
    underWay.release();
    throw unreadable(name, 'Parquet', error);
  }
}
