// Generates the code that reads a run of fields in their plainest spellings, which is twice as fast as choosing a
// scanner for each. It gives up at the first field that is anything else. Only numbers enter the source.
import { daysFromCivil } from '../../core/values/calendar.js';
import { CAPITAL_T, CAPITAL_Z, CR, LF, MINUS, POINT, repeated, SPACE, ZERO } from '../ascii.js';
import { POWERS } from '../exact-product.js';
import { type ColumnBuffer, ScannerKind } from '../records/column-buffer.js';
import { scanFloat, scanInteger } from '../records/scanners.js';

/**
 * Reads from field number `field`, which starts at `at`, and leaves in `reached[0]` the first field that it did not
 * read. Returns where that one starts or, after the row's last field, where that one stops. Adds the
 * count of empty fields to `reached[1]`.
 */
type CompiledFields = (
  columns: readonly PlainField[],
  kinds: Int32Array,
  view: DataView,
  at: number,
  row: number,
  field: number,
  reached: Int32Array,
) => number;

export interface ReadingPlan {
  readonly read: CompiledFields;
  /** For each field, the branch of `read` that takes it, or -1. */
  readonly kinds: Int32Array;
}

export interface FieldSyntax {
  readonly delimiter: number;
  /** Negative if there is none. */
  readonly quote: number;
  readonly trim: boolean;
  readonly emptyIsNull: boolean;
}

/** The column that a field goes to. Undefined if the generated code cannot read that column. */
export type PlainField = ColumnBuffer | undefined;

const FIRST_YEAR = 1800;
const MONTHS = 400 * 12;
const MONTH_STARTS = Int32Array.from({ length: MONTHS + 1 }, (_, month) =>
  daysFromCivil(FIRST_YEAR + Math.floor(month / 12), (month % 12) + 1, 1),
);

/** As many digits as always fit 32 bits. */
const INT32_DIGITS = 9;

const DIGITS = `
  for (; (byte = view.getUint8(at) - ${ZERO}) >>> 0 < 10; at = (at + 1) | 0) value = (Math.imul(value, 10) + byte) | 0;`;

function exactSource({ scale, mark, lossless }: ColumnBuffer): string {
  const fraction = `
    let decimals = 0;
    if (byte === ${mark - ZERO}) {
      const point = (at = (at + 1) | 0); ${DIGITS}
      decimals = at - point;
      if (decimals === 0 || decimals > ${scale}) break;
    }
    if (whole + decimals > ${INT32_DIGITS}) break;
    const magnitude = value * powers[${scale} - decimals];`;
  return `
    const negative = +(view.getUint8(at) === ${MINUS});
    const first = (at = (at + negative) | 0);
    let value = 0, byte = 0; ${DIGITS}
    const whole = at - first;
    if ((whole - 1) >>> 0 >= ${INT32_DIGITS}) break;
    ${lossless ? `if ((view.getUint8(first) === ${ZERO}) & (whole > 1)) break;` : ''}
    ${scale > 0 ? fraction : 'const magnitude = value;'}
    if (!(magnitude <= column.limit)) break;
    column.cells[row] = magnitude - 2 * negative * magnitude;`;
}

/** With the digits' own bits left by the XOR, a byte is a digit if adding 6 sets none of its upper four. */
const DATE_SOURCE = `
  const year = view.getInt32(at, true) ^ 0x30303030;
  const month = view.getInt32(at + 4, true) ^ 0x2d30302d;
  const day = view.getUint16(at + 8, true) ^ 0x3030;
  if (((year | (year + 0x06060606) | day | (day + 0x0606)) & 0xf0f0f0f0) | ((month | (month + 0x060600)) & 0xfff0f0ff)) break;
  const pairs = (Math.imul(year, 10) + (year >> 8)) | 0;
  const inYear = ((month >> 8) & 15) * 10 + (month >> 16) - 1;
  const index = ((pairs & 255) * 100 + ((pairs >> 16) & 255) - ${FIRST_YEAR}) * 12 + inYear;
  if (inYear >>> 0 > 11 || index >>> 0 >= ${MONTHS}) break;
  const days = monthStarts[index] + (day & 15) * 10 + (day >> 8) - 1;
  if (day === 0 || days >= monthStarts[index + 1]) break;
  at = (at + 10) | 0;`;

/** Follows `DATE_SOURCE`, and reads 08:30:00 with up to six decimals. */
const TIME_SOURCE = `
  const gap = view.getUint8(at);
  const early = view.getInt32(at + 1, true) ^ 0x303a3030, late = view.getInt32(at + 5, true) ^ 0x30303a30;
  if (gap !== ${SPACE} && gap !== ${CAPITAL_T}) break;
  if (((early | (early + 0x06000606)) & 0xf0fff0f0) | ((late | (late + 0x06060006)) & 0xf0f0fff0)) break;
  const hour = (early & 15) * 10 + ((early >> 8) & 15);
  const minute = (early >> 24) * 10 + (late & 15), second = ((late >> 16) & 15) * 10 + (late >> 24);
  if (hour > 23 || minute > 59 || second > 59) break;
  at = (at + 9) | 0;
  let value = 0, byte = 0, decimals = 0;
  if (view.getUint8(at) === ${POINT}) {
    const point = (at = (at + 1) | 0); ${DIGITS}
    decimals = at - point;
    if ((decimals - 1) >>> 0 > 5) break;
  }
  const micros = (days * 86400 + (hour * 3600 + minute * 60 + second)) * 1e6 + value * powers[6 - decimals];
  if (!(Math.abs(micros) <= column.limit)) break;
  column.cells[row] = micros;`;

