// What Arrow and Parquet have in common about types.
import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import {
  arrayOf,
  BIGINT,
  BYTEA,
  type DecimalType,
  decimal,
  type Field,
  INT,
  INTERVAL,
  JSON_TYPE,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  SMALLINT,
  type SqlType,
  TEXT,
  TINYINT,
  typeName,
} from '../../core/values/types.js';
import { BYTEA_AS_BYTES, type FileType, INTERVAL_AS_TEXT, UNMARKED_BYTES } from './read-as.js';

/** A column of a file that states its types. */
export interface DeclaredColumn {
  readonly name: string;
  /** If no type can hold its values, the file's own name for theirs. A decimal may be wider than a table's can be. */
  readonly type: FileType | string;
  /** Its times count nanoseconds. */
  readonly nanoseconds?: boolean;
}

export function supportedField({ name, type }: DeclaredColumn, file?: string): Field {
  if (typeof type !== 'string') return { name, type };
  throw unsupportedType(name, type, file);
}

export function unsupportedType(column: string, type: string, file?: string): BitloomError {
  const message = `column ${quoteForMessage(column)} has the type ${type}, which Bitloom does not support`;
  return new BitloomError('unsupported', file === undefined ? message : `${file}: ${message}`, { file, column });
}

/** LARGEINT travels as a decimal of 256 bits with this many digits, one more than any DECIMAL has. */
export const LARGEINT_PRECISION = MAX_DECIMAL_PRECISION + 1;

/** Many readers stop at 128 bits, so a LARGEINT column travels as this if its values are known to fit. */
export const SHORT_LARGEINT: DecimalType & { readonly largeint: true } = {
  ...decimal(MAX_DECIMAL_PRECISION, 0),
  largeint: true,
};

const INTEGER_TYPES = [TINYINT, SMALLINT, INT, BIGINT, LARGEINT];

export function integerType(bits: number, signed: boolean): SqlType | string {
  const size = [8, 16, 32, 64].indexOf(bits);
  return size < 0 ? `INTEGER(${bits})` : INTEGER_TYPES[size + (signed ? 0 : 1)];
}

/** What 256 bits hold. */
const MAX_FILE_PRECISION = 76;

export function decimalType(precision: number, scale: number, note?: string): SqlType | string {
  if (scale === 0 && (precision > MAX_DECIMAL_PRECISION || note === typeName(LARGEINT))) return LARGEINT;
  const valid = scale >= 0 && scale <= precision && precision <= MAX_FILE_PRECISION;
  return valid ? decimal(precision, scale) : `DECIMAL(${precision},${scale})`;
}

/** Of a decimal that has too many digits, up to this many before the point are kept in preference to those after it. */
const WHOLE_DIGITS_KEPT = 20;

/** The type of a new table's column for a file's values. It is theirs, but for a decimal that has too many digits. */
export function storableType({ held: _, ...type }: FileType): SqlType {
  if (type.kind === 'array') return arrayOf(storableType(type.element));
  if (type.kind !== 'decimal' || type.precision <= MAX_DECIMAL_PRECISION) return type;
  const wholeDigits = Math.min(type.precision - type.scale, WHOLE_DIGITS_KEPT);
  return decimal(MAX_DECIMAL_PRECISION, Math.min(type.scale, MAX_DECIMAL_PRECISION - wholeDigits));
}

/** Where a format's own type says too little, the name of a column's type, or of its elements', goes under this key. */
export const TYPE_KEY = 'bitloom:type';

export function typeNote(type: SqlType): string | undefined {
  if ('largeint' in type) return typeName(LARGEINT);
  if (type.kind === 'array') return typeNote(type.element);
  if (type.kind === 'bytea' || type.kind === 'interval') return typeName(type);
  return type.kind === 'text' && type.maxLength !== undefined ? typeName(type) : undefined;
}

export function textType(note: string | undefined): FileType {
  if (note === typeName(INTERVAL)) return INTERVAL_AS_TEXT;
  const match = /^(VAR)?CHAR\(([1-9]\d{0,8})\)$/.exec(note ?? '');
  if (!match) return TEXT;
  return { kind: 'text', maxLength: Number(match[2]), ...(match[1] ? {} : { char: true }) };
}

export function binaryType(note: string | undefined): FileType {
  return note === typeName(BYTEA) ? BYTEA_AS_BYTES : UNMARKED_BYTES;
}

/** For a list of scalars. Only JSON keeps every digit of a decimal that is too wide for a column. */
export function listType(item: FileType | string): FileType | string {
  if (typeof item === 'string') return item;
  return item.kind === 'decimal' && item.precision > MAX_DECIMAL_PRECISION ? JSON_TYPE : arrayOf(item);
}

/** For any other nested value, whose parts have these types. */
export function jsonType(parts: readonly (FileType | string)[]): FileType | string {
  return parts.find((part) => typeof part === 'string') ?? JSON_TYPE;
}
