// Looks at the start of a text input, and matches its fields to the table's columns.

import { decodeText } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Field } from '../../core/values/types.js';
import { NameMatcher } from '../../formats/column-names.js';
import { findCsvCut } from '../../formats/csv/find-cut.js';
import type { Place } from '../../formats/csv/sniff.js';
import type { CsvSurvey } from '../../formats/csv/survey.js';
import { findTotalsRow, type TotalsRow } from '../../formats/csv/totals-row.js';
import { byteOrderMarkLength } from '../../formats/input/detect-format.js';
import type { Input } from '../../formats/input/input.js';
import { findJsonCut } from '../../formats/json/find-cut.js';
import { holdsFirstObject } from '../../formats/json/json-scanner.js';
import { MAX_RECORD_BYTES, recordTooLong } from '../../formats/limits.js';
import type { InputFormat } from '../../formats/read-options.js';
import { type Chunk, chunkOf, NOT_UTF8 } from '../../formats/records/chunk.js';
import type { MarkCustom } from '../../formats/records/mark-custom.js';
import type { TextLayout } from '../../formats/records/parse-chunk.js';
import { surveyCsvTask } from '../../formats/tasks.js';
import type { LoadOptions } from './options.js';
import type { Load } from './row-source.js';

/** Types are first guessed from this much text. */
const SAMPLE_BYTES = 64 * 1024;

export interface TextShape {
  readonly layout: TextLayout;
  /** The table's columns that the input fills. Undefined if any record may name any. */
  readonly columns: readonly number[] | undefined;
  /** Where the rows start, in the content. */
  readonly start: Place;
  /** The first rows. */
  readonly sample: Chunk;
  readonly notes: readonly string[];
  readonly marks: MarkCustom;
  /** A row of units that was passed over, and the columns that it gave one. */
  readonly units?: { readonly columns: readonly number[]; readonly line: number };
  findCut(text: Uint8Array): number;
  /** In the text of the last chunk. */
  findTotals?(text: Uint8Array): TotalsRow | undefined;
}

interface Head {
  readonly text: Uint8Array;
  /** The length of the byte order mark before it. */
  readonly offset: number;
  readonly last: boolean;
}

async function readHead(input: Input, size: number): Promise<Head> {
  const bytes = await input.head(size);
  const offset = byteOrderMarkLength(bytes);
  return { text: bytes.subarray(offset), offset, last: bytes.length < size };
}

export async function survey(
  input: Input,
  format: InputFormat,
  columns: readonly Field[] | undefined,
  { signal: _signal, onProgress: _onProgress, ...options }: LoadOptions,
  pool: Pick<WorkerPool, 'run'>,
): Promise<CsvSurvey & { readonly head: Head }> {
  for (let size = SAMPLE_BYTES; size <= MAX_RECORD_BYTES; size *= 4) {
    const head = await readHead(input, size);
    const request = { file: input.name, head: chunkOf(head.text, head.last), format, options, columns };
    const found = await pool.run(surveyCsvTask, request);
    if (found) return { ...found, head };
  }
  throw recordTooLong(input.name, 1);
}

