import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { Task } from '../../core/threads/tasks.js';
import type { Caster } from '../../core/values/cast.js';
import { formatValue } from '../../core/values/text-values.js';
import { type TimeZone, timeZone } from '../../core/values/time-zones.js';
import { isString, type SqlType } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import { type Batch, type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import type { ColumnDefinition, DeletedRows, SegmentEntry, TableSchema } from '../catalog.js';
import { pagesOf } from '../read/read-rows.js';
import { viewSegment } from '../read/segment-view.js';
import { converter } from '../schema/conversion.js';
import { keepsValues } from '../schema/widening.js';
import { isDeleted } from '../state/deleted-rows.js';
import { sealSegment } from './seal.js';
import type { SegmentTarget } from './segment-target.js';

/** The column's definition when the segment was written. A column added since then keeps its present definition. */
function storedAs(column: ColumnDefinition, written: TableSchema): ColumnDefinition {
  return written.columns.find(({ id }) => id === column.id) ?? column;
}

/** The columns of `schema` that a segment written for `written` does not hold as they now are. */
export function columnsToConvert(written: TableSchema, schema: TableSchema): ColumnDefinition[] {
  return schema.columns.filter((column) => !keepsValues(storedAs(column, written).type, column.type));
}

/** Keys stay distinct and in order only if each is spelled in the one way that its new type spells it. */
function keepingOrder(convert: Caster, type: SqlType): Caster {
  return (text) => {
    const value = convert(text);
    const spelling = formatValue(value, type);
    if (spelling === text) return value;
    const advice = `UPDATE it to ${quoteForMessage(spelling)}, and VACUUM`;
    throw new BitloomError('data', `the key ${quoteForMessage(text as string)} could change its place: ${advice}`);
  };
}

/**
 * The value stored in a deleted row whose own value will not convert. The user may have deleted the row for that
 * reason.
 */
function filler(type: SqlType): Scalar {
  return type.kind === 'json' ? 'null' : isString(type) ? '' : 0;
}

/** `start` is the vector's first row in its segment. */
type VectorConverter = (vector: Vector, start: number) => Vector;

function vectorConverter(
  from: SqlType,
  { name, type }: ColumnDefinition,
  isKey: boolean,
  deleted: DeletedRows | null,
  zone: TimeZone,
): VectorConverter {
  if (keepsValues(from, type)) return (vector) => vector;
  const plain = converter(from, type, zone);
  const convert = isKey && from.kind === 'text' ? keepingOrder(plain, type) : plain;
  const convertLive = (value: Scalar, row: number): Scalar => {
    try {
      return convert(value);
    } catch (error) {
      if (!(error instanceof BitloomError)) throw error;
      const isGone = isDeleted(deleted, row);
      if (isGone && !isKey) return filler(type);
      // Key searches rely on deleted rows being in order too, so a key cannot take a filler.
      const place = `column ${quoteForMessage(name)}${isGone ? ', in a deleted row that VACUUM removes' : ''}`;
      throw new BitloomError(error.code, `${place}: ${error.message}`, { ...error.details, column: name });
    }
  };
  return (vector, start) => {
    const builder = new VectorBuilder(type, vector.length);
    for (let row = 0; row < vector.length; row++) {
      const value = valueAt(vector, row, from);
      builder.push(value === null ? null : convertLive(value, start + row));
    }
    return builder.finish();
  };
}

/**
 * Writes a segment again with the target's types. The order of keys is kept, so every row stays in its place, and the
 * old segment's delete marks fit the new one. `zone` is that of times that name none.
 */
export const convertSegmentTask: Task<
  { segment: SegmentEntry; written: TableSchema; target: SegmentTarget; zone?: string },
  SegmentEntry
> = {
  name: 'table.convertSegment',
  run({ segment, written, target, zone = 'UTC' }, context) {
    const { columns: wanted, keyColumnIds } = target.schema;
    const stored = wanted.map((column) => storedAs(column, written));
    const converters = wanted.map((column, at) =>
      vectorConverter(stored[at].type, column, keyColumnIds.includes(column.id), segment.deleted, timeZone(zone)),
    );
    function* converted(): Iterable<Batch> {
      let start = 0;
      for (const { length, columns } of pagesOf(viewSegment(context, segment, written), stored)) {
        yield { length, columns: columns.map((vector, at) => converters[at](vector, start)) };
        start += length;
      }
    }
    return sealSegment(context, target, converted());
  },
};
