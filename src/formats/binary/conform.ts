import { BitloomError } from '../../core/errors.js';
import { type Borrowed, borrowedBatch } from '../../core/memory/borrowed.js';
import { remainderExact } from '../../core/values/rounding.js';
import { formatValue } from '../../core/values/text-values.js';
import { timeZone } from '../../core/values/time-zones.js';
import { type SqlType, scaleOf, typeName } from '../../core/values/types.js';
import { type Exact, powerOfTen } from '../../core/values/values.js';
import { type Batch, type Vector, valueAt } from '../../core/vectors/vector.js';
import { firstRows, gatherBatch } from '../../core/vectors/vector-ops.js';
import type { BlockArena } from '../blocks.js';
import { convertVector, NOT_UTF8_STATE, type OnBadValue } from '../convert.js';
import { jsonText } from '../json/json-text.js';
import { type BadRow, missingValue, type RecordProblem, type TargetColumn } from '../records/chunk.js';

/** A column of a typed file, and the table's column that it goes to. */
export interface Conversion {
  readonly from: SqlType;
  readonly to: TargetColumn;
  /** Whether the load chose the column's type, which must then round no value. */
  readonly chosen: boolean;
  /** The name of the zone that a time with none is in. */
  readonly zone: string;
}

/** A value that could not be read, and stands as NULL. */
export interface BadValue {
  readonly column: number;
  readonly row: number;
  readonly error: BitloomError;
}

/** Rows in the types of their file. */
export interface FileRows extends Batch {
  readonly badValues: readonly BadValue[];
}

/** `read` gives the vector for one of the file's columns. */
export function fileRows(
  length: number,
  wanted: readonly number[],
  read: (column: number, onBad: OnBadValue, place: number) => Vector,
): FileRows {
  const badValues: BadValue[] = [];
  const columns = wanted.map((each, column) =>
    read(each, (row, error) => badValues.push({ column, row, error }), column),
  );
  return { length, columns, badValues };
}

export interface ConformedRows {
  readonly batch: Borrowed<Batch>;
  readonly bytes: number;
  /** Numbered from 0 among the rows given. The text of each is a JSON object. */
  readonly badRows: readonly BadRow[];
  /** The columns in which a value was not UTF-8. */
  readonly notText: ReadonlySet<number>;
}

/** Gives the good rows, in the table's types and the arena's memory. Unless `keepGoing`, one bad row is enough. */
export function conformRows(
  rows: FileRows,
  conversions: readonly Conversion[],
  keepGoing: boolean,
  arena: BlockArena,
): ConformedRows {
  const { good, badRows, notText } = convertRows(rows, conversions, keepGoing);
  const held = good.columns.map((vector, i) => arena.hold([vector], conversions[i].to.type));
  return { batch: borrowedBatch(good.length, held), bytes: arena.bytes, badRows, notText };
}

/** As `conformRows`, but a column that needs no change stays where it is. */
export function convertRows(
  rows: FileRows,
  conversions: readonly Conversion[],
  keepGoing: boolean,
): Pick<ConformedRows, 'badRows' | 'notText'> & { readonly good: Batch } {
  const problems = new Map<number, RecordProblem>();
  const report = (row: number, problem: RecordProblem): void => void problems.set(row, problems.get(row) ?? problem);
  const notText = new Set<number>();
  const refuse = (column: number, row: number, { message, sqlState }: BitloomError): void => {
    if (sqlState === NOT_UTF8_STATE) notText.add(column);
    report(row, { reason: message, column: conversions[column].to.name, sqlState });
  };
  for (const { column, row, error } of rows.badValues) refuse(column, row, error);
  const columns = conversions.map(({ from, to, chosen, zone }, i) => {
    const onBad: OnBadValue = (row, error) => refuse(i, row, error);
    const vector = convertVector(rows.columns[i], from, to.type, onBad, timeZone(zone));
    if (chosen) findRounded(rows.columns[i], from, to.type, onBad);
    for (let row = 0; !to.nullable && vector.nulls && row < rows.length; row++) {
      if (vector.nulls[row]) report(row, missingValue(to.name));
    }
    return vector;
  });
  const bad = [...problems].sort(([a], [b]) => a - b).slice(0, keepGoing ? undefined : 1);
  const badRows = bad.map(([row, problem]) => ({
    ...problem,
    line: row,
    text: Buffer.from(describe(rows, conversions, row)),
  }));
  let good: Batch = { length: rows.length, columns };
  if (problems.size > 0) {
    const kept = firstRows(rows.length).filter((row) => !problems.has(row));
    good = gatherBatch(good, kept, kept.length);
  }
  return { good, badRows, notText };
}

function findRounded(vector: Vector, from: SqlType, to: SqlType, onBad: OnBadValue): void {
  if (to.kind !== 'decimal' || scaleOf(from) <= to.scale) return;
  const unit = powerOfTen(scaleOf(from) - to.scale);
  for (let row = 0; row < vector.length; row++) {
    const value = valueAt(vector, row, from) as Exact | null;
    if (value === null || remainderExact(value, unit) === 0) continue;
    const message = `${formatValue(value, from)} has more decimals than ${typeName(to)} holds; create the table first, with TEXT or the DECIMAL to round to`;
    onBad(row, new BitloomError('data', message, { sqlState: '22003' }));
  }
}

function describe({ columns }: Batch, conversions: readonly Conversion[], row: number): string {
  const members = conversions.map(
    ({ from, to }, i) => `${JSON.stringify(to.name)}:${jsonText(valueAt(columns[i], row, from), from)}`,
  );
  return `{${members.join(',')}}`;
}

/** Libraries and bounds checks report damage with errors of their own. */
export function unreadable(file: string, format: string, cause: unknown): BitloomError {
  if (cause instanceof BitloomError) return cause;
  const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/\p{Cc}/gu, ' ').slice(0, 200);
  return new BitloomError('data', `${file} is damaged, or is not ${format}: ${reason}`, { file }, { cause });
}
