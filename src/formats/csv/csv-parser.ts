import { decodeText } from '../../core/bytes.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { KernelArrays } from '../../core/wasm/arrays.js';
import { BACKSLASH, isLineEnd, POINT, SPACE } from '../ascii.js';
import type { Chunk, ColumnPlan, FieldRules } from '../records/chunk.js';
import { type ColumnBuffer, ScannerKind } from '../records/column-buffer.js';
import { NULL_FIELD, RecordParser, UNFINISHED } from '../records/record-parser.js';
import { NO_MATCH } from '../records/scanners.js';
import { Syntax } from '../records/shapes.js';
import { type Dialect, hasPlainText } from './dialect.js';
import { type KeptField, RecordRun } from './record-run.js';
import { Tokenizer } from './tokenizer.js';

/** In place of a column: the field is read and dropped. */
export const IGNORED_FIELD = -1;
/** In place of a column: the field has no name in the header, so it must be empty. */
export const UNNAMED_FIELD = -2;

export interface CsvLayout {
  readonly kind: 'csv';
  readonly dialect: Dialect;
  /** For each field, the planned column that it goes to. */
  readonly fields: readonly number[];
}

/** Characters that the scanners take for part of a value. */
const VALUE_CHARACTER = /[\w.:/+ -]/;

/** Fewer records are not worth a call to a kernel for each column. */
const FEWEST_RECORDS = 12;

/** Whether the column's scanner can be trusted to find the end of a field, and not to take a NULL for a value. */
function isPlain({ scanner, plan }: ColumnBuffer, dialect: Dialect): boolean {
  const { delimiter, quote, nulls } = dialect;
  if (scanner === ScannerKind.text) return nulls.every((text) => text === '') && hasPlainText(dialect);
  const confusing = VALUE_CHARACTER.test(delimiter + quote) || plan.spelling.mark === delimiter;
  return scanner !== ScannerKind.none && !confusing && !nulls.some((text) => /\d|^[tf]/i.test(text));
}

/** Reads runs of ordinary records with kernels, and whatever those leave a field at a time. */
export class CsvParser extends RecordParser {
  private readonly dialect: Dialect;
  private readonly tokenizer: Tokenizer;
  private readonly fields: Int32Array;
  /** By field, the column if it may be read without the tokenizer. */
  private readonly plain: readonly (ColumnBuffer | undefined)[];
  private readonly kept: readonly KeptField[];
  private readonly run: RecordRun;
  /** Where the last run that was looked for ends, and the lines before it. */
  private runEnd = 0;
  private linesBeforeRun = 0;
  /** How many of its records are in the columns, and have yet to be taken as rows. */
  private waiting = 0;
  private readonly emptyIsNull: boolean;
  /** The current record's fields that are empty, and not quoted. */
  private emptyFields = 0;

  constructor(
    chunk: Chunk,
    plans: readonly ColumnPlan[],
    rules: FieldRules,
    { dialect, fields }: CsvLayout,
    arrays: KernelArrays,
  ) {
    super(chunk, plans, rules);
    this.dialect = dialect;
    this.tokenizer = new Tokenizer(chunk, dialect);
    this.fields = Int32Array.from(fields);
    this.emptyIsNull = dialect.nulls.includes('');
    this.plain = fields.map((index) =>
      index >= 0 && isPlain(this.columns[index], dialect) ? this.columns[index] : undefined,
    );
    this.kept = fields.flatMap((index, field) =>
      index === IGNORED_FIELD && hasPlainText(dialect) ? [] : { field, column: this.plain[field] },
    );
    this.run = new RecordRun(chunk, this.tokenizer, fields.length, this.kept, arrays);
  }

  protected readRecord(from: number): number {
    if (from >= this.runEnd && this.isValidText) this.startRun(from);
    return this.waiting > 0 ? this.takeFromRun() : this.readAlone(from);
  }

  private startRun(from: number): void {
    const { run, row } = this;
    run.find(from, this.capacity - row);
    this.runEnd = run.startOf(run.rows);
    if (run.rows < FEWEST_RECORDS) return;
    run.read(row);
    this.waiting = run.rows;
    this.linesBeforeRun = this.lines;
  }

  /** Takes the next record if it has unread fields, and else all up to the first that has. */
  private takeFromRun(): number {
    const { run, kept } = this;
    const first = run.rows - this.waiting;
    const unread = run.nextUnread(first);
    for (let i = 0; unread === first && i < kept.length; i++) {
      const { field } = kept[i];
      if (run.isUnread(first, field)) this.readField(field, run.startOf(first, field));
    }
    const last = Math.max(first, unread - 1);
    this.row += last - first;
    this.waiting = run.rows - last - 1;
    this.lines = this.linesBeforeRun + run.linesThrough(last);
    return run.startOf(last + 1);
  }

