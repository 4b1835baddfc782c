// PostgreSQL's catalog functions, written in SQL over the catalog's tables.

import manifest from '../../../package.json' with { type: 'json' };
import type { VirtualFunction } from '../../api/index.js';
import { byOid, define } from './function-definition.js';
import { PG_CLASS } from './oids.js';
import { PRIVILEGE_FUNCTIONS } from './privileges.js';
import { ROUTINE_FUNCTIONS } from './routine-tables.js';
import { SESSION_FUNCTIONS } from './session-functions.js';
import { UTF8 } from './session-tables.js';
import { STORAGE_FUNCTIONS } from './storage-tables.js';

/** The least value in `source`. With none it is an error, as in: `relation "x" does not exist`, unless `excused` holds. */
function required(value: string, source: string, what: string, sqlState: string, excused = 'false'): string {
  const missing = `CASE WHEN ${excused} THEN NULL ELSE raise_error('${what} "' || arg.name || '" does not exist', '${sqlState}') END`;
  return `(SELECT coalesce(min(${value})::text, ${missing}) FROM pg_catalog.${source})`;
}

/** Names match without regard to case, even when quoted. */
const SOUGHT = `lower(replace(arg.name, '"', ''))`;

/** Only a dot outside quotes parts a schema from a name. */
const IS_BARE = `arg.name ~ '^("[^"]*"|[^."])*$'`;

const RELATION_NAMED = `bitloom_relations r WHERE CASE WHEN ${IS_BARE} THEN is_visible AND lower(r.name) = ${SOUGHT} ELSE lower(schema_name || '.' || r.name) = ${SOUGHT} END`;

const TYPE_NAMED = `bitloom_type_names WHERE replace(${SOUGHT}, 'pg_catalog.', '') IN (typname, sql_name, alias)`;

function oidOf(source: string, what: string, sqlState: string): VirtualFunction {
  return define('name TEXT', `${required('oid', source, what, sqlState)}::oid`);
}

function nameOf(column: string, table: string): VirtualFunction {
  return define('oid INT', `coalesce(${byOid(column, table)}, CASE arg.oid WHEN 0 THEN '-' ELSE arg.oid::text END)`);
}

/** A relation's size, by its oid or by its name. */
function sizeOf(bytes: string): VirtualFunction {
  const oid = `CASE WHEN arg.relation ~ '^[0-9]+$' THEN arg.relation::oid ELSE regclassin(CASE WHEN arg.relation !~ '^[0-9]+$' THEN arg.relation END) END`;
  return define('relation TEXT', `(SELECT ${bytes} FROM pg_catalog.bitloom_relations WHERE oid = ${oid})`);
}

const SIZE_UNITS = ['kB', 'MB', 'GB', 'TB'];

/** Each unit is kept until the number reaches ten of the next. */
const PRETTY_SIZE = `CASE WHEN abs(arg.bytes) < 10240 THEN arg.bytes || ' bytes' ${SIZE_UNITS.map((unit, at) => {
  const size = `round(arg.bytes::decimal / ${1024 ** (at + 1)})::bigint`;
  return `${at < SIZE_UNITS.length - 1 ? `WHEN abs(${size}) < 10240 THEN` : 'ELSE'} ${size} || ' ${unit}'`;
}).join(' ')} END`;

const MODIFIER = `CASE WHEN coalesce(arg.modifier, -1) < 4 THEN ''
  WHEN typname IN ('numeric', '_numeric') THEN '(' || (arg.modifier - 4) / 65536 || ',' || (arg.modifier - 4) % 65536 || ')'
  ELSE '(' || (arg.modifier - 4) || ')' END`;

/** An array's brackets follow its elements' modifier. */
const TYPE_NAME = `replace(sql_name, '[]', '') || ${MODIFIER} || CASE WHEN sql_name LIKE '%[]' THEN '[]' ELSE '' END`;

function schemasFrom(place: number): string {
  return `(SELECT coalesce(array_agg(name ORDER BY place), '{}') FROM pg_catalog.bitloom_search_path WHERE place >= ${place})`;
}

const CURRENT_USER = define('', '(SELECT rolname FROM pg_catalog.pg_roles)');
const CURRENT_DATABASE = define('', '(SELECT datname FROM pg_catalog.pg_database)');
const DEFINITION = define('oid INT, pretty? BOOL', byOid('definition', 'bitloom_definitions'));

