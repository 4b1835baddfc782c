import { isTemporal } from '../../core/values/cast.js';
import { tryParseValue } from '../../core/values/text-values.js';
import { type Field, isNumeric, type SqlType } from '../../core/values/types.js';
import { NameMatcher } from '../column-names.js';
import { ALL_READINGS, examine } from '../records/evidence.js';
import { isNullWord } from '../records/spellings.js';
import {
  isRunOfYears,
  isYear,
  looksLikeNames,
  looksLikeValue,
  type Sample,
  type SampleRow,
  usualWidth,
} from './sniff.js';

/** A title and notes above the header may take up this many rows. */
const MAX_TITLE_ROWS = 30;

/** What the first rows show of a header. */
export interface HeaderGuess {
  /** The row that names the columns, if there is one. Rows above it are a title. */
  readonly row: SampleRow | undefined;
  /** If the guess could drop a row of data: why, and the options that settle it. */
  readonly doubt?: string;
}

/** `columns` are those of an existing table. */
export function findHeader({ rows }: Sample, columns: readonly Field[] | undefined): HeaderGuess {
  if (rows.length === 0) return { row: undefined };
  return columns ? { row: headerOfTable(rows, columns) } : headerOfNewTable(rows);
}

function headerOfTable(rows: readonly SampleRow[], columns: readonly Field[]): SampleRow | undefined {
  const width = usualWidth(rows);
  const matcher = new NameMatcher(
    columns.map((column) => column.name),
    true,
  );
  const named = (row: SampleRow): number => row.fields.filter((field) => matcher.find(field) >= 0).length;
  const matches = (row: SampleRow): boolean =>
    named(row) * 2 > Math.max(filled(row), Math.min(width, columns.length) - 1);
  // A row of data may happen to spell the names too, so only a title may stand above them.
  const isBelowTitle = (index: number): boolean =>
    width > 1 &&
    rows.slice(0, index).every((row) => isTitle(row, width) || (isSetApart(rows, index) && looksLikeNames(row.fields)));
  const match = rows
    .slice(0, MAX_TITLE_ROWS)
    .find((row, index) => matches(row) && (index === 0 || isBelowTitle(index)));
  if (match) return match;
  const [first] = rows;
  const typed = columns.some(({ type }, i) => refusesWord(type, first.fields[i] ?? ''));
  // A first row of words is a header with the wrong names, unless words are all that the table holds.
  const misnamed = looksLikeNames(first.fields) && (named(first) > 0 || (typed && width > 1 && hasNoGaps(first)));
  return misnamed ? first : undefined;
}

