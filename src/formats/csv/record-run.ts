import { copyBytes } from '../../core/bytes.js';
import type { KernelArrays } from '../../core/wasm/arrays.js';
import type { Machine } from '../../core/wasm/machine.js';
import { BACKSLASH } from '../ascii.js';
import { POWERS } from '../exact-product.js';
import type { Chunk } from '../records/chunk.js';
import { type ColumnBuffer, ScannerKind } from '../records/column-buffer.js';
import { type Dialect, hasPlainText } from './dialect.js';
import {
  CELLS,
  type FieldKernels,
  FieldTables,
  Found,
  flagFields,
  LONGS,
  MAX_RUN_ROWS,
  NULLS,
  readBooleanFields,
  readDateFields,
  readDecimalFields,
  readFloatFields,
  readIntegerFields,
  readTextFields,
  readTimestampFields,
  SETTINGS,
} from './field-kernels.js';
import { EXTRA_WORDS, indexEscapedRecords, indexRecords, SLACK_WORDS } from './index-records.js';
import type { Tokenizer } from './tokenizer.js';

/** A run's text and entries should stay in the processor's cache while each column's kernel passes over them. */
const RUN_FIELDS = 1 << 15;
const FEWEST_RUN_ROWS = 128;

/** Only a huge record makes a chunk longer. The tokenizer reads the rest, which then needs no copy. */
const MAX_COPIED_BYTES = 16 * 2 ** 20;

/** A field that is not simply dropped, and its column if a scanner may read it. */
export interface KeptField {
  readonly field: number;
  readonly column: ColumnBuffer | undefined;
}

function kernelFor(column: ColumnBuffer | undefined): FieldKernels {
  switch (column?.scanner) {
    case ScannerKind.text:
      return readTextFields;
    case ScannerKind.exact:
      return column.scale === 0 ? readIntegerFields : column.scale < POWERS.length ? readDecimalFields : flagFields;
    case ScannerKind.float:
      return readFloatFields;
    case ScannerKind.boolean:
      return readBooleanFields;
    case ScannerKind.date:
      return readDateFields;
    case ScannerKind.timestamp:
      return column.zoned ? flagFields : readTimestampFields;
    default:
      return flagFields;
  }
}

/** Consecutive records of a chunk, which kernels first cut into fields and then read a column at a time. */
export class RecordRun {
  rows = 0;
  private readonly machine: Machine;
  private readonly dialect: Dialect;
  private readonly tokenizer: Tokenizer;
  private readonly kept: readonly KeptField[];
  private readonly kernels: readonly FieldKernels[];
  private readonly fields: number;
  private readonly stride: number;
  private readonly mostRows: number;
  /** The chunk's copy, and as much room for one column's text. */
  private readonly text: Uint8Array;
  private readonly values: Uint8Array;
  private readonly entries: Int32Array;
  /** Laid out as `entries`. The place after a record's fields says whether any is unread. */
  private readonly unread: Uint8Array;
  private hasUnread = true;
  private readonly settings: BigInt64Array;

  /** It lasts as long as `arrays` do. */
  constructor(
    { block, length }: Chunk,
    tokenizer: Tokenizer,
    fields: number,
    kept: readonly KeptField[],
    arrays: KernelArrays,
  ) {
    this.machine = arrays.machine;
    this.dialect = tokenizer.dialect;
    this.tokenizer = tokenizer;
    this.kept = kept;
    this.kernels = kept.map(({ column }) => kernelFor(column));
    this.fields = fields;
    this.stride = fields + EXTRA_WORDS;
    this.mostRows = Math.min(MAX_RUN_ROWS, Math.max(FEWEST_RUN_ROWS, Math.floor(RUN_FIELDS / fields)));
    this.text = arrays.allocate(Uint8Array, Math.min(length, MAX_COPIED_BYTES));
    copyBytes(block, 0, this.text.length, this.text, 0);
    this.values = arrays.allocate(Uint8Array, this.text.length);
    this.entries = arrays.allocate(Int32Array, this.mostRows * this.stride + SLACK_WORDS);
    this.unread = arrays.allocate(Uint8Array, this.mostRows * this.stride);
    const { buffer, byteOffset, length: count } = arrays.allocate(Float64Array, kept.length * SETTINGS.length);
    this.settings = new BigInt64Array(buffer, byteOffset, count);
    for (const [i, field] of kept.entries()) this.settle(field, i * SETTINGS.length);
    this.machine.local(FieldTables);
  }