const FUNCTIONS: Readonly<Record<string, VirtualFunction>> = {
  version: define('', `'PostgreSQL ' || current_setting('server_version') || ' (Bitloom ${manifest.version})'`),
  current_user: CURRENT_USER,
  current_role: CURRENT_USER,
  session_user: CURRENT_USER,
  current_database: CURRENT_DATABASE,
  current_catalog: CURRENT_DATABASE,
  pg_is_in_recovery: define('', `current_setting('in_hot_standby') = 'on'`),
  current_schema: define('', '(SELECT name FROM pg_catalog.bitloom_search_path WHERE place = 1)'),
  current_schemas: define('implicit BOOL', `CASE WHEN arg.implicit THEN ${schemasFrom(0)} ELSE ${schemasFrom(1)} END`),
  current_setting: define(
    'name TEXT, missing_ok? BOOL',
    required('setting', 'pg_settings s WHERE s.name = lower(arg.name)', 'setting', '42704', 'arg.missing_ok'),
  ),
  ...SESSION_FUNCTIONS,

  regclassin: oidOf(RELATION_NAMED, 'relation', '42P01'),
  regclassout: nameOf('shown_name', 'bitloom_relations'),
  to_regclass: define('name TEXT', `(SELECT min(oid) FROM pg_catalog.${RELATION_NAMED})`),
  regnamespacein: oidOf(`pg_namespace WHERE nspname = ${SOUGHT}`, 'schema', '3F000'),
  regnamespaceout: nameOf('nspname', 'pg_namespace'),
  regrolein: oidOf(`pg_roles WHERE lower(rolname) = ${SOUGHT}`, 'role', '42704'),
  regroleout: nameOf('rolname', 'pg_roles'),
  regtypein: oidOf(TYPE_NAMED, 'type', '42704'),
  to_regtype: define('name TEXT', `(SELECT min(oid) FROM pg_catalog.${TYPE_NAMED})`),
  regtypeout: nameOf('sql_name', 'bitloom_type_names'),
  // Functions have no oids here, so a regproc is a name.
  regprocin: define('name TEXT', `replace(${SOUGHT}, 'pg_catalog.', '')`),
  regprocout: define('name TEXT', 'arg.name'),

  format_type: define('oid INT, modifier INT', byOid(TYPE_NAME, 'bitloom_type_names')),
  obj_description: define(
    'oid INT, catalog? TEXT',
    `CASE WHEN coalesce(arg.catalog, 'pg_class') = 'pg_class' THEN col_description(arg.oid, 0) END`,
  ),
  col_description: define(
    'oid INT, number INT',
    `(SELECT description FROM pg_catalog.pg_description WHERE classoid = ${PG_CLASS} AND objoid = arg.oid AND objsubid = arg.number)`,
  ),
  // A database, role or tablespace takes no comment.
  shobj_description: define('oid INT, catalog TEXT', 'NULL::text'),
  pg_statistics_obj_is_visible: define('oid INT', byOid('true', 'pg_statistic_ext')),
  pg_encoding_to_char: define('encoding INT', `CASE arg.encoding WHEN ${UTF8} THEN 'UTF8' ELSE '' END`),
  pg_get_userbyid: define('oid INT', byOid('rolname', 'pg_roles')),
  pg_table_is_visible: define('oid INT', byOid('is_visible', 'bitloom_relations')),
  pg_type_is_visible: define('oid INT', byOid('true', 'pg_type')),
  pg_relation_is_publishable: define('oid INT', 'false'),
  // The catalog holds expressions as their text.
  pg_get_expr: define('expression TEXT, oid INT, pretty? BOOL', 'arg.expression'),
  pg_get_serial_sequence: define(
    'name TEXT, attribute TEXT',
    `(SELECT min(sequence_name) FROM pg_catalog.bitloom_sequences, pg_catalog.${RELATION_NAMED}
      AND r.oid = table_oid AND lower(column_name) = lower(arg.attribute))`,
  ),
  pg_get_constraintdef: DEFINITION,
  pg_get_ruledef: DEFINITION,
  pg_get_statisticsobjdef_columns: DEFINITION,
  pg_get_viewdef: DEFINITION,
  pg_get_indexdef: define(
    'oid INT, number? INT, pretty? BOOL',
    `CASE WHEN coalesce(arg.number, 0) = 0 THEN ${DEFINITION.sql}
      ELSE (SELECT quote_ident(attname) FROM pg_catalog.pg_attribute WHERE attrelid = arg.oid AND attnum = arg.number) END`,
  ),
  quote_ident: define(
    'name TEXT',
    `CASE WHEN arg.name ~ '^[a-z_][a-z0-9_]*$' AND arg.name NOT IN (SELECT word FROM pg_get_keywords()) THEN arg.name
      ELSE '"' || replace(arg.name, '"', '""') || '"' END`,
  ),

  pg_relation_size: sizeOf('bytes'),
  pg_table_size: sizeOf('bytes'),
  pg_indexes_size: sizeOf('index_bytes'),
  pg_total_relation_size: sizeOf('bytes + index_bytes'),
  pg_size_pretty: define('bytes BIGINT', PRETTY_SIZE),

  ...PRIVILEGE_FUNCTIONS,
  ...ROUTINE_FUNCTIONS,
  ...STORAGE_FUNCTIONS,
};

export const CATALOG_FUNCTIONS: ReadonlyMap<string, VirtualFunction> = new Map(Object.entries(FUNCTIONS));
