import { dataViewOf } from '../../core/byte-interner.js';
import { decodeText } from '../../core/bytes.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { BACKSLASH, findByte, isLineEnd, POINT, repeated, SPACE } from '../ascii.js';
import type { Chunk, ColumnPlan, FieldRules } from '../records/chunk.js';
import { Scan } from '../records/column-buffer.js';
import { ALL_READINGS } from '../records/evidence.js';
import { NULL_FIELD, RecordParser, UNFINISHED } from '../records/record-parser.js';
import { NO_MATCH } from '../records/scanners.js';
import type { Dialect } from './dialect.js';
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

export class CsvParser extends RecordParser {
  private readonly dialect: Dialect;
  private readonly tokenizer: Tokenizer;
  private readonly view: DataView;
  private readonly fields: Int32Array;
  /** For each field, its column's scanner if the dialect allows it. */
  private readonly scanners: Uint8Array;
  /** Whether any field of the current record that went through the tokenizer held something. */
  private filled = false;
  private tokenized = 0;

  constructor(chunk: Chunk, plans: readonly ColumnPlan[], rules: FieldRules, { dialect, fields }: CsvLayout) {
    super(chunk, plans, rules);
    this.dialect = dialect;
    this.tokenizer = new Tokenizer(chunk, dialect);
    this.view = dataViewOf(chunk.block);
    this.fields = Int32Array.from(fields);
    const nullWords = dialect.nulls.filter((text) => text !== '');
    const risky =
      VALUE_CHARACTER.test(dialect.delimiter + dialect.quote) || nullWords.some((text) => /\d|^[tf]/i.test(text));
    const plainText = nullWords.length === 0 && dialect.escape === dialect.quote && !dialect.backslashes;
    this.scanners = Uint8Array.from(fields, (index) => {
      if (index < 0) return Scan.none;
      const { scanner, plan } = this.columns[index];
      if (scanner === Scan.text) return plainText ? scanner : Scan.none;
      return risky || plan.spelling.mark === dialect.delimiter ? Scan.none : scanner;
    });
  }

  protected readRecord(from: number): number {
    const { bytes, view, columns, fields, scanners, row, tokenizer } = this;
    const { delimiter, quote } = tokenizer;
    const delimiters = repeated(delimiter);
    const quotes = repeated(quote);
    const { trim } = this.dialect;
    if (bytes[from] <= SPACE || bytes[from] === BACKSLASH) {
      const end = this.endOfEmptyLine(from);
      this.skipped = end !== NO_MATCH;
      if (this.skipped) return this.endRecord(end);
    }
    this.filled = false;
    this.tokenized = 0;
    let at = from;
    for (let field = 0; ; at++) {
      const scanner = scanners[field];
      let end = NO_MATCH;
      if (scanner !== Scan.none) {
        const column = columns[fields[field]];
        const quoted = bytes[at] === quote;
        const start = quoted ? at + 1 : at;
        if (scanner !== Scan.text) end = column.scan(start, row);
        else {
          const stop = quoted ? quotes : delimiters;
          end = findByte(view, start, stop, stop);
          column.setText(row, start, end);
          const padded = !quoted && (bytes[start] === SPACE || bytes[end - 1] === SPACE) && (trim || quote > 0);
          if (end === start || end - start > column.maxBytes || padded) end = NO_MATCH;
        }
        if (quoted && end !== NO_MATCH) end = bytes[end] === quote ? end + 1 : NO_MATCH;
      }
      at = end !== NO_MATCH && (bytes[end] === delimiter || isLineEnd(bytes[end])) ? end : this.tokenize(field, at);
      if (++field === fields.length || bytes[at] !== delimiter) return this.finishRecord(at, field);
    }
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
    this.tokenized++;
    this.filled ||= end > start || tokenizer.quoted;
    if (tokenizer.fault) this.problem ??= { reason: tokenizer.fault, column: this.columns[index]?.plan.name };
    else if (index >= 0) this.defer(index, tokenizer.isNull ? NULL_FIELD : start, end, ALL_READINGS);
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
      if (tokenizer.end > tokenizer.start || this.dialect.strict) surplus ??= tokenizer.text;
    }
    if (this.tokenized === found && !this.filled && expected > 1 && !this.dialect.keepBlankRows) {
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
    this.problem ??= { reason: `${counts}, ${detail}`, column, sqlState: '22P04' };
  }

  private endRecord(end: number): number {
    if (end >= this.chunk.length && !this.chunk.last) return UNFINISHED;
    this.lines++;
    return this.tokenizer.afterLineEnd(end);
  }
}
