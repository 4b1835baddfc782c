import type { Borrowed } from '../../core/borrowed.js';
import { dataViewOf, decodeText, MAX_WIDE_BYTES, writeWide } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { DateOrder } from '../../core/text/dates.js';
import { fitText, parseValue } from '../../core/text-values.js';
import { isExact, isFloat, scaleOf } from '../../core/types.js';
import { type Scalar, typeBounds } from '../../core/values.js';
import type { Vector } from '../../core/vector.js';
import { withCapacity } from '../../core/vector-builder.js';
import { readWideIntoWords } from '../../core/wide-words.js';
import { integersFromWords } from '../binary/integers.js';
import type { BlockArena } from '../blocks.js';
import { type ColumnPlan, type FieldRules, missingValue, type Problem } from './chunk.js';
import type { ColumnMemory } from './column-memory.js';
import {
  ALL_READINGS,
  DATE_READINGS,
  type Evidence,
  type Example,
  examine,
  mergeEvidence,
  NUMBER_READINGS,
  Reading,
  showsFraction,
  Trait,
  unitsDiffer,
} from './evidence.js';
import { mayRead } from './mark-custom.js';
import {
  type IntegerTarget,
  NO_MATCH,
  scanBoolean,
  scanDate,
  scanDecimal,
  scanFloat,
  scanInteger,
  scanTimestamp,
} from './scanners.js';
import { adviceFor, isNullWord, readSpelled } from './spellings.js';
import { readingsOf, weigh } from './weigh.js';

/** The fast way to read a column's fields, if it has one. */
export enum Scan {
  exact,
  date,
  float,
  timestamp,
  boolean,
  text,
  none,
}

/** Stands for no limit, and is still a small integer to V8. */
const ANY_LENGTH = 2 ** 30 - 1;

/** One column's values while a chunk is parsed. */
export class ColumnBuffer implements IntegerTarget {
  readonly plan: ColumnPlan;
  readonly cells: Float64Array;
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly scale: number;
  readonly max: number;
  readonly limit: number;
  readonly mark: number;
  readonly order: DateOrder | undefined;
  readonly lossless: boolean;
  readonly scanner: Scan;
  /** The plan's, which the loops would have to fetch from objects of several shapes. */
  readonly nullable: boolean;
  private readonly isText: boolean;
  /** Text of up to this many bytes is sure to fit. */
  readonly maxBytes: number;
  /** Whether the values seen so far have more digits than 32 bits hold. */
  readonly long: boolean;
  /** For text: where each row starts in `text`. A word may be written at any position below `room`. */
  readonly offsets: Int32Array;
  text: DataView;
  room: number;
  evidence: Evidence;
  /** Whether a value has failed to fit the plan, and changed the evidence instead. */
  outgrown = false;
  private readonly rules: FieldRules;
  private readonly memory: ColumnMemory;
  private readonly nulls: Uint8Array;
  /** The column's first value, if it was text, until the second has been seen. */
  private firstMisfit: Example | undefined;
  /** How many values have been weighed, and how many of them showed a fraction. */
  private weighed = 0;
  private fractions = 0;
  private hasNulls = false;
  /** The values past 2^53, whose cells hold NaN. */
  private wide: Int32Array | undefined;
  /** The words that each of them takes: 64 bits if the type has no more, and else 128. */
  private readonly wordCount: number;

