import { dataViewOf } from '../../core/bytes.js';
import { formatValue } from '../../core/values/text-values.js';
import { timeZone } from '../../core/values/time-zones.js';
import type { SqlType } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import { type Vector, valueAt } from '../../core/vectors/vector.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { QUOTE } from '../ascii.js';
import { BlockArena } from '../blocks.js';
import { isBareInJson } from '../json/json-text.js';
import type { RowsToEncode } from './encode-in-order.js';
import { isFormula } from './formulas.js';
import { freshScratch } from './scratch.js';
import { writeSpelled } from './spell-doubles.js';
import { writable } from './spell-vector.js';
import { fewValues, TextColumn } from './text-column.js';
import type { TextStyle } from './text-style.js';
import { FixedText, paddedView, TextWriter } from './text-writer.js';
import { Kind, LONG_PRECISION } from './value-kinds.js';
import { writeAscii, writeLong, writeNumber, writeSafeDecimal } from './value-writers.js';

export interface TextRequest extends RowsToEncode {
  readonly style: TextStyle;
  /** The name of the zone in which instants are written. */
  readonly zone: string;
}

export interface EncodedText {
  readonly bytes: Uint8Array;
  /** How many values were given an apostrophe. */
  readonly formulas: number;
}

/** The longest values that are not text: any, with escapes or quotes; and those that have a writer of their own. */
const MAX_VALUE_BYTES = 96;
const MAX_PLAIN_VALUE_BYTES = 32;

/** Writes rows as CSV, as PostgreSQL's text format, or as JSON. */
class RowWriter {
  private readonly style: TextStyle;
  private readonly scratch: Allocate;
  private readonly plain: boolean;
  private readonly columns: readonly TextColumn[];
  private readonly text: TextWriter;
  private readonly null: FixedText;
  private readonly booleans: readonly FixedText[];
  private readonly rowEnd: FixedText;
  /** 1 if dates and times are quoted. */
  private readonly quotes: number;

  constructor(request: TextRequest) {
    const { fields, style, batch } = request;
    this.scratch = freshScratch(request);
    this.style = style;
    this.plain =
      !/[\w.:+ -]/.test(Object.keys(style.escapes).join('')) &&
      !/^[\d-]|^(NaN|Infinity|true|false|t|f)$/.test(style.null);
    this.text = new TextWriter(style);
    this.null = new FixedText(style.null);
    this.booleans = style.booleans.map((word) => new FixedText(word));
    this.rowEnd = new FixedText(style.rowEnd);
    this.quotes = Number(style.quoteAlways);
    this.columns = fields.map(({ type }, i) =>
      this.prepare(...writable(batch.columns[i], type, style.quoteAlways, timeZone(request.zone)), style.prefixes[i]),
    );
  }

  private prepare(vector: Vector, type: SqlType, prefix: string): TextColumn {
    const column = new TextColumn(vector, type, prefix, this.plain);
    const few = fewValues(vector, type, this.scratch);
    if (few && !this.needsEachRow(few.values, type))
      return this.tabulate(column, this.prepare(few.values, type, prefix), few.codes);
    column.unpack(this.scratch);
    const longest =
      column.kind === Kind.other || column.scale > LONG_PRECISION ? MAX_VALUE_BYTES : MAX_PLAIN_VALUE_BYTES;
    column.size = vector.length * (column.prefix.length + Math.max(longest, this.null.length));
    if (column.kind === Kind.text) column.size += this.text.longestEscape * column.textBytes(vector.length);
    if (column.kind === Kind.json) column.size += column.textBytes(vector.length);
    return column;
  }

  /**
   * Whether values must be written row by row, and not once each into a table. Such a table may have entries that no
   * row uses, which must not be counted as formulas or raise errors.
   */
  private needsEachRow(values: Vector, type: SqlType): boolean {
    if (type.kind !== 'text' || values.kind !== 'bytes') return false;
    if (!this.style.guardsFormulas) return this.style.quote === '' && this.style.null === '';
    const { offsets, bytes, length } = values;
    const text = dataViewOf(bytes);
    for (let i = 0; i < length; i++) if (isFormula(text, offsets[i], offsets[i + 1])) return true;
    return false;
  }

