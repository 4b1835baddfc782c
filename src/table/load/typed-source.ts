import { BitloomError } from '../../core/errors.js';
import { mapInOrder } from '../../core/threads/concurrency.js';
import { TimeSlice } from '../../core/threads/tasks.js';
import { UTC } from '../../core/values/time-zones.js';
import { type ConformedRows, type Conversion, conformRows, unreadable } from '../../formats/binary/conform.js';
import { type DeclaredColumn, storableType, supportedField } from '../../formats/binary/declared-types.js';
import { type FileType, typeIfNotText, typeToRead } from '../../formats/binary/read-as.js';
import { BlockArena } from '../../formats/blocks.js';
import { requireConvertible } from '../../formats/convert.js';
import type { Input } from '../../formats/input/input.js';
import type { SharedFile } from '../../formats/input/stored-bytes.js';
import type { ParquetFooter } from '../../formats/parquet/read-footer.js';
import { type ParquetSchema, type ParquetSlice, withColumns } from '../../formats/parquet/slices.js';
import { readFooterTask, readSliceTask } from '../../formats/tasks.js';
import { LONG_VALUE_BYTES } from '../seal/segment-size.js';
import type { Load, Piece, RowSource } from './row-source.js';

interface ReadRows extends ConformedRows {
  readonly block: Uint8Array;
  /** The file's rows that they were made from, bad ones included. */
  readonly count: number;
  /** The share of the file that has been read. */
  readonly share: number;
}

/** A file that states its columns' names and types. */
abstract class TypedSource implements RowSource {
  readonly input: Input;
  readonly unit = 'row';
  readonly notes: readonly string[];
  protected readonly load: Load;
  /** The file's columns that go to the table. */
  protected readonly wanted: readonly number[];
  protected readonly keepGoing: boolean;
  readonly columns: readonly number[];
  private readonly types: readonly FileType[];

  constructor(input: Input, declared: readonly DeclaredColumn[], load: Load) {
    const { destination, options } = load;
    const file = input.name;
    const names = declared.map((column) => column.name);
    const fields = options.columns ? destination.byPosition(names.length, file) : destination.byName(names, file);
    if (fields.length !== names.length) {
      throw new BitloomError('invalid', `${file} has ${names.length} columns, but ${fields.length} are listed`, {
        file,
      });
    }
    this.input = input;
    this.load = load;
    this.keepGoing = options.rejects !== undefined;
    this.wanted = fields.flatMap((column, field) => (column < 0 ? [] : [field]));
    this.columns = this.wanted.map((field) => fields[field]);
    this.types = this.wanted.map((field) => supportedField(declared[field], file).type);
    if (destination.open)
      for (const [i, column] of this.columns.entries()) destination.declare(column, storableType(this.types[i]));
    const cut = this.wanted
      .filter((field) => declared[field].nanoseconds)
      .map((field) => destination.names[fields[field]]);
    this.notes = cut.map(
      (name) => `${file}: the times in column ${name} count nanoseconds, and are kept to the microsecond`,
    );
  }

  protected abstract readRows(conversions: readonly Conversion[]): AsyncIterable<ReadRows>;

  /** Whether some column's bytes are taken for text only until a value is not UTF-8. */
  get guessesText(): boolean {
    return this.conversions().some(({ to }, i) => typeIfNotText(this.types[i], to.type));
  }

  /** For each of `columns`, under the destination's plans. */
  conversions(): Conversion[] {
    const { destination, timeZone: zone = UTC.name } = this.load;
    const { plans, open: chosen } = destination;
    const conversions = this.columns.map((column, i) => ({
      from: typeToRead(this.types[i], plans[column].type),
      to: plans[column],
      chosen,
      zone,
    }));
    for (const { from, to } of conversions) requireConvertible(from, to.type, to.name, this.input.name);
    return conversions;
  }

