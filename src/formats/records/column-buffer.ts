import { dataViewOf } from '../../core/byte-interner.js';
import { copyBytes, decodeText, MAX_WIDE_BYTES, writeWide } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { DateOrder } from '../../core/text/dates.js';
import { fitText, parseValue } from '../../core/text-values.js';
import { isExact, isFloat, scaleOf } from '../../core/types.js';
import { type Exact, type Scalar, typeBounds } from '../../core/values.js';
import type { Vector } from '../../core/vector.js';
import type { Arena } from '../blocks.js';
import { type ColumnPlan, type FieldRules, missingValue, type Problem } from './chunk.js';
import {
  ALL_READINGS,
  DATE_READINGS,
  type Evidence,
  examine,
  mergeEvidence,
  NUMBER_READINGS,
  Reading,
  Trait,
} from './evidence.js';
import { NO_MATCH, type ScanTarget, scanBoolean, scanDate, scanExact, scanFloat, scanTimestamp } from './scanners.js';
import { adviceFor, isNullWord, readSpelled } from './spellings.js';

/** The fast way to read a column's fields, if it has one. */
export const Scan = { exact: 0, date: 1, float: 2, timestamp: 3, boolean: 4, text: 5, none: 6 } as const;

/** Per row: a cell and a NULL flag. */
export const BYTES_PER_CELL = 9;

/** From this length on, a native copy beats a loop. */
const LONG_TEXT = 256;

/** One column's values while a chunk is parsed. Text is not copied yet: its cell says where in the chunk it is. */
export class ColumnBuffer implements ScanTarget {
  readonly plan: ColumnPlan;
  readonly cells: Float64Array;
  readonly scale: number;
  readonly limit: number;
  readonly mark: number;
  readonly order: DateOrder | undefined;
  readonly lossless: boolean;
  readonly scanner: number;
  /** Text of up to this many bytes is sure to fit. */
  readonly maxBytes: number;
  evidence: Evidence;
  /** Whether a value has failed to fit the plan, and changed the evidence instead. */
  outgrown = false;
  private readonly rules: FieldRules;
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  /** The cells again, as a start and an end each. */
  private readonly spans: Int32Array;
  private readonly nulls: Uint8Array;
  /** A span that ends at zero stands for this. */
  private readonly defaultText: Uint8Array;
  /** By row, the values past 2^53. Their cells hold NaN. */
  private wide: bigint[] = [];

  /** `memory` has `BYTES_PER_CELL` for each row. */
  constructor(plan: ColumnPlan, rules: FieldRules, bytes: Uint8Array, memory: Uint8Array) {
    const { type } = plan;
    const rows = memory.length / BYTES_PER_CELL;
    this.plan = plan;
    this.rules = rules;
    this.bytes = bytes;
    this.view = dataViewOf(bytes);
    this.cells = new Float64Array(memory.buffer, memory.byteOffset, rows);
    this.spans = new Int32Array(memory.buffer, memory.byteOffset, 2 * rows);
    this.nulls = memory.subarray(8 * rows).fill(0);
    this.scale = scaleOf(type);
    this.limit = Math.min(isExact(type) ? Number(typeBounds(type).max) : 0, Number.MAX_SAFE_INTEGER);
    // Until a spelling has been put to the test, the values that depend on it must be examined.
    const untested = plan.evidence.doubt ? 0 : plan.evidence.readings;
    this.mark = (untested & NUMBER_READINGS) === NUMBER_READINGS ? NO_MATCH : plan.spelling.mark.charCodeAt(0);
    this.order = (untested & DATE_READINGS) === DATE_READINGS ? undefined : plan.spelling.order;
    this.lossless = plan.inferred;
    this.scanner = scannerFor(plan, rules);
    this.maxBytes = Math.min((type.kind === 'text' && type.maxLength) || bytes.length, bytes.length);
    this.evidence = plan.evidence;
    this.defaultText = Buffer.from(typeof plan.defaultValue === 'string' ? plan.defaultValue : '');
  }

  /** Tries the column's scanner. Text has none here, since where it ends depends on the format. */
  scan(from: number, row: number): number {
    const { bytes, scanner } = this;
    if (scanner === Scan.exact) return scanExact(bytes, from, this, row);
    if (scanner === Scan.date) return scanDate(bytes, from, this, row);
    if (scanner === Scan.float) return scanFloat(bytes, from, this, row);
    if (scanner === Scan.timestamp) return scanTimestamp(bytes, from, this, row);
    return scanner === Scan.boolean ? scanBoolean(this.view, from, this, row) : NO_MATCH;
  }

  setText(row: number, start: number, end: number): void {
    this.spans[2 * row] = start;
    this.spans[2 * row + 1] = end;
  }

  setNull(row: number): Problem | undefined {
    this.nulls[row] = 1;
    this.cells[row] = 0;
    return this.plan.nullable ? undefined : missingValue(this.plan.name);
  }

  setDefault(row: number): Problem | undefined {
    const value = this.plan.defaultValue;
    if (value === null) return this.setNull(row);
    if (typeof value === 'string') this.setText(row, -this.defaultText.length, 0);
    else this.setValue(row, value);
    return undefined;
  }

  private setValue(row: number, value: Exact): void {
    if (typeof value === 'bigint') this.wide[row] = value;
    this.cells[row] = typeof value === 'bigint' ? Number.NaN : value;
  }

  /** Forgets a row that turned out bad or unfinished. */
  clear(row: number): void {
    this.nulls[row] = 0;
  }