/** Whether a column cannot hold a field that looks like a name, as `{a,b}`, `1 day` and a UUID do. */
function refusesWord(type: SqlType, field: string): boolean {
  if (isNumeric(type) || isTemporal(type)) return true;
  if (type.kind === 'text' || type.kind === 'boolean' || isNullWord(field.trim())) return false;
  return !/^\s*[[{]/.test(field) && tryParseValue(field, type) === null;
}

function headerOfNewTable(rows: readonly SampleRow[]): HeaderGuess {
  const width = usualWidth(rows);
  // With two columns, a title padded to the table's width differs from a row only by the blank line below it.
  const inTitle = (row: SampleRow, index: number): boolean =>
    isTitle(row, width) || (width === 2 && row.fields[1]?.trim() === '' && isSetApart(rows, index + 1) && index === 0);
  const index = Math.max(
    0,
    rows.slice(0, MAX_TITLE_ROWS).findIndex((row, i) => !inTitle(row, i)),
  );
  const [first] = rows;
  const row = rows[index];
  const below = rows.slice(index + 1);
  const distinct = standsOut(row, below);
  if (!distinct && !looksLikeNames(row.fields))
    return { row: index > 0 && looksLikeNames(first.fields) ? first : undefined };
  if (row.fields.some((field, column) => isLikeValuesBelow(field, below, column))) {
    // Either a header with numbers for names, or a row of data with a stray word.
    if (index > 0 && looksLikeNames(first.fields) && !isSetApart(rows, index)) return { row: first };
    const skip = index > 0 ? `--skip ${row.start.lines} with ` : '';
    return { row, doubt: `this row could be the header or data; pass ${skip}--header or --no-header` };
  }
  const above = rows.slice(0, index);
  const commented = above.every(({ fields }) => fields[0].startsWith('#'));
  const paddedTitle = index === 1 && first.fields.length === width && filled(first) === 1;
  if (commented || paddedTitle || distinct || isSetApart(rows, index)) return { row };
  const doubt = `this row could be the header, below a title; pass --skip ${row.start.lines} if it is, or --header if the first row is`;
  return { row, doubt };
}

/** Whether a blank line comes just before the row. */
function isSetApart(rows: readonly SampleRow[], index: number): boolean {
  return index < rows.length && rows[index].start.lines > rows[index - 1].next.lines;
}

/** Whether the field is a value of the same kind as those below it. A year is as likely to be a column's name. */
function isLikeValuesBelow(field: string, below: readonly SampleRow[], column: number): boolean {
  const readings = (text = ''): number => examine(text.trim(), 0, ALL_READINGS, false).readings;
  return (
    looksLikeValue(field) && !isYear(field) && below.some(({ fields }) => readings(fields[column]) & readings(field))
  );
}

/** In a file with no header, the rows above the data. Each is one phrase, where the data has none or has more fields. */
export function countTitleRows({ rows }: Sample): number {
  const isPhrase = ({ fields: [first, ...rest] }: SampleRow): boolean =>
    !looksLikeValue(first) && rest.every((field) => field.trim() === '');
  const count = rows.slice(0, MAX_TITLE_ROWS + 1).findIndex((row) => !isPhrase(row));
  const below = rows.slice(count);
  const apart = (row: SampleRow): boolean => row.fields.length === 1 || standsOut(row, below);
  return count > 0 && filled(below[0]) > 1 && rows.slice(0, count).every(apart) ? count : 0;
}

const UNIT =
  /^(?:\p{Sc}|%|°[CFK]?|\[[^\]]+\]|\(\D[^)]*\)|USD|EUR|GBP|CHF|JPY|pcs|ppm|(?:[kMGmcµn]?(?:g|m|s|l|L|t|W|Wh|V|A|Hz|Pa|J|N|B)|h|min|lbs?|ft|mi)[23²³]?(?:\/\w{1,3})?)$/u;

/**
 * If the first row holds only units such as `kg` and `$`, or dashes for none, each above numbers: the fields with units.
 * A row with dashes alone, which may also be a line ruled under the header, gives its dashes that stand above numbers.
 */
export function unitFields([row, ...below]: readonly SampleRow[]): number[] {
  const fields = row?.fields.map((field) => field.trim()) ?? [];
  const given = fields.flatMap((field, column) => (/^-*$/.test(field) ? [] : column));
  const isUnit = (column: number): boolean => UNIT.test(fields[column]) && holdsValues(below, column);
  if (fields.length < 2) return [];
  if (given.length > 0) return given.every(isUnit) ? given : [];
  return fields.flatMap((field, column) => (field !== '' && holdsValues(below, column) ? column : []));
}

function isWord(field = ''): boolean {
  return !isNullWord(field.trim()) && !looksLikeValue(field);
}

function holdsValues(rows: readonly SampleRow[], column: number): boolean {
  return (
    rows.some(({ fields }) => looksLikeValue(fields[column] ?? '')) &&
    !rows.some(({ fields }) => isWord(fields[column]))
  );
}

function filled({ fields }: SampleRow): number {
  return fields.filter((field) => field.trim() !== '').length;
}

function hasNoGaps({ fields }: SampleRow): boolean {
  return fields.slice(0, -1).every((field) => !isNullWord(field.trim()));
}

/** Too short for the table, or padded to its width as spreadsheets do. One field short may be a trailing delimiter. */
function isTitle(row: SampleRow, width: number): boolean {
  const count = filled(row);
  if (row.fields[0].startsWith('#') && row.fields.length !== width) return true;
  if (row.fields.length < width) return count === 1 || row.fields.length < width - 1;
  return (count === 1 && width > 2) || count * 2 < width;
}

/** Whether the row has a word above a column of numbers or dates, as in 'country,2023,2024,growth'. */
function standsOut(row: SampleRow, below: readonly SampleRow[]): boolean {
  const wordAboveValues = row.fields.some((field, column) => isWord(field) && holdsValues(below, column));
  return wordAboveValues || isRunOfYears(row.fields);
}
