import { type Borrowed, borrowedBatch } from '../../core/borrowed.js';
import { BitloomError } from '../../core/errors.js';
import type { SqlType } from '../../core/types.js';
import { type Batch, valueAt } from '../../core/vector.js';
import { firstRows, gatherBatch } from '../../core/vector-ops.js';
import type { BlockArena } from '../blocks.js';
import { convertVector } from '../convert.js';
import { jsonText } from '../json/json-text.js';
import { type BadRow, missingValue, type Problem, type TargetColumn } from '../records/chunk.js';

/** A column of a typed file, and the table's column that it goes to. */
export interface Conversion {
  readonly from: SqlType;
  readonly to: TargetColumn;
}

export interface ConformedRows {
  readonly batch: Borrowed<Batch>;
  readonly bytes: number;
  /** Numbered from 0 among the rows given. The text of each is a JSON object. */
  readonly badRows: readonly BadRow[];
}

/** Gives the good rows, in the table's types and the arena's memory. Unless `keepGoing`, one bad row is enough. */
export function conformRows(
  rows: Batch,
  conversions: readonly Conversion[],
  keepGoing: boolean,
  arena: BlockArena,
): ConformedRows {
  const problems = new Map<number, Problem>();
  const report = (row: number, problem: Problem): void => void problems.set(row, problems.get(row) ?? problem);
  const columns = conversions.map(({ from, to }, i) => {
    const vector = convertVector(rows.columns[i], from, to.type, (row, { message, sqlState }) =>
      report(row, { reason: message, column: to.name, sqlState }),
    );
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
  const held = good.columns.map((vector, i) => arena.hold([vector], conversions[i].to.type));
  return { batch: borrowedBatch(good.length, held), bytes: arena.bytes, badRows };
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
