import { didYouMean } from '../../../core/suggest.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  BYTEA,
  DATE,
  DOUBLE,
  decimal,
  INT,
  INTERVAL,
  isInteger,
  JSON_TYPE,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  OID,
  REAL,
  SMALLINT,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  TINYINT,
  UUID,
} from '../../../core/values/types.js';
import type { TypeName } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';

/** A DECIMAL with no precision, as in Doris 2.1. */
const DEFAULT_DECIMAL = decimal(MAX_DECIMAL_PRECISION, 9);
const CHAR: SqlType = { kind: 'text', maxLength: 1, char: true };

const SPELLINGS: readonly [SqlType, ...string[]][] = [
  [BOOLEAN, 'boolean', 'bool'],
  [TINYINT, 'tinyint'],
  [SMALLINT, 'smallint', 'int2'],
  [INT, 'int', 'integer', 'int4', 'oid'],
  [BIGINT, 'bigint', 'int8'],
  [LARGEINT, 'largeint'],
  [REAL, 'real', 'float4'],
  [DOUBLE, 'double', 'double precision', 'float', 'float8'],
  [DEFAULT_DECIMAL, 'decimal', 'numeric', 'dec', 'decimalv3'],
  [CHAR, 'char', 'character'],
  [TEXT, 'text', 'string', 'varchar', 'character varying', 'bpchar', 'name'],
  [DATE, 'date', 'datev2'],
  [TIMESTAMP, 'timestamp', 'datetime', 'datetimev2'],
  [TIMESTAMPTZ, 'timestamptz', 'timestamp with time zone'],
  [TIME, 'time'],
  [INTERVAL, 'interval'],
  [UUID, 'uuid'],
  [JSON_TYPE, 'json', 'jsonb'],
  [BYTEA, 'bytea', 'blob'],
];

const TYPES = new Map(SPELLINGS.flatMap(([type, ...names]) => names.map((name) => [name, type] as const)));

const MISSING_TYPES =
  /^(?:(?:big|small)?serial|timetz|.* with time zone|bit|money|inet|xml|map|struct|variant|bitmap|hll|quantile_state|agg_state|ipv[46]|cidr|macaddr|tsvector|tsquery|point|\w+range|enum)$/;

const MAX_REAL_BITS = 24;
const MAX_TEXT_LENGTH = 2 ** 31 - 1;
const TIMESTAMP_DIGITS = 6;

export function resolveType(typeName: TypeName): SqlType {
  const { name, modifiers } = typeName;
  const type = TYPES.get(name);
  if (!type) {
    if (/^[bnx]$/.test(name)) throw unsupported(typeName, `literals such as ${name.toUpperCase()}'...'`);
    if (MISSING_TYPES.test(name)) throw unsupported(typeName, `the type ${name.toUpperCase()}`);
    const message = `type ${quoteForMessage(name)} does not exist${didYouMean(name, [...TYPES.keys()])}`;
    throw errorAt(typeName, 'not_found', message, '42704');
  }
  const modified = modifiers.length === 0 ? type : withModifiers(type, typeName);
  return typeName.array ? arrayOf(modified) : modified;
}

/** Unlike a column's type, that of a cast remembers being written as `oid`. */
export function resolveCastType(typeName: TypeName): SqlType {
  if (typeName.name !== 'oid') return resolveType(typeName);
  return typeName.array ? arrayOf(OID) : OID;
}

function withModifiers(type: SqlType, typeName: TypeName): SqlType {
  const { name, modifiers } = typeName;
  const [size, scale = 0] = modifiers;
  const check = (holds: boolean, rule: string): void => {
    if (!holds) throw errorAt(typeName, 'invalid', `${name.toUpperCase()}(${modifiers.join()}) is not a type: ${rule}`);
  };
  check(modifiers.length <= (type.kind === 'decimal' ? 2 : 1), 'it has too many modifiers');
  switch (type.kind) {
    case 'decimal':
      check(size >= 1 && size <= MAX_DECIMAL_PRECISION, `the precision must be from 1 to ${MAX_DECIMAL_PRECISION}`);
      check(scale <= size, 'the scale must not exceed the precision');
      return decimal(size, scale);
    case 'text':
      check(size >= 1 && size <= MAX_TEXT_LENGTH, `the length must be from 1 to ${MAX_TEXT_LENGTH}`);
      return { ...type, maxLength: size };
    case 'timestamp':
    case 'timestamptz':
    case 'time':
    case 'interval':
      check(size <= TIMESTAMP_DIGITS, `the precision must be at most ${TIMESTAMP_DIGITS}`);
      return type;
    case 'real':
    case 'double':
      check(name === 'float', 'it takes no modifier');
      return size <= MAX_REAL_BITS ? REAL : DOUBLE;
    default:
      // An integer's modifier, as in INT(11), is only a display width.
      check(isInteger(type), 'it takes no modifier');
      return type;
  }
}