export async function csvShape(input: Input, format: InputFormat, load: Load): Promise<TextShape> {
  const { destination, options, pool } = load;
  const file = input.name;
  const known = destination.open ? undefined : destination.byPosition(0, file).map((i) => destination.plans[i]);
  const found = await survey(input, format, known, options, load.surveyor ?? pool);
  const { dialect, header, width, head } = found;
  // A header that the user has vouched for, and that names no column, is passed over as PostgreSQL would.
  const matcher = new NameMatcher(destination.names, true);
  const foreign = known && options.header && header?.every((name) => matcher.find(name) < 0);
  const named = header && !options.columns && !(known && dialect.strict) && !foreign;
  const fields = named ? destination.byName(header, file) : destination.byPosition(width, file);
  // COPY writes a decimal point whatever delimiter it is given.
  const usual = dialect.delimiter === ';' && !(load.copying && options.delimiter) ? ',' : '.';
  if (usual === ',') destination.usualMark = usual;
  const { shownMarks, outvoted } = found.spellings;
  if (known && (format === 'csv' || format === 'tsv'))
    for (const [field, column] of fields.entries()) if (column >= 0) destination.ruleOut(column, outvoted[field] ?? 0);
  // In a column that is known to hold text, a unit is a value like any other.
  const unitColumns = found.units?.fields.map((field) => fields[field]).filter((column) => column >= 0) ?? [];
  const units =
    known && unitColumns.some((column) => destination.plans[column].type.kind === 'text') ? undefined : found.units;
  const start = units?.next ?? found.start;
  const notes = layoutNotes({ ...found, units }, format, options);
  if (header && !named && options.header === undefined && known && header.some((name) => matcher.find(name) < 0))
    notes.push('took the first row for a header; --no-header loads it as data');
  const findTotals = (text: Uint8Array): TotalsRow | undefined =>
    dialect.strict || options.totals === 'keep' ? undefined : findTotalsRow(text, dialect);
  const beforeTotals = (text: Uint8Array): Uint8Array => text.subarray(0, findTotals(text)?.start);
  let next = 0;
  return {
    layout: { kind: 'csv', dialect, fields: fields.map((column) => (column < 0 ? column : next++)) },
    columns: fields.filter((column) => column >= 0),
    start: { offset: head.offset + start.offset, lines: start.lines },
    sample: chunkOf(beforeTotals(head.text.subarray(start.offset)), head.last),
    notes: notes.map((note) => `${file}: ${note}`),
    marks: { usual, shown: options.decimal ? [options.decimal] : shownMarks },
    units: units && { columns: unitColumns, line: units.next.lines },
    // Only blank rows may follow what looks like totals, so it is left for the next chunk.
    findCut: (text) => beforeTotals(text.subarray(0, findCsvCut(text, dialect))).length,
    findTotals,
  };
}

/** The guesses that pass over a row or change a value. */
function layoutNotes(
  { dialect, header, titleRows, units, padded, unsplit }: CsvSurvey,
  format: InputFormat,
  options: LoadOptions,
): string[] {
  const notes: string[] = [];
  const title = titleRows === 1 ? 'a line' : `${titleRows} lines`;
  if (titleRows > 0) notes.push(`passed over ${title} above the ${header ? 'header' : 'rows'}`);
  if (units) notes.push('passed over a row of units or dashes below the header; --header loads it as data');
  if (dialect.strict || format === 'tbl') return notes;
  if (unsplit && !options.delimiter)
    notes.push('read each line as one field; to split them, pass --delimiter, and --skip for a title');
  if (padded && options.trim === undefined) {
    notes.push(
      dialect.trim
        ? 'dropped the spaces around text; --no-trim keeps them'
        : 'kept the spaces around text; --trim drops them',
    );
  }
  if (dialect.escape === '\\' && options.escape === undefined) notes.push('read a backslash in quotes as an escape');
  if (dialect.quote === '' && options.quote === undefined) notes.push('read quotes as ordinary characters');
  return notes;
}

/** Long enough to hold the first object, whose keys are the first columns. */
async function readJsonHead(input: Input): Promise<Head> {
  for (let size = SAMPLE_BYTES; ; size *= 4) {
    const head = await readHead(input, size);
    if (head.last || size >= MAX_RECORD_BYTES || holdsFirstObject(head.text)) return head;
  }
}

export async function jsonShape(input: Input, { destination, options }: Load): Promise<TextShape> {
  const { text, offset, last } = await readJsonHead(input);
  const file = input.name;
  if (text.subarray(0, 4).includes(0))
    throw new BitloomError('data', `${file}, line 1: ${NOT_UTF8}`, { file, line: 1 });
  const [, bracket = '', opening = ''] =
    /^([ \t\r\n]*\[)?\s*(\{\s*"[^"]*")?/.exec(decodeText(text, 0, text.length)) ?? [];
  const array = bracket !== '';
  const columns = options.columns && destination.byPosition(0, file);
  const fixed = options.ignoreUnknown ? 'ignore' : 'refuse';
  return {
    layout: { kind: 'json', array, unknownKeys: destination.open && !columns ? 'add' : fixed },
    columns,
    start: { offset: offset + bracket.length, lines: bracket.split('\n').length - 1 },
    sample: chunkOf(text.subarray(bracket.length), last),
    notes: [],
    marks: { usual: '.', shown: options.decimal ? [options.decimal] : [] },
    findCut: (chunk) => findJsonCut(chunk, array, Buffer.from(opening)),
  };
}