  private settle({ field, column }: KeptField, at: number): void {
    const { nulls, spaced, trim, strict } = this.dialect;
    const settings: Record<(typeof SETTINGS)[number], number | boolean | undefined> = {
      quote: this.tokenizer.quote,
      takesNull: column?.nullable && nulls.includes(''),
      spaced: spaced && field > 0,
      trimsStart: trim && !strict,
      trimsEnd: trim,
      mark: column?.mark,
      lossless: column?.lossless,
      isReal: column?.isReal,
      scale: column?.scale,
      limit: column?.scanner === ScannerKind.text ? column.maxBytes : column?.limit,
      takesLongs: column?.max === 2 ** 63,
      takesUtc: column?.zoned === undefined,
    };
    for (let i = 0; i < SETTINGS.length; i++) this.settings[at + i] = BigInt(settings[SETTINGS[i]] ?? 0);
  }

  /** Finds up to `most` records, from the one that starts at `from`. */
  find(from: number, most: number): void {
    const { text, dialect, tokenizer } = this;
    this.entries[0] = from;
    this.rows = 0;
    if (from >= text.length) return;
    this.rows = this.machine.use(hasPlainText(dialect) ? indexRecords : indexEscapedRecords)(
      text.byteOffset,
      from,
      text.length,
      Math.min(most, this.mostRows),
      this.fields,
      this.entries.byteOffset,
      tokenizer.delimiter,
      tokenizer.quote,
      dialect.backslashes ? BACKSLASH : tokenizer.escape,
      +!dialect.strict,
    );
  }

  /** Reads the records into their columns, from `row` on. */
  read(row: number): void {
    const { machine, kept, rows, values } = this;
    const { buffer, base } = machine;
    const cells = new Float64Array(buffer, base + CELLS.offset, rows);
    const ends = new Int32Array(buffer, base + CELLS.offset, rows);
    const nulls = new Uint8Array(buffer, base + NULLS.offset, rows);
    const longs = new Int32Array(buffer, base + LONGS.offset, 2 * rows);
    const variant = this.dialect.trim || this.dialect.spaced ? 'padded' : 'exact';
    if (this.hasUnread) this.unread.fill(0);
    this.hasUnread = false;
    for (let i = 0; i < kept.length; i++) {
      const { field, column } = kept[i];
      const isText = this.kernels[i] === readTextFields;
      const size = column && isText ? column.offsets[row] : 0;
      const found = machine.use(this.kernels[i][variant])(
        rows,
        this.text.byteOffset,
        this.entries.byteOffset + 4 * field,
        this.unread.byteOffset + field,
        this.fields - field,
        this.stride,
        this.settings.byteOffset + 8 * i * SETTINGS.length,
        values.byteOffset - size,
        size,
      );
      this.hasUnread ||= (found & Found.unread) !== 0;
      if (found & Found.nulls) column?.setNulls(row, nulls);
      if (found & Found.longs) column?.setLongs(row, longs);
      if (isText) column?.setTexts(row, ends, values);
      else column?.cells.set(cells, row);
    }
  }

  /** Where a field starts. Record number `rows` is the one after the run. */
  startOf(record: number, field = 0): number {
    return this.entries[record * this.stride + field];
  }

  /** The line ends from the start of the run to the end of a record. */
  linesThrough(record: number): number {
    return this.entries[record * this.stride + this.fields + 1];
  }

  isUnread(record: number, field: number): boolean {
    return this.unread[record * this.stride + field] !== 0;
  }

  /** The first record from this one on that has an unread field, or else `rows`. */
  nextUnread(from: number): number {
    let record = this.hasUnread ? from : this.rows;
    while (record < this.rows && !this.isUnread(record, this.fields)) record++;
    return record;
  }
}
