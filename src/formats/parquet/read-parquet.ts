// Values go straight from a file's pages into vectors, which keeps decimals exact and makes no object for a value.

import type { SchemaTree } from 'hyparquet';
import { Lingering } from '../../core/memory/lingering.js';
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
import { BlockArena, REUSED_BLOCK_BYTES } from '../blocks.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { PageMemory } from './page-memory.js';
import { prepareCodec } from './pages.js';
import { ParquetColumnReader } from './read-column.js';
import { ListReader } from './read-list.js';
import { NestedReader } from './read-nested.js';
import { isNested } from './schema.js';
import type { ColumnChunk, GroupColumn, ParquetSchema, ParquetSlice } from './slices.js';

export interface SliceRequest {
  readonly name: string;
  readonly file: SharedFile;
  readonly schema: ParquetSchema;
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
    schema: ParquetSchema,
    slice: ParquetSlice,
    wanted: readonly number[],
    conversions: readonly Conversion[],
    allocate: Allocate,
  ): FileRows {
    if (this.group !== slice.group || this.row > slice.start) this.readers = [];
    this.group = slice.group;
    this.row = slice.end;
    return fileRows(slice.end - slice.start, wanted, (column, onBad, place) => {
      if (!this.readers[column]) {
        this.pages[column] ??= new PageMemory();
        const type = conversions[place].from;
        this.readers[column] = openColumn(file, slice.columns[column], schema[column], type, this.pages[column]);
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

export async function prepareCodecs(slices: readonly ParquetSlice[]): Promise<void> {
  const codecs = new Set<ColumnChunk['codec']>();
  for (const { columns } of slices) {
    for (const column of columns) for (const { codec } of column?.chunks ?? []) codecs.add(codec);
  }
  for (const codec of codecs) await prepareCodec(codec);
}

function openColumn(
  file: SharedFile,
  column: GroupColumn | undefined,
  tree: SchemaTree,
  type: SqlType,
  memory: PageMemory,
): Reader {
  if (!column) throw new RangeError('a column has no data of its own');
  const { chunks } = column;
  if (type.kind === 'array') return new ListReader(file, chunks[0], tree, type.element);
  return isNested(tree)
    ? new NestedReader(file, chunks, tree, type)
    : new ParquetColumnReader(file, chunks[0], tree.element, type, memory);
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
  schema,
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
    const read = underWay.get().read(file, schema, slice, wanted, conversions, working.allocate);
    const rows = conformRows(read, conversions, keepGoing, new BlockArena(output));
    working.used = 0;
    return rows;
  } catch (error) {
    underWay.release();
    throw unreadable(name, 'Parquet', error);
  }
}
