import { isUtf8 } from 'node:buffer';
import { BitloomError } from '../../core/errors.js';
import type { Field } from '../../core/values/types.js';
import { MAX_FIELDS, tooManyFields } from '../limits.js';
import type { InputFormat, ReadOptions } from '../read-options.js';
import { type Chunk, NOT_UTF8 } from '../records/chunk.js';
import type { Dialect } from './dialect.js';
import { countTitleRows, findHeader, unitFields } from './find-header.js';
import { DELIMITERS, looksLikeValue, type Place, type SampleRow, sampleCsv, usualWidth } from './sniff.js';
import { type SpellingTally, tallySpellings } from './tally-spellings.js';

export interface SurveyRequest {
  readonly file: string;
  /** The start of the file, after any byte order mark. */
  readonly head: Chunk;
  readonly format: InputFormat;
  readonly options: ReadOptions;
  /** The columns that the file is to fill, if they are known. */
  readonly columns: readonly Field[] | undefined;
}

/** What the start of a delimited file shows. */
export interface CsvSurvey {
  readonly dialect: Dialect;
  readonly header: readonly string[] | undefined;
  /** The count of fields, without those at the end that are always empty. */
  readonly width: number;
  /** As `width`, but without any number of empty fields at the end. */
  readonly filledWidth: number;
  /** Lines above the header, or above a .tbl file's rows, that hold something. */
  readonly titleRows: number;
  /** If what looks like a row of units follows the header: the fields that have one, and where the row ends. */
  readonly units: { readonly fields: readonly number[]; readonly next: Place } | undefined;
  /** Whether some of the first rows have spaces around unquoted text. */
  readonly padded: boolean;
  /** Whether the file was taken for one column, though most of its first rows have a delimiter in their text. */
  readonly unsplit: boolean;
  readonly spellings: SpellingTally;
  /** Where the rows start, counting one of units. */
  readonly start: Place;
}

/** Undefined if `head` is too short to tell. */
export function surveyCsv({ file, head, format, options, columns }: SurveyRequest): CsvSurvey | undefined {
  // UTF-16 without a byte order mark is valid UTF-8, with every other byte zero.
  const wideText = head.length > 3 && [0, 1].some((at) => head.block[at] === 0 && head.block[at + 2] === 0);
  const sample = sampleCsv(head, format, options, columns);
  const { rows, dialect } = sample;
  const headless =
    options.header === undefined ? dialect.strict || format === 'tbl' || format === 'text' : !options.header;
  if (rows.length === 0 && !head.last && !(headless && columns)) return undefined;
  const guessing = !headless && options.header === undefined;
  const { row: header, doubt } = guessing ? findHeader(sample, columns) : { row: headless ? undefined : rows[0] };
  if (header && doubt) {
    const line = header.start.lines + 1;
    throw new BitloomError('data', `${file}, line ${line}: ${doubt}`, { file, line });
  }
  const tblTitleRows =
    format === 'tbl' && !dialect.strict && options.header === undefined && options.skip === undefined
      ? countTitleRows(sample)
      : 0;
  const body = rows.slice(header ? rows.indexOf(header) : tblTitleRows);
  const firstRow = tblTitleRows > 0 ? body[0].start : sample.start;
  const withUnits = header && guessing ? unitFields(body.slice(1)) : [];
  const units = withUnits.length > 0 ? { fields: withUnits, next: body[1].next } : undefined;
  // With no row to count the fields of, there is nothing to read.
  const start = header?.next ?? (rows.length === 0 && !columns ? { offset: head.length, lines: 0 } : firstRow);
  if (wideText || !isUtf8(head.block.subarray(0, (header ?? rows[0])?.next.offset ?? 0))) {
    const firstIsRow = !wideText && !header && columns;
    if (!firstIsRow) throw new BitloomError('data', `${file}, line 1: ${NOT_UTF8}`, { file, line: 1 });
  }
  const written = header?.fields.length ?? usualWidth(body);
  if (written > MAX_FIELDS + 1) throw tooManyFields(file);
  const isEmptyAt = ({ fields }: SampleRow, column: number): boolean => (fields[column] ?? '').trim() === '';
  let filledWidth = written;
  while (filledWidth > 1 && body.every((row) => isEmptyAt(row, filledWidth - 1))) filledWidth--;
  const width = header ? filledWidth : Math.max(filledWidth, written - 1);
  if (width > MAX_FIELDS) throw tooManyFields(file);
  const titleRows = rows.length - body.length;
  const padded = body
    .slice(header ? 1 : 0)
    .some(({ bare }) => bare.some((field) => field !== field.trim() && !looksLikeValue(field)));
  const isSplittable = ({ bare: [text] }: SampleRow): boolean =>
    DELIMITERS.some((each) => text.includes(each)) && !looksLikeValue(text);
  const unsplit = width === 1 && body.filter(isSplittable).length * 2 > body.length;
  return {
    dialect,
    header: header?.fields.slice(0, width),
    width,
    filledWidth,
    titleRows,
    units,
    padded,
    unsplit,
    spellings: tallySpellings(body.slice(header ? 1 : 0), width),
    start,
  };
}
