// A Parquet file is read in slices of row groups, which any thread can take. The library reads the footer.
// Values go straight into vectors, which keeps decimals exact and makes no object for a value.

import { randomUUID } from 'node:crypto';
import {
  type ColumnMetaData,
  type FileMetaData,
  parquetMetadataAsync,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from 'hyparquet';
import { Lingering } from '../../core/memory/lingering.js';
import { sum } from '../../core/sum.js';
import type { SqlType } from '../../core/values/types.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import {
  type ConformedRows,
  type Conversion,
  conformRows,
  type FileRows,
  fileRows,
  unreadable,
} from '../binary/conform.js';
import { type DeclaredColumn, TYPE_KEY } from '../binary/declared-types.js';
import { BlockArena, REUSED_BLOCK_BYTES } from '../blocks.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { markDurations } from './arrow-schema.js';
import { PageMemory } from './page-memory.js';
import { prepareCodec, readRange } from './pages.js';
import { ParquetColumnReader, type RowRange } from './read-column.js';
import { ListReader } from './read-list.js';
import { NestedReader } from './read-nested.js';
import { type ChunkStatistics, columnStatistics, STATISTICS_PARSERS } from './read-statistics.js';
import { declaredColumn, isNested } from './schema.js';

export interface ParquetSlice extends RowRange {
  /** The footer, with only this slice's row group. */
  readonly metadata: FileMetaData;
  /** Tells the row group from every other, in any file. */
  readonly group: string;
  /** The average size of a value in the row group, before compression. */
  readonly valueBytes: number;
  /** The rows of the file before the row group. */
  readonly firstRow: number;
  /** The row group's, for each of the file's columns. */
  readonly statistics: readonly ChunkStatistics[];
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

const USUAL_FOOTER_BYTES = 64 * 1024;

export async function readFooter({
  name,
  file,
}: {
  readonly name: string;
  readonly file: SharedFile;
}): Promise<ParquetFooter> {
  try {
    const slice = (start: number, end = file.size): ArrayBuffer => readRange(file, start, end).buffer;
    const metadata = await parquetMetadataAsync(
      { byteLength: file.size, slice },
      { geoparquet: false, initialFetchSize: USUAL_FOOTER_BYTES, parsers: STATISTICS_PARSERS },
    );
    const noted = metadata.key_value_metadata?.find(({ key }) => key === TYPE_KEY)?.value?.split(';');
    markDurations(metadata);
    const trees = parquetSchema(metadata).children;
    const columns = trees.map((tree, i) => declaredColumn(tree, noted?.[i]));
    let firstRow = 0;
    const slices = metadata.row_groups.flatMap((group) => {
      const own = slicesOf(metadata, trees, group, firstRow);
      firstRow += Number(group.num_rows);
      return own;
    });
    return { columns, slices };
  } catch (error) {
    throw unreadable(name, 'Parquet', error);
  }
}

/** No encoding stores a billion rows in less, so a footer that claims more is lying. */
const MAX_GROUP_ROWS = 2 ** 31;

function slicesOf(
  whole: FileMetaData,
  trees: readonly SchemaTree[],
  group: RowGroup,
  firstRow: number,
): ParquetSlice[] {
  const rows = Number(group.num_rows);
  if (!(rows >= 0 && rows <= MAX_GROUP_ROWS)) throw new RangeError('a row group has an impossible size');
  const chunks = new Map(group.columns.map(({ meta_data }) => [meta_data?.path_in_schema[0], meta_data]));
  const statistics = trees.map((tree) => columnStatistics(tree, chunks.get(tree.element.name)));
  // The library's statistics are views that would take the whole footer along to each task.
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
  const shared = { metadata, group: randomUUID(), firstRow, statistics, valueBytes: stored / (rows * columns.length) };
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

type Reader = ParquetColumnReader | ListReader | NestedReader;

/** Reads slices of row groups. One that lies after the last goes on from the pages that are open. It must be closed. */
export class GroupReader {
  private group = '';
  private row = 0;
  /** By the file's column. */
  private readers: Reader[] = [];
  private readonly pages: PageMemory[] = [];

  /** Call `prepareCodecs` first. */
  read(
    file: SharedFile,
    slice: ParquetSlice,
    wanted: readonly number[],
    conversions: readonly Conversion[],
    allocate: Allocate,
  ): FileRows {
    if (this.group !== slice.group || this.row > slice.start) this.readers = [];
    this.group = slice.group;
    this.row = slice.end;
    let trees: readonly SchemaTree[] | undefined;
    return fileRows(slice.end - slice.start, wanted, (column, onBad, place) => {
      if (!this.readers[column]) {
        trees ??= parquetSchema(slice.metadata).children;
        this.pages[column] ??= new PageMemory();
        this.readers[column] = openColumn(file, slice, trees, column, conversions[place].from, this.pages[column]);
      }
      const reader = this.readers[column];
      return reader instanceof ParquetColumnReader ? reader.read(slice, allocate) : reader.read(slice, onBad);
    });
  }

  close(): void {
    this.readers = [];
    for (const memory of this.pages) memory?.release();
  }
}

function chunksOf({ metadata }: ParquetSlice): ColumnMetaData[] {
  return metadata.row_groups[0].columns.flatMap(({ meta_data }) => meta_data ?? []);
}

export async function prepareCodecs(slices: readonly ParquetSlice[]): Promise<void> {
  for (const codec of new Set(slices.flatMap(chunksOf).map((chunk) => chunk.codec))) await prepareCodec(codec);
}

function openColumn(
  file: SharedFile,
  slice: ParquetSlice,
  trees: readonly SchemaTree[],
  column: number,
  type: SqlType,
  memory: PageMemory,
): Reader {
  const tree = trees[column];
  const { element } = tree;
  const own = chunksOf(slice).filter((chunk) => chunk.path_in_schema[0] === element.name);
  if (own.length === 0 || trees.some((other) => other !== tree && other.element.name === element.name)) {
    throw new RangeError('a column has no data of its own');
  }
  if (type.kind === 'array') return new ListReader(file, own[0], tree, type.element);
  return isNested(tree)
    ? new NestedReader(file, own, tree, type)
    : new ParquetColumnReader(file, own[0], element, type, memory);
}

const underWay = new Lingering(
  () => new GroupReader(),
  (reader) => reader.close(),
);

/** Holds a slice's values between their pages and the output. */
const scratch = new Lingering(() => new Uint8Array(REUSED_BLOCK_BYTES));

export async function readSlice({
  name,
  file,
  slice,
  wanted,
  conversions,
  keepGoing,
  output,
}: SliceRequest): Promise<ConformedRows> {
  // Node frees a native decoder's buffers only as its event loop turns, which a steady flow of tasks would prevent.
  await new Promise(setImmediate);
  try {
    await prepareCodecs([slice]);
    // Nothing is awaited from here on, since the thread's other slices use the same readers and scratch.
    const working = new BlockArena(scratch.get());
    const read = underWay.get().read(file, slice, wanted, conversions, working.allocate);
    const rows = conformRows(read, conversions, keepGoing, new BlockArena(output));
    working.used = 0;
    return rows;
  } catch (error) {
    underWay.release();
    throw unreadable(name, 'Parquet', error);
  }
}
