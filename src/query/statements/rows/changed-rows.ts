// Steps that a change's rows pass through between its query and the table.

import { BitloomError } from '../../../core/errors.js';
import type { MemoryBudget } from '../../../core/memory/memory.js';
import type { Batch, NumberArray, Vector } from '../../../core/vectors/vector.js';
import { gatherBatch } from '../../../core/vectors/vector-ops.js';
import { MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import type { TableSchema } from '../../../table/catalog.js';
import { describeKey, keysOf } from '../../../table/keys/arrange.js';
import { DeleteMarks } from '../../../table/state/deleted-rows.js';
import { plainSize } from '../../../table/state/plain-size.js';

function numbersOf(vector: Vector): NumberArray {
  if (vector.kind !== 'number') throw new Error('row ids and counts must be held as numbers');
  return vector.values;
}

/** Keeps the first row for each row id in the first column, since a join may find a stored row many times. */
export async function* firstMatches(rows: AsyncIterable<Batch>): AsyncIterable<Batch> {
  const seen: DeleteMarks[] = [];
  for await (const batch of rows) {
    if (batch.length === 0) continue;
    const rowIds = numbersOf(batch.columns[0]);
    const kept = new Int32Array(batch.length);
    let count = 0;
    for (let row = 0; row < batch.length; row++) {
      const place = Math.floor(rowIds[row] / MAX_SEGMENT_ROWS);
      seen[place] ??= new DeleteMarks(null, MAX_SEGMENT_ROWS);
      const before = seen[place].added;
      seen[place].add(rowIds[row] - place * MAX_SEGMENT_ROWS);
      if (seen[place].added > before) kept[count++] = row;
    }
    if (count > 0) yield count === batch.length ? batch : gatherBatch(batch, kept, count);
  }
}

/** Takes off an upsert's first column, and fails if that says that a row's key comes again. */
export async function* refusingRepeats(rows: AsyncIterable<Batch>, schema: TableSchema): AsyncIterable<Batch> {
  for await (const { length, columns } of rows) {
    if (length === 0) continue;
    const [repeats, rowIds, ...values] = columns;
    const row = numbersOf(repeats).subarray(0, length).indexOf(1);
    if (row >= 0) {
      const key = describeKey(schema, keysOf({ length, columns: values }, schema), row);
      const message = `ON CONFLICT DO UPDATE cannot change a row twice, and this key is given twice: ${key}`;
      throw new BitloomError('data', message, { sqlState: '21000' });
    }
    yield { length, columns: [rowIds, ...values] };
  }
}

/** The rows of RETURNING. None may be handed out before the whole write has succeeded, so all must fit in memory. */
export class ReturnedRows {
  readonly batches: Batch[] = [];
  private reserved = 0;

  constructor(
    private readonly width: number,
    private readonly memory: MemoryBudget,
  ) {}

  /** Keeps the last `width` columns, and passes on the others. */
  async *takeFrom(rows: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const { length, columns } of rows) {
      const split = columns.length - this.width;
      if (this.width > 0 && length > 0) this.keep({ length, columns: columns.slice(split) });
      yield { length, columns: columns.slice(0, split) };
    }
  }

  /** From here on the rows are the caller's, as any result's are. */
  release(): void {
    this.memory.release(this.reserved);
  }

  private keep(batch: Batch): void {
    const bytes = Math.ceil(plainSize(batch));
    this.memory.reserve(bytes, 'the result of RETURNING');
    this.reserved += bytes;
    this.batches.push(batch);
  }
}
