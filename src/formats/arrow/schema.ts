// The types that Arrow's fields have here.
import * as arrow from 'apache-arrow';
import { BOOLEAN, DATE, DOUBLE, INTERVAL, REAL, TIME, TIMESTAMP, TIMESTAMPTZ, UUID } from '../../core/values/types.js';
import { UUID_BYTES } from '../binary/byte-values.js';
import {
  binaryType,
  type DeclaredColumn,
  decimalType,
  integerType,
  jsonType,
  listType,
  TYPE_KEY,
  textType,
} from '../binary/declared-types.js';
import { type FileType, JSON_AS_TEXT, SIXTEEN_BYTES } from '../binary/read-as.js';

// Types are told by their ids and never by `instanceof`, since a table may come from another copy of the library.
const { Type } = arrow;

/** A field's metadata names a canonical extension type, which gives a meaning to a plain one. */
export const EXTENSION_NAME = 'ARROW:extension:name';
export const EXTENSION_METADATA = 'ARROW:extension:metadata';
export const EXTENSIONS = { json: 'arrow.json', uuid: 'arrow.uuid' } as const;

/** The type of the values, whether or not they are in a dictionary. */
function valueType(type: arrow.DataType): arrow.DataType {
  return type.typeId === Type.Dictionary ? (type as arrow.Dictionary).dictionary : type;
}

export function isNested(type: arrow.DataType): boolean {
  return Boolean(valueType(type).children);
}

export function fieldType(field: arrow.Field): FileType | string {
  const type = valueType(field.type);
  const note = field.metadata.get(TYPE_KEY);
  const extension = field.metadata.get(EXTENSION_NAME);
  switch (type.typeId) {
    case Type.Bool:
      return BOOLEAN;
    case Type.Int:
      return integerType((type as arrow.Int).bitWidth, (type as arrow.Int).isSigned);
    case Type.Float:
      return (type as arrow.Float).precision === arrow.Precision.DOUBLE ? DOUBLE : REAL;
    case Type.Decimal:
      return decimalType((type as arrow.Decimal).precision, (type as arrow.Decimal).scale, note);
    case Type.Date:
      return DATE;
    case Type.Timestamp:
      return (type as arrow.Timestamp).timezone ? TIMESTAMPTZ : TIMESTAMP;
    case Type.Time:
      return TIME;
    case Type.Interval:
    case Type.Duration:
      return INTERVAL;
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList: {
      const [item] = type.children;
      return isNested(item.type) ? jsonType([fieldType(item)]) : listType(fieldType(item));
    }
    case Type.Map:
    case Type.Struct:
      return jsonType(type.children.map(fieldType));
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
    case Type.Null:
      return extension === EXTENSIONS.json ? JSON_AS_TEXT : textType(note);
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return binaryType(note);
    case Type.FixedSizeBinary:
      if ((type as arrow.FixedSizeBinary).byteWidth !== UUID_BYTES) return binaryType(note);
      return extension === EXTENSIONS.uuid ? UUID : SIXTEEN_BYTES;
    default:
      return Type[type.typeId] ?? 'unknown';
  }
}

export function declaredColumns(schema: arrow.Schema): DeclaredColumn[] {
  // The format makes names optional.
  return schema.fields.map((field) => ({
    name: field.name ?? '',
    type: fieldType(field),
    nanoseconds: hasNanoseconds(field),
  }));
}

function hasNanoseconds({ type, metadata }: arrow.Field): boolean {
  if (type.children) return type.children.some(hasNanoseconds);
  // Bitloom's own intervals, which have a note, are whole microseconds.
  if (type.typeId === Type.Interval) return type.unit === arrow.IntervalUnit.MONTH_DAY_NANO && !metadata.has(TYPE_KEY);
  return [Type.Timestamp, Type.Time, Type.Duration].includes(type.typeId) && type.unit === arrow.TimeUnit.NANOSECOND;
}
