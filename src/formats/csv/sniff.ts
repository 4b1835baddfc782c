// Works out a delimited file's dialect, and where its header is, from its first rows.
import type { Field } from '../../core/values/types.js';
import { isLineEnd, LF } from '../ascii.js';
import { NameMatcher } from '../column-names.js';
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
  /** Whether some field has a space before or after it, outside any quotes. */
  readonly padded: boolean;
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
export const DELIMITERS = [',', '\t', ';', '|'];

/** `columns` are those that the file is to fill, if they are known. */
export function sampleCsv(chunk: Chunk, format: InputFormat, options: ReadOptions, columns?: readonly Field[]): Sample {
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
  const allStated = options.header === false && options.delimiter !== undefined;
  const named = allStated ? undefined : /^"?sep=([\t -~])"?[\r\n]/i.exec(firstLine)?.[1];
  if (named) start = skipLines(chunk, start, 1);
  const fixed = options.delimiter ?? named ?? (options.format === 'tsv' ? stated.delimiter : undefined);
  // The delimiter that a file's name suggests wins a tie, but names are often wrong.
  const delimiters = fixed ? [fixed] : [...new Set([stated.delimiter, ...DELIMITERS])];
  const samples = delimiters.map((delimiter) => sampleQuoted(chunk, { ...stated, delimiter }, start, options));
  const sample = samples.find((each) => namesAll(each, columns)) ?? bestSplit(samples, options.header === true);
  const trim = options.trim ?? (isPadded(sample.rows) && stated.nulls.every((text) => text === text.trim()));
  return { ...sample, dialect: { ...sample.dialect, trim } };
}

/** Whether the first row is the table's column names, and nothing else. */
function namesAll({ rows: [first] }: Sample, columns: readonly Field[] | undefined): boolean {
  if (!columns || first?.fields.length !== columns.length) return false;
  const matcher = new NameMatcher(
    columns.map(({ name }) => name),
    true,
  );
  return first.fields.every((field) => matcher.find(field) >= 0);
}

/**
 * The delimiter that splits the rows best. A file has one column only if no delimiter splits its first row. If a stated
 * header has one field, only the format's own delimiter is tried, since a writer would have quoted that one in data.
 */
function bestSplit(samples: readonly Sample[], headerStated: boolean): Sample {
  const splitsFirst = ({ rows: [first] }: Sample): boolean => first?.fields.length > 1 && !first.malformed;
  const isAllowed = (sample: Sample, index: number): boolean =>
    splitsFirst(sample) || (usualWidth(sample.rows) > 1 ? !headerStated || index === 0 : !samples.some(splitsFirst));
  const scored = samples.filter(isAllowed).map((sample) => ({ sample, score: score(sample) }));
  return scored.reduce((best, next) => (next.score > best.score ? next : best), { sample: samples[0], score: 0 })
    .sample;
}

/**
 * Whether fields are padded with spaces. A program that pads does so in every row but perhaps the header. Spaces in
 * only some rows belong to the text.
 */
function isPadded(rows: readonly SampleRow[]): boolean {
  const width = usualWidth(rows);
  const full = rows.filter(
    ({ fields }) => fields.length === width && fields.slice(1).some((field) => field.trim() !== '') === width > 1,
  );
  const body = full.slice(full.length > 1 ? 1 : 0);
  return body.length > 0 && body.every((row) => row.padded);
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

/** Another way of quoting is taken only if it mends every row that the usual way cannot read, and changes no other. */
function sampleQuoted(chunk: Chunk, dialect: Dialect, start: Place, options: ReadOptions): Sample {
  const read = (each: Dialect): Sample => ({ dialect: each, rows: readRows(chunk, each, start), start });
  const usual = read(dialect);
  const sound = usual.rows.filter((row) => !row.malformed);
  if (options.quote !== undefined || options.escape !== undefined || sound.length === usual.rows.length) return usual;
  const fits = ({ rows }: Sample): boolean => {
    const before = new Map(sound.map((row) => [row.start.offset, JSON.stringify(row.fields)]));
    return rows.every(
      (row) => !row.malformed && [undefined, JSON.stringify(row.fields)].includes(before.get(row.start.offset)),
    );
  };
  const unquoted = dialect.delimiter === '\t' ? [{ ...dialect, quote: '', escape: '' }] : [];
  return [{ ...dialect, escape: '\\' }, ...unquoted].map(read).find(fits) ?? usual;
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
    let padded = false;
    let lines = start.lines + 1;
    let at = start.offset - 1;
    do {
      const first = at + 1;
      at = tokenizer.read(first);
      padded ||= at > first && (tokenizer.isBlank(chunk.block[first]) || tokenizer.isBlank(chunk.block[at - 1]));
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
      rows.push({ fields, bare, malformed, padded, start, next });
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

/** How well a dialect fits. It is highest if every row splits alike, and then if the fields look like values. */
function score({ rows, dialect }: Sample): number {
  const width = usualWidth(rows);
  const regular = rows.filter((row) => row.fields.length === width && !row.malformed);
  if (regular.length === 0) return 0;
  const regularity = regular.length / rows.length;
  // If the first row does not split, it is a title or the header of one column; other rows' delimiters may be text.
  const headed = regular[0] === rows[0] || looksLikeNames(regular[0].fields) || isRunOfYears(regular[0].fields);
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

export function isYear(field: string): boolean {
  return /^(19|20)\d\d$/.test(field.trim());
}

/** Whether the fields that are values are years at even steps, as in 'country,2023,2024'. */
export function isRunOfYears(fields: readonly string[]): boolean {
  const values = fields.filter(looksLikeValue);
  const step = Number(values[1]) - Number(values[0]);
  const inStep = (value: string, i: number): boolean => Number(value) === Number(values[0]) + i * step;
  return values.length > 1 && step !== 0 && values.every((value, i) => isYear(value) && inStep(value, i));
}
