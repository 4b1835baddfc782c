export type IntegerKind = 'tinyint' | 'smallint' | 'int' | 'bigint' | 'largeint';

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
}

/**
 * Marks a type as standing for one of those of PostgreSQL's catalog. It changes no value and is never
 * stored, but some drivers read the catalog only if they are told of these types.
 */
interface CatalogMark {
  readonly catalogType?: 'OID' | '"char"' | 'NAME' | 'INT2VECTOR';
}

export interface TextType extends CatalogMark {
  readonly kind: 'text';
  /** In characters; absent for TEXT. */
  readonly maxLength?: number;
  /** Declared as CHAR. That changes only how the type is shown: values are never padded. */
  readonly char?: boolean;
}

/** One dimension. See `encodeArray` for how it is held. */
export interface SqlArrayType extends CatalogMark {
  readonly kind: 'array';
  /** Never an array. */
  readonly element: SqlType;
}

type PlainKind = 'boolean' | IntegerKind | 'real' | 'double' | 'uuid' | 'json' | 'bytea' | TimeKind;
type TimeKind = 'date' | 'timestamp' | 'timestamptz' | 'time' | 'interval';

export type SqlType = ({ readonly kind: PlainKind } & CatalogMark) | DecimalType | TextType | SqlArrayType;

/** A named, typed column of a result or of an outside file. */
export interface Field {
  readonly name: string;
  readonly type: SqlType;
}

export const BOOLEAN: SqlType = { kind: 'boolean' };
export const TINYINT: SqlType = { kind: 'tinyint' };
export const SMALLINT: SqlType = { kind: 'smallint' };
export const INT: SqlType = { kind: 'int' };
export const BIGINT: SqlType = { kind: 'bigint' };
export const LARGEINT: SqlType = { kind: 'largeint' };
export const REAL: SqlType = { kind: 'real' };
export const DOUBLE: SqlType = { kind: 'double' };
export const DATE: SqlType = { kind: 'date' };
export const TIMESTAMP: SqlType = { kind: 'timestamp' };
export const TIMESTAMPTZ: SqlType = { kind: 'timestamptz' };
export const TIME: SqlType = { kind: 'time' };
export const INTERVAL: SqlType = { kind: 'interval' };
export const UUID: SqlType = { kind: 'uuid' };
export const JSON_TYPE: SqlType = { kind: 'json' };
export const BYTEA: SqlType = { kind: 'bytea' };
export const TEXT: SqlType = { kind: 'text' };

export const OID: SqlType = { kind: 'int', catalogType: 'OID' };
export const MARKED_TYPES: readonly SqlType[] = [
  OID,
  { kind: 'text', catalogType: '"char"' },
  { kind: 'text', catalogType: 'NAME' },
  { kind: 'array', element: SMALLINT, catalogType: 'INT2VECTOR' },
];

export const MAX_DECIMAL_PRECISION = 38;

export function decimal(precision: number, scale: number): DecimalType {
  return { kind: 'decimal', precision, scale };
}

export function arrayOf(element: SqlType): SqlArrayType {
  return { kind: 'array', element };
}

export function elementType(type: SqlType | undefined): SqlType | undefined {
  return type?.kind === 'array' ? type.element : undefined;
}

export const INTEGER_BITS: Readonly<Record<IntegerKind, number>> = {
  tinyint: 8,
  smallint: 16,
  int: 32,
  bigint: 64,
  largeint: 128,
};

export function isInteger(type: SqlType): type is { readonly kind: IntegerKind } {
  const { kind } = type;
  return kind === 'int' || kind === 'bigint' || kind === 'smallint' || kind === 'tinyint' || kind === 'largeint';
}

export function isFloat(type: SqlType): boolean {
  return type.kind === 'real' || type.kind === 'double';
}

export function isNumeric(type: SqlType): boolean {
  return isInteger(type) || isFloat(type) || type.kind === 'decimal';
}

/**
 * Whether values are held as strings, and so in vectors as UTF-8. Only for text is that string also how the value is
 * shown.
 */
export function isString({ kind }: SqlType): boolean {
  return kind === 'text' || kind === 'array' || kind === 'json' || kind === 'bytea';
}

/** Whether values are held as whole numbers. */
export function isExact(type: SqlType): boolean {
  return !isString(type) && !isFloat(type);
}

export function scaleOf(type: SqlType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

export function typeName(type: SqlType): string {
  if (type.kind === 'decimal') return `DECIMAL(${type.precision},${type.scale})`;
  if (type.kind === 'array') return `${typeName(type.element)}[]`;
  if (type.kind !== 'text' || type.maxLength === undefined) return type.kind.toUpperCase();
  return `${type.char ? 'CHAR' : 'VARCHAR'}(${type.maxLength})`;
}

/** Such as 'OID' or 'OID[]', if the type is marked. */
export function catalogTypeName(type: SqlType): string | undefined {
  if ('catalogType' in type) return type.catalogType;
  const element = type.kind === 'array' ? catalogTypeName(type.element) : undefined;
  return element && `${element}[]`;
}

export function unmarked(type: SqlType): SqlType {
  if (catalogTypeName(type) === undefined) return type;
  if (type.kind === 'array') return arrayOf(unmarked(type.element));
  return type.kind === 'text' ? TEXT : INT;
}

export function sameType(a: SqlType, b: SqlType): boolean {
  return a === b || (a.kind === b.kind && typeName(a) === typeName(b));
}

/** Whether the type, or its elements' type, is TIMESTAMPTZ, whose text depends on a time zone. */
export function holdsInstants(type: SqlType): boolean {
  return (elementType(type) ?? type).kind === 'timestamptz';
}
