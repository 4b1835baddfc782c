import { equalBytes, readWide } from '../../core/bytes.js';
import { formatValue } from '../../core/text-values.js';
import { type Field, type SqlType, scaleOf } from '../../core/types.js';
import type { Batch, BytesVector, Vector } from '../../core/vector.js';
import { BACKSLASH, POINT, SPACE, TAB } from '../ascii.js';
import { Arena } from '../blocks.js';
import { isBareInJson } from '../json/json-text.js';
import type { TextStyle } from './text-style.js';
import { writeAscii, writeDate, writeExact, writeShortDouble, writeTimestamp } from './value-writers.js';

export interface TextRequest {
  readonly fields: readonly Field[];
  readonly style: TextStyle;
  readonly batch: Batch;
  readonly output: Uint8Array | undefined;
}

const Kind = { exact: 0, date: 1, timestamp: 2, double: 3, text: 4, other: 5 } as const;

/** The longest value that is not text: 39 digits with a sign and a point, and then escapes or quotes. */
const MAX_VALUE_BYTES = 96;

const NO_NUMBERS = new Float64Array(0);
const NO_OFFSETS = new Int32Array(0);
const NO_BYTES = new Uint8Array(0);

/** A vector with each of its arrays in one known kind, so that the loop over all columns stays fast. */
class Column {
  readonly kind: number;
  readonly type: SqlType;
  readonly scale: number;
  readonly prefix: Uint8Array;
  readonly nulls: Uint8Array | null;
  readonly numbers: Float64Array = NO_NUMBERS;
  readonly codes: Int32Array | null = null;
  readonly offsets: Int32Array = NO_OFFSETS;
  readonly bytes: Uint8Array = NO_BYTES;

  constructor(vector: Vector, type: SqlType, prefix: string, plain: boolean) {
    this.type = type;
    this.scale = scaleOf(type);
    this.prefix = new TextEncoder().encode(prefix);
    this.nulls = vector.nulls;
    if (vector.kind === 'number') this.numbers = new Float64Array(vector.values.subarray(0, vector.length));
    else {
      const { offsets, bytes }: BytesVector = vector.kind === 'bytes' ? vector : vector.dictionary;
      this.offsets = offsets;
      this.bytes = bytes;
      if (vector.kind === 'dictionary') this.codes = new Int32Array(vector.codes.subarray(0, vector.length));
    }
    if (type.kind === 'text') this.kind = Kind.text;
    else if (!plain || vector.kind !== 'number' || type.kind === 'real' || type.kind === 'boolean')
      this.kind = Kind.other;
    else
      this.kind =
        type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'double' ? Kind[type.kind] : Kind.exact;
  }

  textBytes(length: number): number {
    const { codes, offsets, nulls } = this;
    if (!codes) return offsets[length] - offsets[0];
    let size = 0;
    for (let row = 0; row < length; row++) if (!nulls?.[row]) size += offsets[codes[row] + 1] - offsets[codes[row]];
    return size;
  }
}

function append(part: Uint8Array, out: Uint8Array, at: number): number {
  for (let i = 0; i < part.length; i++) out[at + i] = part[i];
  return at + part.length;
}

/** Writes rows as CSV, as PostgreSQL's text format, or as JSON. */
class RowWriter {
  /** Whether values other than text are sure to need no escape, and to differ from NULL. */
  readonly plain: boolean;
  readonly longestEscape: number;
  private readonly quote: number;
  private readonly quoteAlways: boolean;
  private readonly null: Uint8Array;
  private readonly booleans: readonly string[];
  private readonly rowEnd: Uint8Array;
  private readonly special = new Uint8Array(256);
  private readonly escapes: string[] = [];
  private readonly scratch = new Uint8Array(MAX_VALUE_BYTES);

  constructor(style: TextStyle) {
    this.quote = style.quote === '' ? 0 : style.quote.charCodeAt(0);
    this.quoteAlways = style.quoteAlways;
    this.null = new TextEncoder().encode(style.null);
    this.booleans = style.booleans;
    this.rowEnd = new TextEncoder().encode(style.rowEnd);
    for (const [character, written] of Object.entries(style.escapes)) {
      this.special[character.charCodeAt(0)] = 1;
      this.escapes[character.charCodeAt(0)] = written;
    }
    this.longestEscape = Math.max(...Object.values(style.escapes).map((written) => written.length));
    this.plain =
      !/[\w.:+ -]/.test(Object.keys(style.escapes).join('')) &&
      !/^[\d-]|^(NaN|Infinity|true|false|t|f)$/.test(style.null);
  }

