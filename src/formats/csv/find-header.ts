import type { Field } from '../../core/types.js';
import { NameMatcher } from '../column-names.js';
import { isNullWord } from '../records/spellings.js';
import { looksLikeNames, looksLikeValue, type Sample, type SampleRow, usualWidth } from './sniff.js';

/** A title and notes above the header may take up this many rows. */
const MAX_TITLE_ROWS = 30;

/**
 * The row that names the columns, if there is one. Rows above it are a title. `columns` are those of an existing
 * table, and `stated` says that there is a header.
 */
export function findHeader(
  sample: Sample,
  columns: readonly Field[] | undefined,
  stated: boolean,
): SampleRow | undefined {
  const { rows } = sample;
  if (rows.length === 0 || sample.dialect.strict) return rows[0];
  const width = usualWidth(rows);
  const top = rows.slice(0, MAX_TITLE_ROWS);
  if (columns) {
    const matcher = new NameMatcher(
      columns.map((column) => column.name),
      true,
    );
    const named = (row: SampleRow): number => row.fields.filter((field) => matcher.find(field) >= 0).length;
    // A row of data may happen to spell the names too, so the search ends where the data starts.
    const firstData = top.findIndex((row) => !isTitle(row, width) && !looksLikeNames(row.fields));
    const match = top
      .slice(0, firstData < 0 ? undefined : firstData + 1)
      .find((row) => named(row) * 2 > Math.max(filled(row), Math.min(width, columns.length) - 1));
    if (match && (match === rows[0] || width > 1)) return match;
    const typed = columns.some(({ type }) => type.kind !== 'text' && type.kind !== 'boolean');
    const first = rows[0];
    // A first row of words is a header with the wrong names, unless words are all that the table holds.
    const misnamed = looksLikeNames(first.fields) && (named(first) > 0 || (typed && width > 1 && hasNoGaps(first)));
    return stated || misnamed ? first : undefined;
  }
  const index = Math.max(
    0,
    top.findIndex((row) => !isTitle(row, width)),
  );
  const below = rows.slice(index + 1);
  if (looksLikeNames(rows[index].fields) || standsOut(rows[index], below)) {
    // If nothing but its width sets a row apart from a first row of names, the file is more likely ragged.
    const ragged = index > 0 && filled(rows[0]) > 2 && looksLikeNames(rows[0].fields) && !standsOut(rows[index], below);
    return ragged ? rows[0] : rows[index];
  }
  return stated || (index > 0 && looksLikeNames(rows[0].fields)) ? rows[0] : undefined;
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

/** Whether the row holds only units such as `kg` and `$`, or `-` for none, each above a column of numbers. */
export function isUnitsRow([row, ...below]: readonly SampleRow[]): boolean {
  const fields = row?.fields.map((field) => field.trim()) ?? [];
  const isUnit = (field: string, column: number): boolean => UNIT.test(field) && holdsValues(below, column);
  return fields.length > 1 && fields.some(isUnit) && fields.every((field, i) => /^-?$/.test(field) || isUnit(field, i));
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
  return wordAboveValues || isRunOfYears(row.fields.filter(looksLikeValue));
}

function isRunOfYears(values: readonly string[]): boolean {
  const step = Number(values[1]) - Number(values[0]);
  const inStep = (value: string, i: number): boolean => Number(value) === Number(values[0]) + i * step;
  return (
    values.length > 1 &&
    step !== 0 &&
    values.every((value, i) => /^(19|20)\d\d$/.test(value.trim()) && inStep(value, i))
  );
}