  async *read(): AsyncGenerator<Piece> {
    const { columns, input } = this;
    const { destination } = this.load;
    const conversions = this.conversions();
    // Bytes that a new table has taken for text so far, and the type that each such column would otherwise have.
    const otherwise = conversions.map(({ to, chosen }, i) =>
      chosen ? typeIfNotText(this.types[i], to.type) : undefined,
    );
    let outgrown = false;
    let before = 0;
    for await (const { batch, block, bytes, count, share, ...rows } of this.readRows(conversions)) {
      for (const i of rows.notText) {
        const type = otherwise[i];
        if (!type) continue;
        destination.redeclare(columns[i], type);
        otherwise[i] = undefined;
        outgrown = true;
      }
      const badRows = outgrown ? [] : rows.badRows.map((row) => ({ ...row, line: before + row.line + 1 }));
      const progress = Math.round(share * (input.stored.size ?? (await input.toFile()).size));
      before += count;
      yield { batches: [batch], columns, block, bytes, badRows, blankRows: 0, outgrown, progress };
      // The load will start again, and the rest of the file has nothing more to tell it.
      if (outgrown && !otherwise.some(Boolean)) return;
    }
  }
}

async function sharedFile(input: Input): Promise<SharedFile> {
  const { handle, size } = await input.toFile();
  return { descriptor: handle.fd, size };
}

export class ParquetSource extends TypedSource {
  readonly schema: ParquetSchema;
  readonly slices: readonly ParquetSlice[];

  static async open(input: Input, load: Load): Promise<RowSource> {
    const request = { name: input.name, file: await sharedFile(input) };
    return new ParquetSource(input, await (load.surveyor ?? load.pool).run(readFooterTask, request), load);
  }

  private constructor(input: Input, { columns, schema, slices }: ParquetFooter, load: Load) {
    super(input, columns, load);
    this.schema = schema;
    this.slices = slices;
  }

  protected async *readRows(conversions: readonly Conversion[]): AsyncGenerator<ReadRows> {
    const { input, wanted, keepGoing, schema, slices } = this;
    const { pool, blocks } = this.load;
    const request = { name: input.name, file: await sharedFile(input), schema, wanted, conversions, keepGoing };
    const read = new Set(wanted);
    yield* mapInOrder(slices.entries(), Math.min(2 * pool.size, MAX_SLICES_UNDER_WAY), async ([index, slice]) => {
      const block = blocks.take();
      // Long text comes in huge pages that span many slices, and each worker that takes one decompresses the page.
      const worker = slice.valueBytes > LONG_VALUE_BYTES ? pool.size - 1 : undefined;
      const rows = await pool.run(
        readSliceTask,
        { slice: withColumns(slice, read), output: block, ...request },
        worker,
      );
      return { block, count: slice.end - slice.start, share: (index + 1) / slices.length, ...rows };
    });
  }
}

/** Bounds memory, since each slice being read takes tens of megabytes. */
const MAX_SLICES_UNDER_WAY = 6;

/** Arrow's buffers need so little work that the calling thread does it, and leaves the workers to the segments. */
export class ArrowSource extends TypedSource {
  static async open(input: Input, load: Load): Promise<RowSource> {
    const { arrowColumns } = await import('../../formats/arrow/read-arrow.js');
    const columns = await arrowColumns({ ...(await input.toFile()), name: input.name }).catch((error) =>
      Promise.reject(unreadable(input.name, 'Arrow', error)),
    );
    return new ArrowSource(input, columns, load);
  }

  protected async *readRows(conversions: readonly Conversion[]): AsyncGenerator<ReadRows> {
    const { readArrow } = await import('../../formats/arrow/read-arrow.js');
    const { handle, size } = await this.input.toFile();
    const slice = new TimeSlice();
    try {
      for await (const [batch, bytes] of readArrow(
        handle,
        this.wanted,
        conversions.map(({ from }) => from),
      )) {
        const block = this.load.blocks.take();
        const rows = conformRows(batch, conversions, this.keepGoing, new BlockArena(block));
        yield { ...rows, block, count: batch.length, share: Math.min(1, bytes / size) };
        if (slice.expired) await slice.renew();
      }
    } catch (error) {
      throw unreadable(this.input.name, 'Arrow', error);
    }
  }
}
