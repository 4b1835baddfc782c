import { dataViewOf, decodeText } from '../../core/bytes.js';
import { didYouMean } from '../../core/suggest.js';
import { quoteForMessage } from '../../core/text/characters.js';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isLineEnd,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../ascii.js';
import { NameMatcher, nameOfKey } from '../column-names.js';
import { type Chunk, type ColumnPlan, type FieldRules, HALF_PAIR } from '../records/chunk.js';
import { type ColumnBuffer, ScannerKind } from '../records/column-buffer.js';
import { DEFAULT_FIELD, RecordParser, UNFINISHED } from '../records/record-parser.js';
import { NO_MATCH } from '../records/scanners.js';
import { compactJson, MOST_GROWTH } from './compact.js';
import { JsonScanner, Malformed } from './json-scanner.js';
import { syntaxAt } from './list-items.js';
import { JSON_SLACK, scanJson } from './scan-json.js';
import { scanList } from './scan-list.js';
import { isBare } from './tokens.js';

export interface JsonLayout {
  readonly kind: 'json';
  /** The objects are the items of one array, whose opening bracket has been passed. */
  readonly array: boolean;
  /** What a key that names no column does. */
  readonly unknownKeys: 'add' | 'ignore' | 'refuse';
}

/**
 * All the text from one value, or from an object's brace, to the next value: a key with its punctuation. Objects
 * mostly repeat that text in the same order, so each key knows which came next, and one comparison passes it.
 */
interface KeyWords {
  /** As little-endian words. The last overlaps the one before, unless the length is a multiple of four. */
  readonly words: Int32Array;
  readonly length: number;
  readonly lines: number;
  /** As it was written, with its escapes undone. */
  readonly name: string;
  /** If not, it names no column. */
  readonly isUnicode: boolean;
  /** -1 if it names none. */
  readonly column: number;
  next: KeyWords | undefined;
}

/** Reads objects as rows. */
export class JsonParser extends RecordParser {
  private readonly layout: JsonLayout;
  private readonly scanner: JsonScanner;
  private readonly view: DataView;
  private readonly matcher: NameMatcher;
  /** The column that was made for each key. */
  private readonly ownColumns: ReadonlyMap<string, number>;
  private readonly keys = new Map<string, KeyWords>();
  /** Stands before an object's first key. */
  private readonly origin: KeyWords = {
    words: new Int32Array(0),
    length: 0,
    lines: 0,
    name: '',
    isUnicode: true,
    column: -1,
    next: undefined,
  };
  /** For each column, the number of the last object that gave it a value. */
  private readonly givenBy: Int32Array;
  private objects = 0;

  constructor(chunk: Chunk, plans: readonly ColumnPlan[], rules: FieldRules, layout: JsonLayout) {
    super(chunk, plans, rules);
    this.layout = layout;
    this.scanner = new JsonScanner(chunk);
    this.view = dataViewOf(chunk.block);
    this.matcher = new NameMatcher(
      plans.map((plan) => plan.name),
      layout.unknownKeys !== 'add',
    );
    this.ownColumns = new Map(plans.map(({ key, name }, index) => [key ?? name, index]));
    this.givenBy = new Int32Array(plans.length);
  }

  protected readRecord(from: number): number {
    const { scanner } = this;
    const start = scanner.space(from);
    this.recordLine = scanner.lines;
    let next = start;
    try {
      if (start === this.chunk.length) this.skipped = true;
      else next = this.layout.array ? this.readItem(start) : this.readObject(start);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      next = this.recover(start, error);
    }
    this.lines = scanner.lines;
    return next;
  }

  /** An item of the array, and the comma after it. */
  private readItem(from: number): number {
    const { bytes } = this;
    if (this.closed) throw new Malformed(from, 'nothing after the end of the array');
    this.skipped = bytes[from] === CLOSE_BRACKET;
    const end = this.skipped ? from : this.scanner.space(this.readObject(from));
    this.closed = bytes[end] === CLOSE_BRACKET;
    if (!this.closed && bytes[end] !== COMMA) throw new Malformed(end, '"," or "]"');
    return end + 1;
  }

