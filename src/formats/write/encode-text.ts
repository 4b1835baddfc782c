import { dataViewOf } from '../../core/byte-interner.js';
import { formatValue } from '../../core/text-values.js';
import { type Field, type SqlType, scaleOf } from '../../core/types.js';
import type { Scalar } from '../../core/values.js';
import { type Batch, type Vector, valueAt } from '../../core/vector.js';
import { QUOTE } from '../ascii.js';
import { wordsFromIntegers } from '../binary/integers.js';
import { Arena } from '../blocks.js';
import { isBareInJson } from '../json/json-text.js';
import type { TextStyle } from './text-style.js';
import { Literal, paddedView, TextWriter } from './text-writer.js';
import { writeAscii, writeDate, writeDouble, writeExact, writeLong, writeTimestamp } from './value-writers.js';

export interface TextRequest {
  readonly fields: readonly Field[];
  readonly style: TextStyle;
  readonly batch: Batch;
  readonly output: Uint8Array | undefined;
}

enum Kind {
  exact,
  long,
  date,
  timestamp,
  double,
  boolean,
  text,
  other,
}

/** The longest value that is not text: 39 digits with a sign and a point, and then escapes or quotes. */
const MAX_VALUE_BYTES = 96;

/** The most digits that always fit 64 bits. */
const LONG_PRECISION = 18;

/** `plain` says that only text can need an escape, or be taken for NULL. */
function kindOf(vector: Vector, type: SqlType, plain: boolean): Kind {
  if (type.kind === 'text') return Kind.text;
  if (!plain || type.kind === 'real') return Kind.other;
  if (vector.kind !== 'number') {
    return type.kind === 'bigint' || (type.kind === 'decimal' && type.precision <= LONG_PRECISION)
      ? Kind.long
      : Kind.other;
  }
  return type.kind in Kind ? Kind[type.kind as keyof typeof Kind] : Kind.exact;
}

const NO_NUMBERS = new Float64Array(0);
const NO_WORDS = new Int32Array(0);
const NO_TEXT = new DataView(new ArrayBuffer(0));

/** A vector with each of its arrays in one known kind, so that the loop over all columns stays fast. */
class Column {
  readonly kind: Kind;
  readonly vector: Vector;
  readonly type: SqlType;
  readonly scale: number;
  readonly prefix: Literal;
  readonly nulls: Uint8Array | null;
  readonly numbers: Float64Array = NO_NUMBERS;
  /** The offsets of text, or the words of 64-bit values. */
  readonly words: Int32Array = NO_WORDS;
  readonly codes: Int32Array | null = null;
  readonly text: DataView = NO_TEXT;

  constructor(vector: Vector, type: SqlType, prefix: string, plain: boolean) {
    this.kind = kindOf(vector, type, plain);
    this.vector = vector;
    this.type = type;
    this.scale = scaleOf(type);
    this.prefix = new Literal(prefix);
    this.nulls = vector.nulls;
    if (vector.kind === 'number') this.numbers = new Float64Array(vector.values.subarray(0, vector.length));
    else if (this.kind === Kind.long) this.words = wordsFromIntegers(vector, 2);
    else if (this.kind === Kind.text) {
      const { offsets, bytes, length } = vector.kind === 'bytes' ? vector : vector.dictionary;
      this.words = offsets;
      this.text = offsets[length] + 4 <= bytes.length ? dataViewOf(bytes) : paddedView(bytes);
      if (vector.kind === 'dictionary') this.codes = new Int32Array(vector.codes.subarray(0, vector.length));
    }
  }

  textBytes(length: number): number {
    const { codes, words: offsets, nulls } = this;
    if (!codes) return offsets[length] - offsets[0];
    let size = 0;
    for (let row = 0; row < length; row++) if (!nulls?.[row]) size += offsets[codes[row] + 1] - offsets[codes[row]];
    return size;
  }
}

