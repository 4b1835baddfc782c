// Values go straight from a file's pages into vectors, which keeps decimals exact and makes no object for a value.

import type { SchemaTree } from 'hyparquet';
import { Lingering } from '../../core/memory/lingering.js';
import type { SqlType } from '../../core/values/types.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';
import {
  type ConformedRows,
  type Conversion,
  conformRows,
  type FileRows,
  fileRows,
  unreadable,
} from '../binary/conform.js';
import { BlockArena } from '../blocks.js';
import type { SharedFile } from '../input/stored-bytes.js';
import { PageMemory } from './page-memory.js';
import { type OpenChunk, prepareCodec } from './pages.js';
import { type EntryOrder, ParquetColumnReader } from './read-column.js';
import { ListReader } from './read-list.js';
import { NestedReader } from './read-nested.js';
import { isNested } from './schema.js';
import type { ColumnChunk, ParquetSchema, ParquetSlice } from './slices.js';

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
  /** By the file's column, and then by its innermost field. */
  private readonly pages: PageMemory[][] = [];

  constructor(private readonly order: EntryOrder) {}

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
      this.readers[column] ??= this.open(file, slice, schema[column], column, conversions[place].from);
      const reader = this.readers[column];
      return reader instanceof ParquetColumnReader ? reader.read(slice, allocate) : reader.read(slice, onBad);
    });
  }

  close(): void {
    this.readers = [];
    for (const memory of this.pages.flat()) memory.release();
  }

  private open(file: SharedFile, slice: ParquetSlice, tree: SchemaTree, column: number, type: SqlType): Reader {
    const chunks = slice.columns[column]?.chunks;
    if (!chunks) throw new RangeError('a column has no data of its own');
    this.pages[column] ??= [];
    const memories = this.pages[column];
    const open = chunks.map((chunk, field): OpenChunk => {
      memories[field] ??= new PageMemory();
      return { file, chunk, memory: memories[field] };
    });
    if (type.kind === 'array') return new ListReader(open[0], tree, type.element);
    return isNested(tree)
      ? new NestedReader(open, tree, type)
      : new ParquetColumnReader(open[0], tree.element, type, this.order);
  }
}

export async function prepareCodecs(slices: readonly ParquetSlice[]): Promise<void> {
  const codecs = new Set<ColumnChunk['codec']>();
  for (const { columns } of slices) {
    for (const column of columns) for (const { codec } of column?.chunks ?? []) codecs.add(codec);
  }
  for (const codec of codecs) await prepareCodec(codec);
}

const underWay = new Lingering(
  () => new GroupReader('as stored'),
  (reader) => reader.close(),
);

/** For a load. The rows' dictionaries are not sorted. */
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
    // Nothing is awaited from here on, since the thread's other slices use the same readers.
    return withKernelArrays(currentMachine(), ({ allocate }) => {
      const rows = underWay.get().read(file, schema, slice, wanted, conversions, allocate);
      return conformRows(rows, conversions, keepGoing, new BlockArena(output));
    });
  } catch (error) {
    underWay.release();
    throw unreadable(name, 'Parquet', error);
  }
}
