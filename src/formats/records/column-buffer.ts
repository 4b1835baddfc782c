import { copyBytes, dataViewOf, decodeText, MAX_BYTES_PER_UNIT, writeText } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { Borrowed } from '../../core/memory/borrowed.js';
import type { DateOrder } from '../../core/text/dates.js';
import { UTC } from '../../core/values/time-zones.js';
import { isExact, isFloat, isNumeric, isString, scaleOf } from '../../core/values/types.js';
import { type Scalar, typeBounds } from '../../core/values/values.js';
import { MAX_WIDE_BYTES, readWideIntoWords, writeWide } from '../../core/values/wide-integers.js';
import { LEFT_OUT, type Vector } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { integersFromWords } from '../binary/integers.js';
import type { BlockArena } from '../blocks.js';
import { type ColumnPlan, type FieldRules, missingValue, type RecordProblem } from './chunk.js';
import { ColumnMemory } from './column-memory.js';
import { DATE_READINGS, NUMBER_READINGS } from './evidence.js';
import { FieldReader } from './field-reader.js';
import { FloatScanner } from './float-scanner.js';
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
import { Syntax } from './shapes.js';

/** The fast way to read a column's fields, if it has one. */
export enum ScannerKind {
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
  readonly isReal: boolean;
  readonly zoned: boolean | undefined;
  readonly scanner: ScannerKind;
  /** Whether the scanner reads dates or times, which JSON has in quotes. */
  readonly scansMoments: boolean;
  /** For an array column: one row, for the element that is being scanned. */
  readonly elements: ColumnBuffer | undefined;
  readonly reader: FieldReader;
  /** Copied from the plan, so that hot loops read it from an object of one shape. */
  readonly nullable: boolean;
  readonly isJson: boolean;
  private readonly holdsStrings: boolean;
  /** Text of up to this many bytes is sure to fit. */
  readonly maxBytes: number;
  readonly floats: FloatScanner;
  /** For strings: where each row starts in `text`. A word may be written at any position below `room`. */
  readonly offsets: Int32Array;
  text: DataView;
  room: number;
  private readonly memory: ColumnMemory;
  private readonly nulls: Uint8Array;
  private hasNulls = false;
  /** The values past 2^53, whose cells hold NaN. */
  private wide: Int32Array | undefined;
  /** The words that each of them takes: 64 bits if the type has no more, else 128, and one more for a UUID's sign. */
  private readonly wordCount: number;

  constructor(plan: ColumnPlan, rules: FieldRules, bytes: Uint8Array, memory: ColumnMemory) {
    const { type, evidence } = plan;
    this.plan = plan;
    this.bytes = bytes;
    this.view = dataViewOf(bytes);
    this.memory = memory;
    this.cells = memory.cells;
    this.nulls = memory.nulls.fill(0);
    this.offsets = new Int32Array(memory.cells.buffer).fill(0, 0, 1);
    this.text = dataViewOf(memory.text);
    this.room = memory.text.length - 3;
    this.floats = currentMachine().local(FloatScanner);
    this.scale = scaleOf(type);
    this.max = isExact(type) ? Number(typeBounds(type).max) : 0;
    this.wordCount = this.max <= 2 ** 63 ? 2 : type.kind === 'uuid' ? 5 : 4;
    this.limit = Math.min(this.max, Number.MAX_SAFE_INTEGER);
    // While a spelling is in doubt, the values that depend on it must be examined, and not just scanned.
    const untested = evidence.doubt ? 0 : evidence.readings;
    const { mark } = plan.spelling;
    const tested = (untested & NUMBER_READINGS) !== NUMBER_READINGS && mayRead(mark, mark, rules.marks);
    this.mark = tested ? mark.charCodeAt(0) : NO_MATCH;
    this.order = (untested & DATE_READINGS) === DATE_READINGS ? undefined : plan.spelling.order;
    this.lossless = plan.inferred;
    this.isReal = type.kind === 'real';
    this.nullable = plan.nullable;
    this.zoned = scansZoned(plan, rules);
    this.isJson = type.kind === 'json';
    this.holdsStrings = isString(type);
    this.scanner = scannerFor(plan);
    this.scansMoments = this.scanner === ScannerKind.date || this.scanner === ScannerKind.timestamp;
    this.maxBytes = Math.min((type.kind === 'text' && type.maxLength) || ANY_LENGTH, ANY_LENGTH);
    this.reader = new FieldReader(plan, rules);
    this.elements =
      type.kind === 'array'
        ? new ColumnBuffer({ ...plan, type: type.element }, rules, bytes, new ColumnMemory(1))
        : undefined;
  }

  /** Tries the column's scanner. Text has none here, since where it ends depends on the format. */
  scan(from: number, row: number): number {
    const { bytes, scanner } = this;
    if (scanner === ScannerKind.exact)
      return this.scale === 0 ? scanInteger(bytes, from, this, row) : scanDecimal(bytes, from, this, row);
    if (scanner === ScannerKind.date) return scanDate(bytes, from, this, row);
    if (scanner === ScannerKind.float) return scanFloat(bytes, from, this, row);
    if (scanner === ScannerKind.timestamp) return scanTimestamp(bytes, from, this, row);
    return scanner === ScannerKind.boolean ? scanBoolean(this.view, from, this, row) : NO_MATCH;
  }

  setText(row: number, from: DataView, start: number, end: number): void {
    this.offsets[row + 1] = this.copyText(from, start, end, this.offsets[row]);
  }

