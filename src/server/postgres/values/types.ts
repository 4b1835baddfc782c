// Bitloom's types as PostgreSQL's clients know them.

import type { Column } from '../../../api/index.js';

export interface PgType {
  readonly oid: number;
  readonly arrayOid: number;
  /** As in `pg_type.typname`. */
  readonly name: string;
  /** In bytes, or -1 if it varies. */
  readonly length: number;
}

function pgType<Name extends string>(
  name: Name,
  oid: number,
  arrayOid: number,
  length: number,
): PgType & { name: Name } {
  return { name, oid, arrayOid, length };
}

/** Results use some of these. The others are accepted as the types of parameters. */
export const PG_TYPES = [
  pgType('bool', 16, 1000, 1),
  pgType('bytea', 17, 1001, -1),
  pgType('char', 18, 1002, 1),
  pgType('name', 19, 1003, 64),
  pgType('int8', 20, 1016, 8),
  pgType('int2', 21, 1005, 2),
  pgType('int4', 23, 1007, 4),
  pgType('text', 25, 1009, -1),
  pgType('oid', 26, 1028, 4),
  pgType('json', 114, 199, -1),
  pgType('float4', 700, 1021, 4),
  pgType('float8', 701, 1022, 8),
  pgType('bpchar', 1042, 1014, -1),
  pgType('varchar', 1043, 1015, -1),
  pgType('date', 1082, 1182, 4),
  pgType('time', 1083, 1183, 8),
  pgType('timestamp', 1114, 1115, 8),
  pgType('timestamptz', 1184, 1185, 8),
  pgType('interval', 1186, 1187, 16),
  pgType('numeric', 1700, 1231, -1),
  pgType('uuid', 2950, 2951, 16),
  pgType('jsonb', 3802, 3807, -1),
] as const;

export type KnownType = (typeof PG_TYPES)[number];
export type PgTypeName = KnownType['name'];

export interface WireType {
  /** Of an array, its elements'. */
  readonly type: KnownType;
  readonly isArray: boolean;
  readonly oid: number;
  /** In bytes, or -1 if it varies. */
  readonly length: number;
  /** As in `pg_attribute.atttypmod`: a length, or a precision and scale, or -1. */
  readonly modifier: number;
}

const BY_SQL_NAME: Readonly<Record<string, PgTypeName>> = {
  BOOLEAN: 'bool',
  TINYINT: 'int2',
  SMALLINT: 'int2',
  INT: 'int4',
  BIGINT: 'int8',
  LARGEINT: 'numeric',
  REAL: 'float4',
  DOUBLE: 'float8',
  DECIMAL: 'numeric',
  // Clients pad what they take for a bpchar, and CHAR is never padded here.
  CHAR: 'varchar',
  VARCHAR: 'varchar',
  TEXT: 'text',
  DATE: 'date',
  TIMESTAMP: 'timestamp',
  TIMESTAMPTZ: 'timestamptz',
  TIME: 'time',
  INTERVAL: 'interval',
  UUID: 'uuid',
  // Its text keeps the order of keys, which a jsonb's does not.
  JSON: 'json',
  BYTEA: 'bytea',
  OID: 'oid',
  NAME: 'name',
  '"char"': 'char',
};

const BY_NAME = Object.fromEntries(PG_TYPES.map((type) => [type.name, type]));
const BY_OID = new Map(PG_TYPES.map((type) => [type.oid, type]));
const BY_ARRAY_OID = new Map(PG_TYPES.map((type) => [type.arrayOid, type]));

const NO_MODIFIER = -1;
/** PostgreSQL counts a value's four-byte header into every modifier. */
const HEADER_BYTES = 4;
const LARGEINT_DIGITS = 39;

/** `sqlType` is spelled as in a result's columns: 'INT', 'DECIMAL(15,2)', 'TEXT[]'. */
export function wireType(sqlType: string): WireType {
  const isArray = sqlType.endsWith('[]');
  const { type, modifier } = scalarType(isArray ? sqlType.slice(0, -'[]'.length) : sqlType);
  return { type, isArray, modifier, oid: isArray ? type.arrayOid : type.oid, length: isArray ? -1 : type.length };
}

/** An array of int2 whose text is `1 2`. Only the catalog has such columns. */
export const INT2VECTOR = 22;

export function columnWireType({ type, catalogType }: Column): WireType {
  return catalogType === 'INT2VECTOR' ? { ...wireType(type), oid: INT2VECTOR } : wireType(catalogType ?? type);
}

function scalarType(sqlType: string): Pick<WireType, 'type' | 'modifier'> {
  if (!sqlType.endsWith(')')) {
    const modifier = sqlType === 'LARGEINT' ? (LARGEINT_DIGITS << 16) + HEADER_BYTES : NO_MODIFIER;
    return { type: BY_NAME[BY_SQL_NAME[sqlType]], modifier };
  }
  const [name, size, scale] = sqlType.split(/[(,)]/);
  const type = BY_NAME[BY_SQL_NAME[name]];
  const modifier = name === 'DECIMAL' ? (Number(size) << 16) | Number(scale) : Number(size);
  return { type, modifier: (modifier + HEADER_BYTES) | 0 };
}

/** The length, or the precision and scale, that `wireType` put in a modifier. */
export function modifierParts({ type, modifier }: WireType): { size?: number; scale?: number } {
  if (modifier === NO_MODIFIER) return {};
  const packed = (modifier - HEADER_BYTES) | 0;
  return type.name === 'numeric' ? { size: packed >> 16, scale: packed & 0xffff } : { size: packed };
}

/** For a parameter of a type such as 'INT' or 'TEXT[]'. One with no type is text, as in PostgreSQL. */
export function parameterOid(sqlType: string | null): number {
  return wireType(sqlType ?? 'TEXT').oid;
}

export function typeWithOid(oid: number): KnownType | undefined {
  return BY_OID.get(oid);
}

export function elementTypeOf(arrayOid: number): KnownType | undefined {
  return BY_ARRAY_OID.get(arrayOid);
}