  constructor(plan: ColumnPlan, rules: FieldRules, bytes: Uint8Array, memory: ColumnMemory) {
    const { type, evidence } = plan;
    this.plan = plan;
    this.rules = rules;
    this.bytes = bytes;
    this.view = dataViewOf(bytes);
    this.memory = memory;
    this.cells = memory.cells;
    this.nulls = memory.nulls.fill(0);
    this.offsets = new Int32Array(memory.cells.buffer).fill(0, 0, 1);
    this.text = dataViewOf(memory.text);
    this.room = memory.text.length - 3;
    this.long = evidence.point.wholeDigits > 9;
    this.scale = scaleOf(type);
    this.max = isExact(type) ? Number(typeBounds(type).max) : 0;
    this.wordCount = this.max <= 2 ** 63 ? 2 : 4;
    this.limit = Math.min(this.max, Number.MAX_SAFE_INTEGER);
    // Until a spelling has been put to the test, the values that depend on it must be examined.
    const untested = evidence.doubt ? 0 : evidence.readings;
    const { mark } = plan.spelling;
    const tested = (untested & NUMBER_READINGS) !== NUMBER_READINGS && mayRead(mark, mark, rules.marks);
    this.mark = tested ? mark.charCodeAt(0) : NO_MATCH;
    this.order = (untested & DATE_READINGS) === DATE_READINGS ? undefined : plan.spelling.order;
    this.lossless = plan.inferred;
    this.nullable = plan.nullable;
    this.isText = type.kind === 'text';
    this.scanner = scannerFor(plan);
    this.maxBytes = Math.min((type.kind === 'text' && type.maxLength) || ANY_LENGTH, ANY_LENGTH);
    this.evidence = evidence;
  }

  /** Tries the column's scanner. Text has none here, since where it ends depends on the format. */
  scan(from: number, row: number): number {
    const { bytes, scanner } = this;
    if (scanner === Scan.exact)
      return this.scale === 0 ? scanInteger(bytes, from, this, row) : scanDecimal(bytes, from, this, row);
    if (scanner === Scan.date) return scanDate(bytes, from, this, row);
    if (scanner === Scan.float) return scanFloat(bytes, from, this, row);
    if (scanner === Scan.timestamp) return scanTimestamp(bytes, from, this, row);
    return scanner === Scan.boolean ? scanBoolean(this.view, from, this, row) : NO_MATCH;
  }

  setText(row: number, from: DataView, start: number, end: number): void {
    let to = this.offsets[row];
    if (to + end - start >= this.room) this.growText(to + end - start + 4);
    this.offsets[row + 1] = to + end - start;
    const { text } = this;
    // Whole words are copied, so each value spills a little into the place of the next.
    for (let at = start; at < end; at += 4, to += 4) text.setInt32(to, from.getInt32(at, true), true);
  }

  private growText(size: number): void {
    this.memory.text = withCapacity(this.memory.text, size);
    this.text = dataViewOf(this.memory.text);
    this.room = this.memory.text.length - 3;
  }

  setNull(row: number): Problem | undefined {
    this.nulls[row] = 1;
    this.hasNulls = true;
    if (this.isText) this.offsets[row + 1] = this.offsets[row];
    else this.cells[row] = 0;
    return this.nullable ? undefined : missingValue(this.plan.name);
  }

  setDefault(row: number): Problem | undefined {
    const value = this.plan.defaultValue;
    if (value === null) return this.setNull(row);
    this.setValue(row, value);
    return undefined;
  }

  private setValue(row: number, value: Scalar): void {
    if (typeof value === 'number') this.cells[row] = value;
    else if (typeof value === 'string') {
      const padded = Buffer.from(`${value}   `);
      this.setText(row, dataViewOf(padded), 0, padded.length - 3);
    } else {
      const bytes = new Uint8Array(MAX_WIDE_BYTES);
      readWideIntoWords(
        bytes,
        0,
        writeWide(value, bytes, 0),
        this.wideWords(row),
        row * this.wordCount,
        this.wordCount,
      );
    }
  }

  setLong(row: number, low: number, high: number): void {
    const words = this.wideWords(row);
    const at = row * this.wordCount;
    words[at] = low;
    words[at + 1] = high;
    for (let i = 2; i < this.wordCount; i++) words[at + i] = high >> 31;
  }

  private wideWords(row: number): Int32Array {
    this.cells[row] = Number.NaN;
    this.wide ??= this.memory.words(this.wordCount);
    return this.wide;
  }

  /** Forgets a row that turned out bad or unfinished. */
  clear(row: number): void {
    this.nulls[row] = 0;
  }