  private tabulate(column: TextColumn, entries: TextColumn, codes: Int32Array): TextColumn {
    const { length } = entries.vector;
    const text = dataViewOf(this.scratch<Uint8Array>(Uint8Array, entries.size + MAX_VALUE_BYTES));
    const offsets = new Int32Array(length + 1);
    for (let i = 0; i < length; i++) offsets[i + 1] = this.writeCell(entries, i, text, offsets[i]);
    column.kind = Kind.table;
    column.codes = codes;
    column.text = text;
    column.words = offsets;
    column.size =
      column.textBytes(codes.length) + (column.nulls ? codes.length * (column.prefix.length + this.null.length) : 0);
    return column;
  }

  get formulas(): number {
    return this.text.formulas;
  }

  mostBytes(rows: number): number {
    return this.columns.reduce((sum, column) => sum + column.size, rows * this.rowEnd.length + MAX_VALUE_BYTES);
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
      const { nulls, codes, words, text } = column;
      if (column.kind !== Kind.table || codes === null || (nulls !== null && nulls[row] !== 0)) {
        at = this.writeCell(column, row, out, at);
        continue;
      }
      const start = words[codes[row]];
      const size = words[codes[row] + 1] - start;
      for (let done = 0; done < size; done += 8) {
        out.setInt32(at + done, text.getInt32(start + done, true), true);
        out.setInt32(at + done + 4, text.getInt32(start + done + 4, true), true);
      }
      at += size;
    }
    return this.rowEnd.write(out, at);
  }

  private writeCell(column: TextColumn, row: number, out: DataView, from: number): number {
    const { kind, nulls } = column;
    const at = column.prefix.write(out, from);
    if (nulls !== null && nulls[row] !== 0) return this.null.write(out, at);
    if (kind === Kind.exact) return writeSafeDecimal(column.numbers[row], column.scale, out, at);
    if (kind !== Kind.text && kind !== Kind.json) return this.writeValue(column, row, out, at);
    const entry = column.codes === null ? row : column.codes[row];
    const start = column.words[entry];
    const end = column.words[entry + 1];
    if (kind === Kind.text) return this.text.write(column.text, start, end, out, at);
    for (let i = start; i < end; i += 4) out.setInt32(at + i - start, column.text.getInt32(i, true), true);
    return at + end - start;
  }

  private writeValue(column: TextColumn, row: number, out: DataView, at: number): number {
    const { kind, numbers, words } = column;
    if (kind === Kind.date || kind === Kind.timestamp || kind === Kind.timestamptz) {
      out.setUint8(at, QUOTE);
      const end = writeNumber(kind, numbers[row], 0, out, at + this.quotes);
      out.setUint8(end, QUOTE);
      return end + this.quotes;
    }
    if (kind === Kind.boolean) return this.booleans[numbers[row]].write(out, at);
    if (kind === Kind.long) return writeLong(words[2 * row], words[2 * row + 1], column.scale, out, at);
    const end = kind === Kind.double ? writeSpelled(words, row, out, at) : -1;
    return end >= 0 ? end : this.writeFormatted(column, row, out, at);
  }

  private writeFormatted({ vector, type }: TextColumn, row: number, out: DataView, at: number): number {
    const value = valueAt(vector, row, type) as Scalar;
    const text = type.kind === 'boolean' ? this.style.booleans[Number(value)] : formatValue(value, type);
    if (this.style.quoteAlways) return writeAscii(isBareInJson(value, type) ? text : `"${text}"`, out, at);
    return this.plain
      ? writeAscii(text, out, at)
      : this.text.write(paddedView(Buffer.from(text)), 0, text.length, out, at);
  }
}

export function encodeText(request: TextRequest): EncodedText {
  const { batch, output } = request;
  const writer = new RowWriter(request);
  const out = new BlockArena(output).allocate(Uint8Array, writer.mostBytes(batch.length));
  const bytes = out.subarray(0, writer.writeRows(batch.length, dataViewOf(out)));
  // Posting a plain array clones its whole buffer, so the unused part is cut off.
  return { bytes: out.buffer === output?.buffer ? bytes : bytes.slice(), formulas: writer.formulas };
}