  writeRows(columns: readonly Column[], length: number, out: Uint8Array): number {
    let at = 0;
    for (let row = 0; row < length; row++) at = this.writeRow(columns, row, out, at);
    return at;
  }

  private writeRow(columns: readonly Column[], row: number, out: Uint8Array, from: number): number {
    let at = from;
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i];
      const { kind, nulls } = column;
      at = append(column.prefix, out, at);
      if (nulls !== null && nulls[row] !== 0) at = append(this.null, out, at);
      else if (kind === Kind.exact) at = writeExact(column.numbers[row], column.scale, out, at);
      else if (kind === Kind.text) {
        const entry = column.codes === null ? row : column.codes[row];
        at = this.writeText(column.bytes, column.offsets[entry], column.offsets[entry + 1], out, at);
      } else if (kind === Kind.date || kind === Kind.timestamp) {
        if (this.quoteAlways) out[at++] = this.quote;
        at =
          kind === Kind.date ? writeDate(column.numbers[row], out, at) : writeTimestamp(column.numbers[row], out, at);
        if (this.quoteAlways) out[at++] = this.quote;
      } else {
        const end = kind === Kind.double ? writeShortDouble(column.numbers[row], out, at) : -1;
        at = end >= 0 ? end : this.writeOther(column, row, out, at);
      }
    }
    return append(this.rowEnd, out, at);
  }

  private writeOther({ type, numbers, bytes, offsets }: Column, row: number, out: Uint8Array, at: number): number {
    const value = numbers === NO_NUMBERS ? readWide(bytes, offsets[row], offsets[row + 1]) : numbers[row];
    const text = type.kind === 'boolean' ? this.booleans[Number(value)] : formatValue(value, type);
    if (this.quoteAlways) return writeAscii(isBareInJson(value, type) ? text : `"${text}"`, out, at);
    if (this.plain) return writeAscii(text, out, at);
    return this.writeText(this.scratch, 0, writeAscii(text, this.scratch, 0), out, at);
  }

  private writeText(bytes: Uint8Array, start: number, end: number, out: Uint8Array, from: number): number {
    const { special, quote, quoteAlways } = this;
    let at = from;
    if (quoteAlways) out[at++] = quote;
    let found = 0;
    for (let i = start; i < end; i++) {
      const byte = bytes[i];
      out[at++] = byte;
      found |= special[byte];
    }
    if (found !== 0 || (!quoteAlways && quote !== 0 && this.wouldBeMisread(bytes, start, end))) {
      return this.writeEscaped(bytes, start, end, out, from);
    }
    if (quoteAlways) out[at++] = quote;
    return at;
  }

  /** Unquoted, it would be taken for NULL or for the end mark of COPY, or lose its spaces. */
  private wouldBeMisread(bytes: Uint8Array, start: number, end: number): boolean {
    if (end === start) return true;
    const first = bytes[start];
    const last = bytes[end - 1];
    if (first === SPACE || first === TAB || last === SPACE || last === TAB) return true;
    return (first === BACKSLASH && last === POINT) || equalBytes(bytes, start, end, this.null, 0, this.null.length);
  }

  private writeEscaped(bytes: Uint8Array, start: number, end: number, out: Uint8Array, from: number): number {
    const { special, quote } = this;
    let at = from;
    if (quote !== 0) out[at++] = quote;
    for (let i = start; i < end; i++) {
      const byte = bytes[i];
      if (special[byte] === 0) out[at++] = byte;
      else at = writeAscii(this.escapes[byte], out, at);
    }
    if (quote !== 0) out[at++] = quote;
    return at;
  }
}

export function encodeText({ fields, style, batch, output }: TextRequest): { readonly bytes: Uint8Array } {
  const { length } = batch;
  const writer = new RowWriter(style);
  const columns = fields.map(({ type }, i) => new Column(batch.columns[i], type, style.prefixes[i], writer.plain));
  let most = length * style.rowEnd.length;
  for (const column of columns) {
    most += length * (column.prefix.length + Math.max(MAX_VALUE_BYTES, Buffer.byteLength(style.null)));
    if (column.kind === Kind.text) most += writer.longestEscape * column.textBytes(length);
  }
  const out = new Arena(output).allocate(Uint8Array, most);
  const bytes = out.subarray(0, writer.writeRows(columns, length, out));
  // Ordinary memory goes between threads whole, so what was not needed is left behind.
  return { bytes: out.buffer === output?.buffer ? bytes : bytes.slice() };
}