  /** From `row` on. `ends` go on from the offsets before, and `bytes` start with the first of these values. */
  setTexts(row: number, ends: Int32Array, bytes: Uint8Array): void {
    const start = this.offsets[row];
    const end = ends[ends.length - 1];
    this.offsets.set(ends, row + 1);
    copyBytes(bytes, 0, end - start, this.reserve(end), start);
  }

  /** Copies bytes to `place` in `text`, and returns where they end. There is room for a byte more. */
  copyText(from: DataView, start: number, end: number, place: number): number {
    this.reserve(place + end - start);
    const { text } = this;
    // Whole words are copied, so each value spills a little into the place of the next.
    for (let at = start, to = place; at < end; at += 4, to += 4) text.setInt32(to, from.getInt32(at, true), true);
    return place + end - start;
  }

  /** Makes `text` longer than `size`, and gives its bytes. */
  reserve(size: number): Uint8Array {
    if (size >= this.room) this.growText(size + 4);
    return this.memory.text;
  }

  private growText(size: number): void {
    this.memory.text = withCapacity(this.memory.text, size);
    this.text = dataViewOf(this.memory.text);
    this.room = this.memory.text.length - 3;
  }

  setNull(row: number): RecordProblem | undefined {
    this.nulls[row] = 1;
    this.hasNulls = true;
    if (this.holdsStrings) this.offsets[row + 1] = this.offsets[row];
    else this.cells[row] = 0;
    return this.nullable ? undefined : missingValue(this.plan.name);
  }

  /** The flags from `row` on. */
  setNulls(row: number, nulls: Uint8Array): void {
    copyBytes(nulls, 0, nulls.length, this.nulls, row);
    this.hasNulls = true;
  }

  setDefault(row: number): RecordProblem | undefined {
    if (this.plan.computesDefault) {
      this.setNull(row);
      this.nulls[row] = LEFT_OUT;
      return undefined;
    }
    const value = this.plan.defaultValue;
    if (value === null) return this.setNull(row);
    this.setValue(row, value);
    return undefined;
  }

  private setValue(row: number, value: Scalar): void {
    if (typeof value === 'number') this.cells[row] = value;
    else if (typeof value === 'string') {
      const at = this.offsets[row];
      this.offsets[row + 1] = writeText(value, this.reserve(at + value.length * MAX_BYTES_PER_UNIT), at);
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

  /** For a type of 64 bits: the words from `row` on. They count only for the rows whose cells hold NaN. */
  setLongs(row: number, words: Int32Array): void {
    this.wide ??= this.memory.words(this.wordCount);
    this.wide.set(words, 2 * row);
  }

  private wideWords(row: number): Int32Array {
    this.cells[row] = Number.NaN;
    this.wide ??= this.memory.words(this.wordCount);
    return this.wide;
  }

  /** Forgets rows that turned out bad or unfinished. */
  clear(row: number, count = 1): void {
    for (let i = 0; i < count; i++) this.nulls[row + i] = 0;
  }

  /** Takes a field by the general rules. `syntax` is a `Syntax`. */
  store(row: number, start: number, end: number, line: number, syntax: number): RecordProblem | undefined {
    const { plan, reader } = this;
    if (plan.type.kind === 'text' && end - start <= this.maxBytes && reader.isIndifferentTo(syntax)) {
      this.setText(row, this.view, start, end);
      return undefined;
    }
    if ((syntax === Syntax.field || !plan.inferred) && this.scan(start, row) === end) return undefined;
    try {
      const value = reader.read(decodeText(this.bytes, start, end), line, syntax);
      if (value === null) return this.setNull(row);
      this.setValue(row, value);
      return undefined;
    } catch (error) {
      if (!(error instanceof BitloomError)) throw error;
      return { reason: error.message, column: plan.name, sqlState: error.sqlState };
    }
  }

  /** Copies the first `rows` out, and empties the buffer. */
  finish(rows: number, arena: BlockArena): Borrowed<Vector> {
    const { cells, offsets, wide } = this;
    const { type } = this.plan;
    const nulls = this.hasNulls ? arena.copy(Uint8Array, this.nulls, rows) : null;
    if (nulls) this.nulls.fill(0, 0, rows);
    this.hasNulls = false;
    if (this.holdsStrings) {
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

  private widenCells(rows: number): void {
    const { cells } = this;
    for (let row = 0; row < rows; row++) {
      if (!Number.isNaN(cells[row])) this.setLong(row, cells[row] | 0, Math.floor(cells[row] / 0x1_0000_0000) | 0);
    }
  }
}

/** A zone would change an inferred TIMESTAMP's type, and the scanners know no zone's rules. */
function scansZoned({ type, inferred }: ColumnPlan, { timeZone }: FieldRules): boolean | undefined {
  if (type.kind === 'timestamptz') return timeZone === UTC.name ? undefined : true;
  return inferred ? false : undefined;
}

function scannerFor({ type, examineAll, evidence }: ColumnPlan): ScannerKind {
  if (examineAll && evidence.readings !== 0) return ScannerKind.none;
  if (type.kind === 'text' || type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'boolean') {
    return ScannerKind[type.kind];
  }
  if (type.kind === 'timestamptz') return ScannerKind.timestamp;
  return isFloat(type) ? ScannerKind.float : isNumeric(type) ? ScannerKind.exact : ScannerKind.none;
}
