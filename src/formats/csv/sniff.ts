// Works out a delimited file's dialect, and where its header is, from its first rows.
import { isLineEnd, LF } from '../ascii.js';
import { MAX_FIELDS } from '../limits.js';
import type { InputFormat, ReadOptions } from '../read-options.js';
import type { Chunk } from '../records/chunk.js';
import { ALL_READINGS, examine, Reading } from '../records/evidence.js';
import { isNullWord } from '../records/spellings.js';
import { type Dialect, statedDialect } from './dialect.js';
import { Tokenizer } from './tokenizer.js';

/** A position in the text, and how many lines come before it. */
export interface Place {
  readonly offset: number;
  readonly lines: number;
}

export interface SampleRow {
  readonly fields: readonly string[];
  /** The fields that were not quoted, and '' for the others. */
  readonly bare: readonly string[];
  readonly malformed: boolean;
  readonly start: Place;
  readonly next: Place;
}

export interface Sample {
  readonly dialect: Dialect;
  /** Those that hold something, after any lines that the options skip. */
  readonly rows: readonly SampleRow[];
  readonly start: Place;
}

const SAMPLE_ROWS = 200;
const DELIMITERS = [',', '\t', ';', '|'];

export function sampleCsv(chunk: Chunk, format: InputFormat, options: ReadOptions): Sample {
  const stated = statedDialect(format, options);
  let start = skipLines(chunk, { offset: 0, lines: 0 }, options.skip ?? 0);
  if (stated.strict || format === 'tbl') {
    const rows = readRows(chunk, stated, start);
    const vouched = stated.strict || options.format || options.delimiter || options.quote !== undefined;
    const resaved = !vouched && isSavedAsCsv(rows);
    const sample = resaved
      ? sampleCsv(chunk, 'csv', { ...options, trim: stated.trim })
      : { dialect: stated, rows, start };
    const padding = stated.strict || options.trim !== undefined ? undefined : paddingOf(sample.rows);
    return { ...sample, dialect: { ...sample.dialect, ...padding } };
  }

  // Excel's way to name the delimiter.
  const firstLine = String.fromCharCode(
    ...chunk.block.subarray(start.offset, Math.min(start.offset + 8, chunk.length)),
  );
  const named = /^"?sep=([\t -~])"?[\r\n]/i.exec(firstLine)?.[1];
  if (named) start = skipLines(chunk, start, 1);
  const fixed = options.delimiter ?? named ?? (options.format === 'tsv' ? stated.delimiter : undefined);
  // The delimiter that a file's name suggests wins a tie, but names are often wrong.
  const delimiters = fixed ? [fixed] : [...new Set([stated.delimiter, ...DELIMITERS])];
  const samples = delimiters
    .flatMap((delimiter) => quotings({ ...stated, delimiter }, options))
    .map((dialect) => ({ dialect, rows: readRows(chunk, dialect, start), start }))
    .map((sample) => ({ sample, score: score(sample) }));
  const { sample } = samples.reduce((best, next) => (next.score > best.score ? next : best));
  return { ...sample, dialect: { ...sample.dialect, trim: options.trim ?? !spacesAreData(sample.rows) } };
}

/** Whether a .tbl file has been saved again with another delimiter, or with every field in quotes. */
function isSavedAsCsv(rows: readonly SampleRow[]): boolean {
  const isQuoted = (field: string): boolean => /^".*"$/.test(field);
  return rows.length > 0 && rows.every(({ fields }) => fields.length === 1 || fields.every(isQuoted));
}

/** Spaces belong to the text of a .tbl file, unless every delimiter has one after it, or on both sides. */
function paddingOf(rows: readonly SampleRow[]): Partial<Dialect> | undefined {
  const split = rows.map(({ fields }) => fields).filter((fields) => fields.length > 1);
  const after = split.flatMap((fields) => fields.slice(1, fields.at(-1) === '' ? -1 : undefined));
  if (!after.every((field) => field.startsWith(' '))) return undefined;
  // One column of text may well start with a space in every row.
  if (after.length <= split.length && !after.some(looksLikeValue)) return undefined;
  const both = split.every((fields) => fields.slice(0, -1).every((field) => field.endsWith(' ')));
  return both ? { trim: true } : { spaced: true };
}