  /** Takes a field by the general rules. `readings` are those that the field's own syntax allows. */
  store(row: number, start: number, end: number, line: number, readings: number): Problem | undefined {
    const { plan } = this;
    const { type } = plan;
    const settledText = type.kind === 'text' && this.evidence.readings === 0;
    if (type.kind === 'text') this.setText(row, start, end);
    else if ((readings === ALL_READINGS || !plan.inferred) && this.scan(start, row) === end) return undefined;
    if (settledText && end - start <= this.maxBytes) return undefined;
    const field = decodeText(this.bytes, start, end);
    const text = field.trim();
    const absent = !this.rules.strict && isNullWord(text);
    if (!absent) this.learn(text, line, readings);
    try {
      if (type.kind === 'text') this.setText(row, start, start + Buffer.byteLength(fitText(field, type)));
      else if (absent) return this.setNull(row);
      else this.setValue(row, this.read(text) as Exact);
      return undefined;
    } catch (error) {
      if (!(error instanceof BitloomError)) throw error;
      const advice = this.rules.strict || type.kind === 'text' ? '' : adviceFor(text, type, plan.spelling);
      return { reason: error.message + advice, column: plan.name, sqlState: error.sqlState };
    }
  }

  /** Copies the first `rows` out, and empties the buffer. */
  finish(rows: number, arena: Arena): Vector {
    const nulls = this.nulls.subarray(0, rows).includes(1) ? arena.copy(Uint8Array, this.nulls, rows) : null;
    if (nulls) this.nulls.fill(0, 0, rows);
    const { type } = this.plan;
    if (type.kind === 'text') return { kind: 'bytes', length: rows, nulls, ...this.packText(rows, arena) };
    if (this.wide.length > 0) return { kind: 'bytes', length: rows, nulls, ...this.packWide(rows, arena) };
    const narrow = isExact(type) && fitsInt32(this.cells, rows);
    const values = narrow ? arena.copy(Int32Array, this.cells, rows) : arena.copy(Float64Array, this.cells, rows);
    if (type.kind === 'real') for (let row = 0; row < rows; row++) values[row] = Math.fround(values[row]);
    return { kind: 'number', length: rows, nulls, values };
  }

  private learn(text: string, line: number, readings: number): void {
    const { evidence, plan } = this;
    if (evidence.readings === 0) return;
    const found = examine(text, line, evidence.readings & readings & ~this.rules.ruledOut, plan.inferred);
    if (found.readings !== 0) this.evidence = mergeEvidence(evidence, found);
    else if (plan.inferred) {
      this.evidence = { ...evidence, readings: 0, stray: evidence.traits & Trait.value ? { text, line } : undefined };
    }
    const { mark, order } = plan.spelling;
    const planned = Reading[mark === '.' ? 'point' : 'comma'] | Reading[order] | Reading.boolean;
    if (this.evidence !== evidence && plan.type.kind !== 'text' && !(this.evidence.readings & planned)) {
      this.outgrown = true;
    }
  }

  private read(text: string): Scalar {
    const { type, spelling, inferred, evidence } = this.plan;
    if (this.rules.strict) return parseValue(text, type);
    if (this.outgrown) return 0;
    try {
      return readSpelled(text, type, spelling);
    } catch (error) {
      if (!inferred || this.evidence === evidence) throw error;
      this.outgrown = true;
      return 0;
    }
  }

  private packText(rows: number, arena: Arena): { offsets: Int32Array; bytes: Uint8Array } {
    const { spans, view } = this;
    const offsets = arena.allocate(Int32Array, rows + 1);
    let size = 0;
    for (let row = 0; row < rows; row++) {
      offsets[row] = size;
      size += spans[2 * row + 1] - spans[2 * row];
    }
    offsets[rows] = size;
    // Whole words are copied, so each value spills a little into the place of the next.
    const bytes = arena.allocate(Uint8Array, size + 8);
    const target = dataViewOf(bytes);
    for (let row = 0; row < rows; row++) {
      const end = spans[2 * row + 1];
      let from = spans[2 * row];
      let to = offsets[row];
      if (from < 0) bytes.set(this.defaultText, to);
      else if (end - from >= LONG_TEXT) copyBytes(this.bytes, from, end, bytes, to);
      else {
        do {
          target.setInt32(to, view.getInt32(from, true), true);
          target.setInt32(to + 4, view.getInt32(from + 4, true), true);
          from += 8;
          to += 8;
        } while (from < end);
      }
    }
    return { offsets, bytes };
  }

  private packWide(rows: number, arena: Arena): { offsets: Int32Array; bytes: Uint8Array } {
    const { cells, wide } = this;
    const offsets = arena.allocate(Int32Array, rows + 1);
    const bytes = new Uint8Array(rows * MAX_WIDE_BYTES);
    offsets[0] = 0;
    for (let row = 0; row < rows; row++) {
      offsets[row + 1] = writeWide(Number.isNaN(cells[row]) ? wide[row] : cells[row], bytes, offsets[row]);
    }
    this.wide = [];
    return { offsets, bytes: arena.copy(Uint8Array, bytes, offsets[rows]) };
  }
}

function scannerFor({ type, examineAll, evidence }: ColumnPlan, rules: FieldRules): number {
  if (examineAll && evidence.readings !== 0) return Scan.none;
  // SQL ignores a time zone, which the scanner would apply.
  if (type.kind === 'timestamp' && rules.strict) return Scan.none;
  if (type.kind === 'text' || type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'boolean') {
    return Scan[type.kind];
  }
  return isFloat(type) ? Scan.float : Scan.exact;
}

function fitsInt32(cells: Float64Array, rows: number): boolean {
  for (let row = 0; row < rows; row++) if (!(Math.abs(cells[row]) <= 0x7fff_ffff)) return false;
  return true;
}