const UTC_SOURCE = `at = (at + (view.getUint8(at) === ${CAPITAL_Z})) | 0;`;

/** Passes, and may copy, words until one holds the byte that ends the field, or a control character. See `findByte`. */
function textSource({ delimiter, quote, trim }: FieldSyntax, copies: boolean): string {
  const stop = quote < 0 ? repeated(delimiter) : `${repeated(delimiter)} ^ (-quoted & ${repeated(delimiter ^ quote)})`;
  const padding = [quote >= 0 || trim ? 'first' : [], trim ? 'at - 1' : []].flat();
  const padded = padding.map((at) => `view.getUint8(${at}) === ${SPACE}`).join(' || ');
  const copying = (source: string): string => (copies ? source : '');
  return `
    ${copying('const { text, room, offsets } = column; let to = offsets[row];')}
    const first = at, stop = ${stop};
    let hits = 0;
    for (; ${copying('to < room')}; at = (at + 4) | 0 ${copying(', to = (to + 4) | 0')}) {
      const word = view.getInt32(at, true);
      ${copying('text.setInt32(to, word, true);')}
      hits = (((word ^ stop) - 0x01010101) | (word - 0x20202020)) & ~word & 0x80808080;
      if (hits !== 0) break;
    }
    if (hits === 0) break;
    const rest = (31 - Math.clz32(hits & (0 - hits))) >> 3;
    at = (at + rest) | 0;
    if (${copies ? '(at - first - 1) >>> 0 >= column.maxBytes' : 'at === first'}) break;
    ${padded && `if (${quote < 0 ? '' : 'quoted === 0 && '}(${padded})) break;`}
    ${copying('offsets[row + 1] = (to + rest) | 0;')}`;
}

function valueSource(column: ColumnBuffer, syntax: FieldSyntax): string {
  if (column.scanner === ScannerKind.text) return textSource(syntax, true);
  if (column.scanner === ScannerKind.exact && !column.long && column.scale < POWERS.length) return exactSource(column);
  if (column.scanner === ScannerKind.date) return `${DATE_SOURCE} column.cells[row] = days;`;
  if (column.scanner === ScannerKind.timestamp && !column.zoned)
    return DATE_SOURCE + TIME_SOURCE + (column.zoned === false ? '' : UTC_SOURCE);
  // Each scanner gets a call site of its own, so that V8 does not inline them all into one.
  const scanner =
    column.scanner === ScannerKind.float
      ? 'scanFloat'
      : column.scanner === ScannerKind.exact && column.scale === 0 && 'scanInteger';
  return `at = ${scanner ? `${scanner}(column.bytes, at, column, row)` : 'column.scan(at, row)'}; if (at < 0) break;`;
}

function readerSource(values: readonly string[], { delimiter, quote, emptyIsNull }: FieldSyntax): string {
  const empty = `
    if (view.getUint8(at) === ${delimiter} && kind >= 0 && field !== last && (column === undefined || column.nullable)) {
      column?.setNull(row);
      reached[1]++;
      start = at = (at + 1) | 0;
      field = (field + 1) | 0;
      continue;
    }`;
  const opening = `const quoted = +(view.getUint8(at) === ${quote}); at = (at + quoted) | 0;`;
  const closing = `if (quoted & (view.getUint8(at) !== ${quote})) break; at = (at + quoted) | 0;`;
  return `return function readFields(columns, kinds, view, at, row, field, reached) {
    let start = at;
    const last = kinds.length - 1;
    for (;;) {
      const column = columns[field], kind = kinds[field];
      ${emptyIsNull ? empty : ''}
      ${quote < 0 ? '' : opening}
      ${values.map((value, kind) => `if (kind === ${kind}) { ${value} } else`).join(' ')} break;
      ${quote < 0 ? '' : closing}
      const after = view.getUint8(at);
      if (field === last) {
        if ((after === ${delimiter}) | (after === ${LF}) | (after === ${CR})) { start = at; field++; }
        break;
      }
      if (after !== ${delimiter}) break;
      start = at = (at + 1) | 0;
      field = (field + 1) | 0;
    }
    reached[0] = field;
    return start;
  }`;
}

const HELPERS = { monthStarts: MONTH_STARTS, powers: POWERS, scanFloat, scanInteger };

/** Each chunk asks for the same reader, which is fast only once it has run a while. */
const compiled = new Map<string, CompiledFields>();
const MAX_COMPILED = 256;

/**
 * Fields that are read alike share their code, so a wide table takes no longer to compile than a narrow one. Those that
 * are `dropped` are only passed over.
 */
export function compileFields(
  fields: readonly PlainField[],
  dropped: readonly boolean[],
  syntax: FieldSyntax,
): ReadingPlan {
  const sources = fields.map((column, field) =>
    dropped[field] ? textSource(syntax, false) : column && valueSource(column, syntax),
  );
  const values = [...new Set(sources)].filter((value) => value !== undefined);
  const source = readerSource(values, syntax);
  let read = compiled.get(source);
  if (!read) {
    if (compiled.size === MAX_COMPILED) compiled.clear();
    read = new Function(...Object.keys(HELPERS), source)(...Object.values(HELPERS)) as CompiledFields;
    compiled.set(source, read);
  }
  return { read, kinds: Int32Array.from(sources, (value) => (value === undefined ? -1 : values.indexOf(value))) };
}