/** The usual way first, since it wins a tie. */
function quotings(dialect: Dialect, options: ReadOptions): Dialect[] {
  if (options.quote !== undefined || options.escape !== undefined) return [dialect];
  const unquoted = dialect.delimiter === '\t' ? [{ ...dialect, quote: '', escape: '' }] : [];
  return [dialect, { ...dialect, escape: '\\' }, ...unquoted];
}

function skipLines({ block, length }: Chunk, from: Place, count: number): Place {
  let { offset } = from;
  for (let left = count; left > 0 && offset < length; left--) {
    while (offset < length && !isLineEnd(block[offset])) offset++;
    offset += block[offset] !== LF && block[offset + 1] === LF ? 2 : 1;
  }
  return { offset: Math.min(offset, length), lines: from.lines + count };
}

export function readRows(chunk: Chunk, dialect: Dialect, from: Place): SampleRow[] {
  const tokenizer = new Tokenizer(chunk, dialect);
  const rows: SampleRow[] = [];
  for (let start = from; start.offset < chunk.length && rows.length < SAMPLE_ROWS; ) {
    const fields: string[] = [];
    const bare: string[] = [];
    let malformed = false;
    let lines = start.lines + 1;
    let at = start.offset - 1;
    do {
      at = tokenizer.read(at + 1);
      lines += tokenizer.lines;
      malformed ||= tokenizer.fault !== undefined;
      // Two more than the limit show that it is passed, even if the last is empty.
      if (fields.length > MAX_FIELDS + 1) continue;
      const { text } = tokenizer;
      fields.push(text);
      bare.push(tokenizer.quoted ? '' : text);
    } while (chunk.block[at] === tokenizer.delimiter);
    if (at >= chunk.length && !chunk.last && fields.length <= MAX_FIELDS + 1) break;
    const next = { offset: Math.min(tokenizer.afterLineEnd(at), chunk.length), lines };
    if (dialect.strict || fields.some((field) => field.trim() !== ''))
      rows.push({ fields, bare, malformed, start, next });
    start = next;
  }
  return rows;
}

/** The most common count of fields. Of two equally common, the one that comes first, unless that is a lone title. */
export function usualWidth(rows: readonly SampleRow[]): number {
  const counts = new Map<number, number>();
  for (const { fields } of rows) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  let usual = 0;
  for (const [width, count] of counts) {
    const most = counts.get(usual) ?? 0;
    if (count > most || (count === most && usual === 1)) usual = width;
  }
  return usual;
}

/** Highest for a dialect that splits every row alike. Among those, for one that gives values and not fragments. */
function score({ rows, dialect }: Sample): number {
  const width = usualWidth(rows);
  const regular = rows.filter((row) => row.fields.length === width && !row.malformed);
  if (regular.length === 0) return 0;
  const regularity = regular.length / rows.length;
  // If the first row does not split, it is a title or the header of one column; other rows' delimiters may be text.
  const headed = regular[0] === rows[0] || looksLikeNames(regular[0].fields);
  if (width === 1 || !headed) return width === 1 ? 0.45 * regularity : 0.4 * regularity;
  const others = DELIMITERS.filter((other) => other !== ',' && other !== dialect.delimiter);
  const unsplit = regular[0].bare.some((field) => others.some((other) => field.includes(other)));
  return regularity + (unsplit ? 0 : 0.01) + Math.min(width, 100) * 1e-5;
}

/** Whether a field reads as a number, a date, or 'true' or 'false'. A percentage may well be a column's name. */
export function looksLikeValue(field: string): boolean {
  const text = field.trim();
  const { readings } = examine(text, 0, ALL_READINGS, false);
  return readings === Reading.boolean ? text.length > 3 : readings !== 0 && /\d/.test(text) && !text.endsWith('%');
}

export function looksLikeNames(fields: readonly string[]): boolean {
  const named = fields.filter((field) => !isNullWord(field.trim()));
  return named.length * 2 >= fields.length && !named.some(looksLikeValue);
}

/**
 * Padding is put on by rule: on one side, or on both. If a column has values with a space only in front and others
 * with one only behind, and nothing but text is padded, the spaces belong to the text.
 */
function spacesAreData(rows: readonly SampleRow[]): boolean {
  const leading = new Set<number>();
  const trailing = new Set<number>();
  for (const { bare } of rows) {
    for (const [column, field] of bare.entries()) {
      const before = field.startsWith(' ');
      const after = field.endsWith(' ');
      if ((before || after) && looksLikeValue(field)) return false;
      if (before !== after) (before ? leading : trailing).add(column);
    }
  }
  return [...leading].some((column) => trailing.has(column));
}