  private readObject(from: number): number {
    const { bytes, scanner, givenBy, origin } = this;
    if (bytes[from] !== OPEN_BRACE) throw new Malformed(from, 'an object, since each row must be one');
    const object = ++this.objects;
    let at = from + 1;
    let given = 0;
    for (let key = origin; bytes[at] !== CLOSE_BRACE; ) {
      let { next } = key;
      if (next !== undefined && this.isAt(next, at)) scanner.lines += next.lines;
      else {
        const { lines } = scanner;
        const end = scanner.space(at);
        if (bytes[end] === CLOSE_BRACE) {
          at = end;
          break;
        }
        scanner.lines = lines;
        next = this.lookUp(at, key === origin);
        key.next = next;
      }
      key = next;
      at += key.length;
      if (bytes[at] <= SPACE) at = scanner.space(at);
      const { column } = key;
      if (column >= 0 && givenBy[column] !== object) {
        givenBy[column] = object;
        given++;
        at = this.readValue(column, at);
      } else at = this.passOver(key, at);
    }
    if (given < givenBy.length) this.fillMissing(object);
    return at + 1;
  }

  private isAt({ words, length }: KeyWords, from: number): boolean {
    const { view } = this;
    const last = words.length - 1;
    // Each word is read only if the one before matched, so reading stops at the zeros after the chunk.
    for (let i = 0; i < last; i++) if (view.getInt32(from + 4 * i, true) !== words[i]) return false;
    return length >= 4 && view.getInt32(from + length - 4, true) === words[last];
  }

  private lookUp(from: number, first: boolean): KeyWords {
    const { bytes, scanner, view } = this;
    const linesBefore = scanner.lines;
    const start = first ? scanner.space(from) : scanner.punctuation(from, COMMA, '"," or "}"');
    const colon = scanner.space(scanner.key(start));
    if (bytes[colon] !== COLON) throw new Malformed(colon, '":"');
    const length = colon + 1 - from;
    // The chunk is checked for UTF-8 elsewhere, and a key that is not fails its row whatever it is taken for.
    const written = decodeText(bytes, from, from + length);
    let key = this.keys.get(written);
    if (key?.length !== length) {
      const wordAt = (_: unknown, i: number): number => view.getInt32(from + Math.min(4 * i, length - 4), true);
      const words = Int32Array.from({ length: Math.ceil(length / 4) }, wordAt);
      const name = decodeText(bytes, scanner.start, scanner.end);
      const isUnicode = !scanner.heldHalfPair(start, colon);
      key = {
        words,
        length,
        lines: scanner.lines - linesBefore,
        name,
        isUnicode,
        column: isUnicode ? (this.ownColumns.get(name) ?? this.matcher.find(nameOfKey(name))) : -1,
        next: undefined,
      };
      this.keys.set(written, key);
    }
    return key;
  }

  private readValue(index: number, from: number): number {
    const { bytes, scanner, row } = this;
    const column = this.columns[index];
    const first = bytes[from];
    if (first === QUOTE) return column.isJson ? this.readJson(column, from) : this.readString(index, column, from);
    let end = column.scansMoments ? NO_MATCH : column.scan(from, row);
    if (end !== NO_MATCH && !isBare(bytes[end])) return end;
    if (scanner.isNull(from)) {
      const problem = column.setNull(row);
      this.problem ??= problem;
      return from + 4;
    }
    if (column.isJson) return this.readJson(column, from);
    if (first === OPEN_BRACKET && column.elements) {
      const { lines } = scanner;
      end = scanList(scanner, from, column, column.elements, row);
      if (end !== NO_MATCH) return end;
      scanner.lines = lines;
    }
    end = scanner.value(from, 1);
    this.defer(index, from, end, syntaxAt(bytes, from));
    return end;
  }

