import { type FileMetaData, parquetSchema, type SchemaTree } from 'hyparquet';
import { Flatbuffer, typeIdOf } from '../arrow/flatbuffer.js';
import { TICKS_BY_ARROW_UNIT, type TicksPerSecond } from '../binary/integers.js';
import type { MarkedElement } from './schema.js';

/** As in Arrow's Schema.fbs: the type's id, and the unit that it has if it names none. */
const DURATION = 18;
const MILLISECOND = 1;
const CONTINUATION = -1;

/**
 * Marks the elements of the schema that hold durations. Parquet has no such type, so Arrow's writers store bare counts,
 * and say what they are only in a copy of their own schema.
 */
export function markDurations(metadata: FileMetaData): void {
  const encoded = metadata.key_value_metadata?.find(({ key }) => key === 'ARROW:schema')?.value;
  if (!encoded) return;
  const framed = Buffer.from(encoded, 'base64');
  const message = new Flatbuffer(framed.subarray(framed.readInt32LE() === CONTINUATION ? 8 : 4));
  const schema = message.follow(message.member(message.root, 2));
  message.check(schema, 'Schema');
  const columns = new Map(parquetSchema(metadata).children.map((tree) => [tree.element.name, tree]));
  for (const field of message.tables(schema, 1)) {
    const column = columns.get(message.text(field, 0));
    const ticks = durationTicks(message, field);
    // The two schemas nest in different ways, but have the same innermost fields in the same order.
    for (const [i, leaf] of (column ? leavesOf(column) : []).entries())
      if (ticks[i] && leaf.type === 'INT64') leaf.durationTicks = ticks[i];
  }
}

function leavesOf({ children, element }: SchemaTree): MarkedElement[] {
  return children.length === 0 ? [element] : children.flatMap(leavesOf);
}

/** For each of a field's innermost fields, its unit if it is a duration. */
function durationTicks(message: Flatbuffer, field: number): (TicksPerSecond | undefined)[] {
  const children = message.tables(field, 5);
  if (children.length > 0) return children.flatMap((child) => durationTicks(message, child));
  if (typeIdOf(message, field) !== DURATION) return [undefined];
  const unit = message.member(message.follow(message.member(field, 3)), 0);
  return [TICKS_BY_ARROW_UNIT[unit === 0 ? MILLISECOND : message.view.getInt16(unit, true)]];
}
