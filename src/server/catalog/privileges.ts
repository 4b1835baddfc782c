// The one role owns everything, so it may do whatever can be done to an object.

import type { VirtualFunction } from '../../api/index.js';
import { define } from './function-definition.js';
import { SYSTEM_SCHEMAS } from './oids.js';

/** PostgreSQL's forms are (object, privilege) and (role, object, privilege). An object is a name or an oid. */
const OBJECT = 'CASE WHEN arg.c IS NULL THEN arg.a ELSE arg.b END';
const PRIVILEGES = 'lower(coalesce(arg.c, arg.b))';

/** NULL if `table` has no such object. `names` are the ways to write a row's name. */
function privilege(table: string, names: string, holds: string): VirtualFunction {
  const isNamed = `lower(replace(${OBJECT}, '"', '')) IN (oid::text, ${names})`;
  return define('a TEXT, b TEXT, c? TEXT', `(SELECT bool_or(${holds}) FROM pg_catalog.${table} WHERE ${isNamed})`);
}

const READ_ONLY_SCHEMAS = `('${SYSTEM_SCHEMAS.join(`', '`)}')`;

const TABLE_PRIVILEGE = privilege(
  'bitloom_relations',
  `CASE WHEN is_visible THEN lower(name) END, lower(schema_name || '.' || name)`,
  `schema_name NOT IN ${READ_ONLY_SCHEMAS} OR ${PRIVILEGES} LIKE '%select%'`,
);

export const PRIVILEGE_FUNCTIONS: Readonly<Record<string, VirtualFunction>> = {
  has_database_privilege: privilege('pg_database', 'lower(datname)', 'true'),
  has_schema_privilege: privilege(
    'pg_namespace',
    'lower(nspname)',
    `nspname NOT IN ${READ_ONLY_SCHEMAS} OR ${PRIVILEGES} LIKE '%usage%'`,
  ),
  has_table_privilege: TABLE_PRIVILEGE,
  has_any_column_privilege: TABLE_PRIVILEGE,
  pg_has_role: privilege('pg_roles', 'lower(rolname)', 'true'),
};
