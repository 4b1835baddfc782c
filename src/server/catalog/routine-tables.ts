// The built-in functions, for psql's \df and JDBC's getFunctions.

import type { FunctionInfo, VirtualFunction } from '../../api/index.js';
import {
  bool,
  int,
  int2,
  ints,
  type SystemTables,
  sessionTable,
  table,
  text,
  texts,
  type Viewpoint,
} from './definition.js';
import { byOid, define } from './function-definition.js';
import { OWNER, SCHEMAS } from './oids.js';

const INTERNAL_LANGUAGE = 12;
/** Past PostgreSQL's own functions, whose oids mean others, and below the oids of users' objects. */
const FIRST_FUNCTION_OID = 14_000;

const KINDS: Readonly<Record<FunctionInfo['kind'], string>> = { scalar: 'f', set: 'f', aggregate: 'a', window: 'w' };

function functions({ info }: Viewpoint): (FunctionInfo & { oid: number })[] {
  return info.functions().map((each, at) => ({ ...each, oid: FIRST_FUNCTION_OID + at }));
}

export const ROUTINE_TABLES: SystemTables = {
  // A function works out its types from those of its arguments, so it has one row and no signature.
  pg_proc: sessionTable(functions, {
    oid: int(({ oid }) => oid),
    proname: text(({ name }) => name),
    pronamespace: int(SCHEMAS.pg_catalog),
    proowner: int(OWNER),
    prolang: int(INTERNAL_LANGUAGE),
    prokind: text(({ kind }) => KINDS[kind]),
    prosecdef: bool(false),
    proretset: bool(({ kind }) => kind === 'set'),
    provolatile: text(),
    proparallel: text(),
    pronargs: int2(),
    prorettype: int(),
    proargtypes: ints(),
    proallargtypes: ints(),
    proargmodes: texts(),
    proargnames: texts(),
    prosrc: text(),
    proacl: texts(),
  }),
  pg_language: table(() => [INTERNAL_LANGUAGE], {
    oid: int((oid) => oid),
    lanname: text('internal'),
    lanowner: int(OWNER),
    lanispl: bool(false),
    lanpltrusted: bool(false),
  }),
};

const NOT_RECORDED = define('oid INT', 'NULL::text');

export const ROUTINE_FUNCTIONS: Readonly<Record<string, VirtualFunction>> = {
  pg_function_is_visible: define('oid INT', byOid('true', 'pg_proc')),
  pg_get_function_result: define('oid INT', byOid(`CASE WHEN proretset THEN 'SETOF record' END`, 'pg_proc')),
  pg_get_function_arguments: NOT_RECORDED,
  pg_get_function_identity_arguments: NOT_RECORDED,
  pg_get_function_sqlbody: NOT_RECORDED,
};
