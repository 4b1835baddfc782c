import { arrayOf, elementType, type Field, type SqlType, TEXT } from '../../core/values/types.js';
import { UUID_BYTES } from '../binary/byte-values.js';
import { LARGEINT_PRECISION } from '../binary/declared-types.js';
import type { WrittenElement } from './hyparquet/writer.js';

/** The most digits that a Parquet INT64 may be declared with. */
const MAX_INT64_PRECISION = 18;

/** The format fixes these names for the two levels beneath a list. */
const [LIST, ELEMENT] = ['list', 'element'];

export function schemaElements(field: Field): WrittenElement[] {
  const { name, type } = field;
  if (type.kind !== 'array') return [valueElement(field)];
  return [
    { name, repetition_type: 'OPTIONAL', num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
    { name: LIST, repetition_type: 'REPEATED', num_children: 1 },
    valueElement(field),
  ];
}

/** The innermost of a column's elements, which has the data. */
export function valueElement({ name, type }: Field): WrittenElement {
  const item = elementType(type);
  return { name: item ? ELEMENT : name, repetition_type: 'OPTIONAL', ...storageOf(item ?? type) };
}

export function valuePath({ name, type }: Field): string[] {
  return type.kind === 'array' ? [name, LIST, ELEMENT] : [name];
}

/** How a column of intervals is written if one is negative, or finer than a millisecond. Undefined for other types. */
export function intervalsAsText({ name, type }: Field): Field | undefined {
  if (type.kind === 'interval') return { name, type: TEXT };
  return elementType(type)?.kind === 'interval' ? { name, type: arrayOf(TEXT) } : undefined;
}

function storageOf(type: SqlType): Omit<WrittenElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'tinyint':
    case 'smallint':
      // Only the older annotation: the library writes the newer one's width as a type that other readers refuse.
      return { type: 'INT32', converted_type: type.kind === 'tinyint' ? 'INT_8' : 'INT_16' };
    case 'int':
      return { type: 'INT32' };
    case 'bigint':
      return { type: 'INT64' };
    case 'largeint':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 32, ...decimalAnnotation(LARGEINT_PRECISION, 0) };
    case 'decimal': {
      const annotation = decimalAnnotation(type.precision, type.scale);
      if (type.precision <= MAX_INT64_PRECISION) return { type: 'INT64', ...annotation };
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, ...annotation };
    }
    case 'real':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'timestamp':
      return { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: false, unit: 'MICROS' } };
    case 'timestamptz':
      return {
        type: 'INT64',
        converted_type: 'TIMESTAMP_MICROS',
        logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' },
      };
    case 'time':
      return { type: 'INT64', logical_type: { type: 'TIME', isAdjustedToUTC: false, unit: 'MICROS' } };
    case 'interval':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12, converted_type: 'INTERVAL' };
    case 'uuid':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: UUID_BYTES, logical_type: { type: 'UUID' } };
    case 'json':
      return { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } };
    case 'bytea':
      return { type: 'BYTE_ARRAY' };
    default:
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
  }
}

function decimalAnnotation(precision: number, scale: number): Partial<WrittenElement> {
  return { converted_type: 'DECIMAL', precision, scale, logical_type: { type: 'DECIMAL', precision, scale } };
}
