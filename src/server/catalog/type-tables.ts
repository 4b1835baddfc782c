import { INT2VECTOR, PG_TYPES, type PgTypeName, type WireType } from '../postgres/values/types.js';
import { bool, int, int2, letter, type SystemTables, table, text, texts } from './definition.js';
import { DEFAULT_COLLATION, OWNER, SCHEMAS } from './oids.js';

export interface TypeFacts {
  /** As `format_type` and `information_schema` spell it. */
  readonly sqlName: string;
  readonly category: 'A' | 'B' | 'D' | 'N' | 'S' | 'T' | 'U' | 'Z';
  /** The bits of a binary number. */
  readonly precision?: number;
}

export const TYPE_FACTS: Readonly<Record<PgTypeName, TypeFacts>> = {
  bool: { sqlName: 'boolean', category: 'B' },
  int2: { sqlName: 'smallint', category: 'N', precision: 16 },
  int4: { sqlName: 'integer', category: 'N', precision: 32 },
  int8: { sqlName: 'bigint', category: 'N', precision: 64 },
  oid: { sqlName: 'oid', category: 'N' },
  float4: { sqlName: 'real', category: 'N', precision: 24 },
  float8: { sqlName: 'double precision', category: 'N', precision: 53 },
  numeric: { sqlName: 'numeric', category: 'N' },
  char: { sqlName: '"char"', category: 'Z' },
  name: { sqlName: 'name', category: 'S' },
  text: { sqlName: 'text', category: 'S' },
  bpchar: { sqlName: 'character', category: 'S' },
  varchar: { sqlName: 'character varying', category: 'S' },
  date: { sqlName: 'date', category: 'D' },
  timestamp: { sqlName: 'timestamp without time zone', category: 'D' },
  timestamptz: { sqlName: 'timestamp with time zone', category: 'D' },
  time: { sqlName: 'time without time zone', category: 'D' },
  interval: { sqlName: 'interval', category: 'T' },
  uuid: { sqlName: 'uuid', category: 'U' },
  json: { sqlName: 'json', category: 'U' },
  jsonb: { sqlName: 'jsonb', category: 'U' },
  bytea: { sqlName: 'bytea', category: 'U' },
};

export function collationOf({ type }: Pick<WireType, 'type'>): number {
  return TYPE_FACTS[type.name].category === 'S' ? DEFAULT_COLLATION : 0;
}

const ALIASES: Readonly<Record<string, string>> = { int4: 'int', numeric: 'decimal', float8: 'float', bpchar: 'char' };

const TYPES = PG_TYPES.flatMap((type) => {
  const { name, oid, arrayOid, length } = type;
  const { sqlName, category } = TYPE_FACTS[name];
  const collation = collationOf({ type });
  const list = { category: 'A', collation, length: -1, element: oid, array: 0 };
  return [
    { name, oid, sqlName, category, collation, length, element: 0, array: arrayOid },
    { ...list, name: `_${name}`, oid: arrayOid, sqlName: `${sqlName}[]` },
    ...(name === 'int2' ? [{ ...list, name: 'int2vector', oid: INT2VECTOR, sqlName: 'int2vector' }] : []),
  ];
});

export const TYPE_TABLES: SystemTables = {
  pg_type: table(() => TYPES, {
    oid: int(({ oid }) => oid),
    typname: text(({ name }) => name),
    typnamespace: int(SCHEMAS.pg_catalog),
    typowner: int(OWNER),
    typlen: int2(({ length }) => length),
    typbyval: bool(({ length }) => length > 0 && length <= 8),
    typtype: letter('b'),
    typcategory: text(({ category }) => category),
    typisdefined: bool(true),
    typdelim: letter(','),
    typrelid: int(0),
    typelem: int(({ element }) => element),
    typarray: int(({ array }) => array),
    typinput: text(({ element, name }) => (element ? 'array_in' : `${name}in`)),
    typnotnull: bool(false),
    typbasetype: int(0),
    typtypmod: int(-1),
    typndims: int(0),
    typcollation: int(({ collation }) => collation),
    typdefault: text(),
    typacl: texts(),
  }),
  bitloom_type_names: table(() => TYPES, {
    oid: int(({ oid }) => oid),
    typname: text(({ name }) => name),
    sql_name: text(({ sqlName }) => sqlName),
    alias: text(({ name }) => ALIASES[name]),
  }),
  pg_collation: table(
    () => [
      { oid: DEFAULT_COLLATION, name: 'default' },
      { oid: 950, name: 'C' },
    ],
    {
      oid: int(({ oid }) => oid),
      collname: text(({ name }) => name),
      collnamespace: int(SCHEMAS.pg_catalog),
    },
  ),
};
