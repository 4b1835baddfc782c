// What Arrow and Parquet have in common about types.
import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { formatTimeOfDay } from '../../core/text/dates.js';
import {
  BIGINT,
  type DecimalType,
  decimal,
  type Field,
  INT,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  SMALLINT,
  type SqlType,
  TEXT,
  TINYINT,
  typeName,
} from '../../core/types.js';
import { type Vector, valuesOf } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';

/** A column of a file that states its types. */
export interface DeclaredColumn {
  readonly name: string;
  /** If no type can hold its values, the file's own name for theirs. A decimal may be wider than a table's can be. */
  readonly type: SqlType | string;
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
export function storableType(type: SqlType): SqlType {
  if (type.kind !== 'decimal' || type.precision <= MAX_DECIMAL_PRECISION) return type;
  const wholeDigits = Math.min(type.precision - type.scale, WHOLE_DIGITS_KEPT);
  return decimal(MAX_DECIMAL_PRECISION, Math.min(type.scale, MAX_DECIMAL_PRECISION - wholeDigits));
}

/** Neither format has CHAR(n), VARCHAR(n) or LARGEINT, so those names travel in metadata under this key. */
export const TYPE_KEY = 'bitloom:type';

export function typeNote(type: SqlType): string | undefined {
  if ('largeint' in type) return typeName(LARGEINT);
  return type.kind === 'text' && type.maxLength !== undefined ? typeName(type) : undefined;
}

export function textType(note: string | undefined): SqlType {
  const match = /^(VAR)?CHAR\(([1-9]\d{0,8})\)$/.exec(note ?? '');
  if (!match) return TEXT;
  return { kind: 'text', maxLength: Number(match[2]), ...(match[1] ? {} : { char: true }) };
}

/** There is no TIME type, so times of day become text. */
export function timesOfDay(micros: Vector): Vector {
  const times = valuesOf(micros, BIGINT).map((value) => (value === null ? null : formatTimeOfDay(Number(value))));
  return vectorOf(times, TEXT);
}

export const UUID_BYTES = 16;

export function uuids(bytes: Uint8Array, length: number, nulls: Uint8Array | null): Vector {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, length * UUID_BYTES);
  const spell = (row: number): string =>
    buffer
      .toString('hex', row * UUID_BYTES, (row + 1) * UUID_BYTES)
      .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return vectorOf(
    Array.from({ length }, (_, row) => (nulls?.[row] ? null : spell(row))),
    TEXT,
  );
}

/** Values of `width` bytes each, as text. Whether they are UTF-8 is checked later. */
export function fixedWidthText(bytes: Uint8Array, width: number, length: number, nulls: Uint8Array | null): Vector {
  return {
    kind: 'bytes',
    length,
    nulls,
    bytes,
    offsets: Int32Array.from({ length: length + 1 }, (_, row) => row * width),
  };
}