  /** The run's later records now lie a row too far on, so they are read again. */
  protected override dropRow(): void {
    if (this.waiting > 0) for (const column of this.columns) column.clear(this.row + 1, this.waiting);
    this.waiting = 0;
    super.dropRow();
  }

  private readAlone(from: number): number {
    const { bytes } = this;
    const count = this.fields.length;
    if (bytes[from] <= SPACE || bytes[from] === BACKSLASH) {
      const end = this.endOfEmptyLine(from);
      this.skipped = end !== NO_MATCH;
      if (this.skipped) return this.endRecord(end);
    }
    this.emptyFields = 0;
    for (let at = from, field = 0; ; ) {
      at = this.readField(field, at);
      if (++field === count || bytes[at] !== this.tokenizer.delimiter) return this.finishRecord(at, field);
      at++;
    }
  }

  /** Returns where the field stops. */
  private readField(field: number, from: number): number {
    const { bytes, row } = this;
    const column = this.plain[field];
    if (!column) return this.tokenize(field, from);
    if (this.isStop(from) && this.emptyIsNull && column.nullable) {
      column.setNull(row);
      this.emptyFields++;
      return from;
    }
    const { quote } = this.tokenizer;
    const quoted = Number(bytes[from] === quote);
    const end = column.scan(from + quoted, row);
    const closed = end !== NO_MATCH && (quoted === 0 || bytes[end] === quote) && this.isStop(end + quoted);
    return closed ? end + quoted : this.tokenize(field, from);
  }

  private isStop(at: number): boolean {
    return this.bytes[at] === this.tokenizer.delimiter || isLineEnd(this.bytes[at]);
  }

  /** Where the line ends if it is no row: empty, or the end mark of PostgreSQL's COPY. */
  private endOfEmptyLine(from: number): number {
    const { bytes, dialect } = this;
    if (bytes[from] === BACKSLASH) {
      return dialect.strict && bytes[from + 1] === POINT && isLineEnd(bytes[from + 2]) ? from + 2 : NO_MATCH;
    }
    const end = this.tokenizer.skipBlanks(from);
    // With one column, an empty line is how NULL is written.
    return isLineEnd(bytes[end]) && this.fields.length > 1 ? end : NO_MATCH;
  }

  /** Reads a field the general way, and returns where it stops. */
  private tokenize(field: number, from: number): number {
    const { tokenizer } = this;
    const stop = tokenizer.read(from);
    const index = field < this.fields.length ? this.fields[field] : IGNORED_FIELD;
    const { start, end } = tokenizer;
    this.lines += tokenizer.lines;
    if (end === start && !tokenizer.quoted) this.emptyFields++;
    if (tokenizer.fault) this.problem ??= { reason: tokenizer.fault, column: this.columns[index]?.plan.name };
    else if (index >= 0) this.defer(index, tokenizer.isNull ? NULL_FIELD : start, end, Syntax.field);
    else if (index === UNNAMED_FIELD && end > start) {
      this.problem ??= { reason: `field ${field + 1} holds ${quoteForMessage(tokenizer.text)}, but has no column` };
    }
    return stop;
  }

  /** `at` is where field number `count` stops. */
  private finishRecord(at: number, count: number): number {
    const { bytes, tokenizer } = this;
    const expected = this.fields.length;
    let end = at;
    let found = count;
    let surplus: string | undefined;
    // As in a .tbl file, one delimiter may follow the last field.
    if (bytes[end] === tokenizer.delimiter && isLineEnd(bytes[end + 1]) && !this.dialect.strict) end++;
    while (bytes[end] === tokenizer.delimiter) {
      end = this.tokenize(found++, end + 1);
      if (this.dialect.strict || tokenizer.text.trim() !== '') surplus ??= tokenizer.text;
    }
    if (this.emptyFields === found && expected > 1 && !this.dialect.keepBlankRows) {
      this.skipped = true;
      if (end < this.chunk.length || this.chunk.last) this.blankRows++;
    } else if (found < expected || surplus !== undefined) this.miscounted(found, surplus, end);
    return this.endRecord(end);
  }

  private miscounted(found: number, surplus: string | undefined, end: number): void {
    const column = this.columns[this.fields[found]]?.plan.name;
    const counts = `expected ${this.fields.length} fields but found ${found}`;
    let start = end;
    while (start > 0 && !isLineEnd(this.bytes[start - 1])) start--;
    const detail =
      surplus === undefined
        ? `in ${quoteForMessage(decodeText(this.bytes, start, end))}`
        : `with ${quoteForMessage(surplus)} left over`;
    const advice = this.dialect.strict
      ? ''
      : `; if ${quoteForMessage(this.dialect.delimiter)} is not the delimiter, pass --delimiter`;
    this.problem ??= { reason: `${counts}, ${detail}${advice}`, column, sqlState: '22P04' };
  }

  private endRecord(end: number): number {
    if (end >= this.chunk.length && !this.chunk.last) return UNFINISHED;
    this.lines++;
    return this.tokenizer.afterLineEnd(end);
  }
}
