import { BitloomError } from '../../core/errors.js';
import { inParallel } from '../../core/threads/concurrency.js';
import { holdsInstants, typeName } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { backfillOf, columnTypes, differsByRow, type SegmentEntry, type TableSchema } from '../catalog.js';
import { mergeRows } from '../keys/merge-on-write.js';
import { mergeSegments } from '../keys/merge-segments.js';
import { columnsToConvert, convertSegmentTask } from '../seal/convert.js';
import { installRewrites, rewriteTask, tailSource } from '../seal/rewrite.js';
import type { SegmentLimits } from '../seal/segment-size.js';
import { type TableState, withCurrentIndexes } from '../state/table-state.js';
import { appendToTail, type Tail } from '../state/tail.js';
import type { Intake } from './intake.js';
import { checkNotNull } from './not-null.js';
import type { Workplace } from './staging.js';

/**
 * A tail of this size is flushed in the background. This bounds the rows that a query may have to encode, and that
 * opening the database must replay from the log.
 */
const FULL_TAIL = { rows: PAGE_ROWS, bytes: 16 * 2 ** 20 };

/**
 * When a tail reaches this multiple of its full size, the background flush has fallen behind, and the writer flushes it
 * itself.
 */
const OVERFULL = 3;

/** 1 or more when the tail should be flushed. */
export function tailFullness(tail: Tail, limits: SegmentLimits): number {
  const rows = Math.min(FULL_TAIL.rows, limits.segmentRows);
  const bytes = Math.min(FULL_TAIL.bytes, limits.heldBytes / OVERFULL);
  return Math.max(tail.rows / rows, tail.plainBytes / bytes);
}

export async function flushTail(place: Workplace, table: TableState): Promise<TableState> {
  let next = table;
  while (next.tail.rows > 0) {
    const rewrite = {
      target: place.staging.target(next.schema),
      sources: [tailSource(next, place.limits.segmentRows)],
    };
    next = installRewrites(next, [{ ...rewrite, ...(await place.pool.run(rewriteTask, rewrite)) }]);
  }
  return next;
}

async function appendBatch(place: Workplace, before: TableState, rows: Batch): Promise<TableState> {
  const { schema } = before;
  checkNotNull(rows, schema);
  const { table, batch } =
    schema.model === 'duplicate' ? { table: before, batch: rows } : await mergeRows(place.pool.context, before, rows);
  const next = { ...table, tail: appendToTail(table.tail, batch, columnTypes(schema)) };
  return tailFullness(next.tail, place.limits) < OVERFULL ? next : flushTail(place, next);
}

/** Adds at least one row. */
export function append(place: Workplace, table: TableState, intake: Intake): Promise<TableState> {
  return 'batch' in intake
    ? appendBatch(place, table, intake.batch)
    : appendSegments(place, table, table.schema, intake.segments);
}

/**
 * A rule that the table has gained since the schema was `written`, and that rows checked against that schema might
 * break.
 */
function newDemand(written: TableSchema, schema: TableSchema): { change: string; column?: string } | undefined {
  if (written.model !== schema.model || written.keyColumnIds.join() !== schema.keyColumnIds.join())
    return { change: 'had its key changed' };
  const earlier = new Map(written.columns.map((column) => [column.id, column]));
  for (const column of schema.columns) {
    const { name, nullable, identity } = column;
    const old = earlier.get(column.id);
    if (identity && identity.sequence !== old?.identity?.sequence)
      return { change: `started a new count in column "${name}"`, column: name };
    if (!old && differsByRow(column)) return { change: `gained the column "${name}"`, column: name };
    if (!nullable && (old ? old.nullable : backfillOf(column) === null))
      return { change: `gained the NOT NULL column "${name}"`, column: name };
  }
  return undefined;
}

/** Brings segments written for an earlier schema in line with the present one. */
async function catchUp(
  { pool, staging }: Workplace,
  segments: readonly SegmentEntry[],
  written: TableSchema,
  schema: TableSchema,
): Promise<SegmentEntry[]> {
  const tightening = written === schema ? undefined : newDemand(written, schema);
  if (tightening) {
    const message = `table "${schema.name}" ${tightening.change} while the rows were being written`;
    throw new BitloomError('conflict', message, { column: tightening.column, sqlState: '40001' });
  }
  const changed = columnsToConvert(written, schema);
  // The time zone for this conversion was recorded in its job, and not in the schema.
  const zoned = changed.find(({ type }) => holdsInstants(type));
  if (zoned) {
    const message = `column "${zoned.name}" became ${typeName(zoned.type)} while the rows were being written`;
    throw new BitloomError('conflict', message, { column: zoned.name, sqlState: '40001' });
  }
  if (changed.length === 0) return segments.map((segment) => withCurrentIndexes(segment, schema));
  const target = staging.target(schema);
  return inParallel(segments, pool.size, (segment) => pool.run(convertSegmentTask, { segment, written, target }));
}

export async function appendSegments(
  place: Workplace,
  before: TableState,
  written: TableSchema,
  segments: readonly SegmentEntry[],
): Promise<TableState> {
  const { schema } = before;
  const added = await catchUp(place, segments, written, schema);
  // The tail's rows are older, and segments are kept oldest first.
  const table = await flushTail(place, before);
  if (schema.model === 'duplicate') return { ...table, sealed: [...table.sealed, ...added] };
  return mergeSegments(place.pool, table, added, place.staging.target(schema));
}