  private readJson(column: ColumnBuffer, from: number): number {
    const { scanner, row } = this;
    const scanned = scanJson(from, column, row);
    if (scanned !== NO_MATCH) return scanned;
    const end = scanner.value(from, 1);
    const to = column.offsets[row];
    const out = column.reserve(to + MOST_GROWTH * (end - from) + JSON_SLACK);
    column.offsets[row + 1] = compactJson(this.bytes, from, end, out, to);
    return end;
  }

  private readString(index: number, column: ColumnBuffer, from: number): number {
    const { bytes, scanner, row } = this;
    const scanned = column.scansMoments ? column.scan(from + 1, row) : NO_MATCH;
    if (scanned !== NO_MATCH && bytes[scanned] === QUOTE) return scanned + 1;
    const next = scanner.string(from);
    const { start, end } = scanner;
    if (scanner.heldHalfPair(from, next))
      this.problem ??= { reason: `the text ${HALF_PAIR}`, column: column.plan.name, sqlState: '22021' };
    else if (column.scanner === ScannerKind.text && end - start <= column.maxBytes)
      column.setText(row, this.view, start, end);
    else this.defer(index, start, end, syntaxAt(bytes, from));
    return next;
  }

  /** For a key that is repeated, or that names no column. */
  private passOver({ name, isUnicode, column }: KeyWords, from: number): number {
    const end = this.scanner.value(from, 1);
    const { unknownKeys } = this.layout;
    if (column >= 0) this.collide(name, column);
    else if (!isUnicode && unknownKeys !== 'ignore')
      this.problem ??= { reason: `a key ${HALF_PAIR}`, sqlState: '22021' };
    else if (unknownKeys === 'add') this.unknownKeys.push(name);
    else if (unknownKeys === 'refuse') {
      const names = this.columns.map(({ plan }) => plan.name);
      const hint = didYouMean(name, names) || '; to leave it out, pass --ignore-unknown';
      this.problem ??= { reason: `the table has no column ${quoteForMessage(name)}${hint}`, code: 'not_found' };
    }
    return end;
  }

  /**
   * Handles an object that gives one column two values. If the keys differ in case, a new table gets a column for each.
   */
  private collide(name: string, column: number): void {
    const sharing = (key: KeyWords): boolean => key.column === column && !this.ownColumns.has(key.name);
    const others = this.layout.unknownKeys === 'add' ? [...this.keys.values()].filter(sharing) : [];
    for (const key of others) this.unknownKeys.push(key.name);
    if (others.length > 0) this.skipped = true;
    else
      this.problem ??= {
        reason: `the key ${quoteForMessage(name)} is given twice`,
        column: this.columns[column].plan.name,
      };
  }

  private fillMissing(object: number): void {
    for (let index = 0; index < this.givenBy.length; index++) {
      if (this.givenBy[index] !== object) this.defer(index, DEFAULT_FIELD, 0, 0);
    }
  }

  /** With one object a line, the next line starts afresh. In an array, nothing after a fault can be trusted. */
  private recover(start: number, { at, expected }: Malformed): number {
    const { bytes, scanner, chunk } = this;
    let lineEnd = start;
    while (lineEnd < chunk.length && !isLineEnd(bytes[lineEnd])) lineEnd++;
    if (!chunk.last && (at >= chunk.length || (lineEnd === chunk.length && !this.layout.array))) return UNFINISHED;
    const rest = decodeText(bytes, at, Math.min(at + 24, chunk.length)).split(/[\r\n]/)[0];
    const found = at >= chunk.length ? 'the end of the file' : rest ? quoteForMessage(rest) : 'the end of the line';
    const reason = `this is not valid JSON: expected ${expected}, but found ${found}`;
    this.problem = { reason, code: expected.includes('limit') ? 'limit' : 'data', fatal: this.layout.array };
    if (this.layout.array) this.recordLine = scanner.lines;
    scanner.lines = this.recordLine;
    return lineEnd;
  }
}