  /** Takes a field by the general rules. `readings` are those that the field's own syntax allows. */
  store(row: number, start: number, end: number, line: number, readings: number): Problem | undefined {
    const { plan } = this;
    const { type } = plan;
    const settledText = type.kind === 'text' && this.evidence.readings === 0 && !this.firstMisfit;
    if (type.kind === 'text') this.setText(row, this.view, start, end);
    else if ((readings === ALL_READINGS || !plan.inferred) && this.scan(start, row) === end) return undefined;
    if (settledText && end - start <= this.maxBytes) return undefined;
    const field = decodeText(this.bytes, start, end);
    const text = field.trim();
    const absent = !this.rules.strict && isNullWord(text);
    if (!absent) this.learn(text, line, readings);
    try {
      if (type.kind === 'text') this.offsets[row + 1] = this.offsets[row] + Buffer.byteLength(fitText(field, type));
      else if (absent) return this.setNull(row);
      else this.setValue(row, this.read(text));
      return undefined;
    } catch (error) {
      if (!(error instanceof BitloomError)) throw error;
      const advice = this.rules.strict || type.kind === 'text' ? '' : adviceFor(text, type, plan.spelling);
      return { reason: error.message + advice, column: plan.name, sqlState: error.sqlState };
    }
  }

  /** Copies the first `rows` out, and empties the buffer. */
  finish(rows: number, arena: BlockArena): Borrowed<Vector> {
    const { cells, offsets, wide } = this;
    const { type } = this.plan;
    const nulls = this.hasNulls ? arena.copy(Uint8Array, this.nulls, rows) : null;
    if (nulls) this.nulls.fill(0, 0, rows);
    this.hasNulls = false;
    if (type.kind === 'text') {
      const bytes = arena.copy(Uint8Array, this.memory.text, offsets[rows]);
      return { kind: 'bytes', length: rows, nulls, offsets: arena.copy(Int32Array, offsets, rows + 1), bytes };
    }
    if (wide) {
      this.widenCells(rows);
      this.wide = undefined;
      return arena.hold([integersFromWords(wide.subarray(0, rows * this.wordCount), this.wordCount, nulls)], type);
    }
    if (type.kind === 'real') for (let row = 0; row < rows; row++) cells[row] = Math.fround(cells[row]);
    return { kind: 'number', length: rows, nulls, values: arena.copy(Float64Array, cells, rows) };
  }

  /** Adds what only the values as a whole can show, if all were examined. One value alone shows nothing. */
  concludeEvidence(): void {
    const { evidence, fractions } = this;
    if (!this.plan.examineAll || evidence.traits & Trait.mostlyFractions) return;
    if (fractions > 1 && 2 * fractions > this.weighed)
      this.evidence = { ...evidence, traits: evidence.traits | Trait.mostlyFractions };
  }

  private widenCells(rows: number): void {
    const { cells } = this;
    for (let row = 0; row < rows; row++) {
      if (!Number.isNaN(cells[row])) this.setLong(row, cells[row] | 0, Math.floor(cells[row] / 0x1_0000_0000) | 0);
    }
  }

  private learn(text: string, line: number, readings: number): void {
    const { evidence, plan } = this;
    if (evidence.readings === 0) {
      // A word above values, such as a row of units, is worth a mention too.
      const fits = this.firstMisfit && examine(text, line, readings & ~Reading.boolean, true).readings !== 0;
      if (fits) this.evidence = { ...evidence, stray: this.firstMisfit };
      this.firstMisfit = undefined;
      return;
    }
    const found = weigh(text, line, readings, evidence, plan, this.rules);
    this.weighed++;
    if (showsFraction(found)) this.fractions++;
    if (found.readings !== 0 && !unitsDiffer(evidence, found)) this.evidence = mergeEvidence(evidence, found);
    else if (plan.inferred) {
      const first = !(evidence.traits & Trait.value);
      this.evidence = { ...evidence, readings: 0, stray: first ? undefined : { text, line } };
      if (first) this.firstMisfit = { text, line };
    }
    if (this.evidence === evidence || plan.type.kind === 'text') return;
    this.outgrown ||=
      !(this.evidence.readings & readingsOf(plan.spelling)) || this.evidence.unit?.sign !== plan.spelling.unit;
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
}

function scannerFor({ type, examineAll, evidence }: ColumnPlan): Scan {
  if (examineAll && evidence.readings !== 0) return Scan.none;
  if (type.kind === 'text' || type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'boolean') {
    return Scan[type.kind];
  }
  return isFloat(type) ? Scan.float : Scan.exact;
}