/** Writes rows as CSV, as PostgreSQL's text format, or as JSON. */
class RowWriter {
  private readonly style: TextStyle;
  private readonly plain: boolean;
  private readonly columns: readonly Column[];
  private readonly text: TextWriter;
  private readonly null: Literal;
  private readonly booleans: readonly Literal[];
  private readonly rowEnd: Literal;
  /** 1 if dates and times are quoted. */
  private readonly quotes: number;

  constructor({ fields, style, batch }: TextRequest) {
    this.style = style;
    this.plain =
      !/[\w.:+ -]/.test(Object.keys(style.escapes).join('')) &&
      !/^[\d-]|^(NaN|Infinity|true|false|t|f)$/.test(style.null);
    this.columns = fields.map(({ type }, i) => new Column(batch.columns[i], type, style.prefixes[i], this.plain));
    this.text = new TextWriter(style);
    this.null = new Literal(style.null);
    this.booleans = style.booleans.map((word) => new Literal(word));
    this.rowEnd = new Literal(style.rowEnd);
    this.quotes = Number(style.quoteAlways);
  }

  mostBytes(rows: number): number {
    let most = rows * this.rowEnd.length + MAX_VALUE_BYTES;
    for (const column of this.columns) {
      most += rows * (column.prefix.length + Math.max(MAX_VALUE_BYTES, this.null.length));
      if (column.kind === Kind.text) most += this.text.longestEscape * column.textBytes(rows);
    }
    return most;
  }

  writeRows(rows: number, out: DataView): number {
    let at = 0;
    for (let row = 0; row < rows; row++) at = this.writeRow(row, out, at);
    return at;
  }

  private writeRow(row: number, out: DataView, from: number): number {
    const { columns } = this;
    let at = from;
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i];
      const { kind, nulls } = column;
      at = column.prefix.write(out, at);
      if (nulls !== null && nulls[row] !== 0) at = this.null.write(out, at);
      else if (kind === Kind.exact) at = writeExact(column.numbers[row], column.scale, out, at);
      else if (kind !== Kind.text) at = this.writeValue(column, row, out, at);
      else {
        const entry = column.codes === null ? row : column.codes[row];
        at = this.text.write(column.text, column.words[entry], column.words[entry + 1], out, at);
      }
    }
    return this.rowEnd.write(out, at);
  }

  private writeValue(column: Column, row: number, out: DataView, at: number): number {
    const { kind, numbers, words } = column;
    if (kind === Kind.date || kind === Kind.timestamp) {
      const start = at + this.quotes;
      out.setUint8(at, QUOTE);
      const end = kind === Kind.date ? writeDate(numbers[row], out, start) : writeTimestamp(numbers[row], out, start);
      out.setUint8(end, QUOTE);
      return end + this.quotes;
    }
    if (kind === Kind.boolean) return this.booleans[numbers[row]].write(out, at);
    if (kind === Kind.long) return writeLong(words[2 * row], words[2 * row + 1], column.scale, out, at);
    const end = kind === Kind.double ? writeDouble(numbers[row], out, at) : -1;
    return end >= 0 ? end : this.writeFormatted(column, row, out, at);
  }

  private writeFormatted({ vector, type }: Column, row: number, out: DataView, at: number): number {
    const value = valueAt(vector, row, type) as Scalar;
    const text = type.kind === 'boolean' ? this.style.booleans[Number(value)] : formatValue(value, type);
    if (this.style.quoteAlways) return writeAscii(isBareInJson(value, type) ? text : `"${text}"`, out, at);
    return this.plain
      ? writeAscii(text, out, at)
      : this.text.write(paddedView(Buffer.from(text)), 0, text.length, out, at);
  }
}

export function encodeText(request: TextRequest): { readonly bytes: Uint8Array } {
  const { batch, output } = request;
  const writer = new RowWriter(request);
  const out = new Arena(output).allocate(Uint8Array, writer.mostBytes(batch.length));
  const bytes = out.subarray(0, writer.writeRows(batch.length, dataViewOf(out)));
  // Ordinary memory goes between threads whole, so what was not needed is left behind.
  return { bytes: out.buffer === output?.buffer ? bytes : bytes.slice() };
}
