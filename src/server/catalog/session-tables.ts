// The tables of pg_catalog that describe the connection, and those that are always empty.

import {
  bool,
  emptyTable,
  int,
  type SystemTables,
  sessionTable,
  table,
  text,
  texts,
  timestamp,
  timestamptz,
  type Viewpoint,
} from './definition.js';
import type { Model } from './model.js';
import { DATABASE, OWNER, TABLESPACE } from './oids.js';

export const UTF8 = 6;

function settings({ info }: Viewpoint): [string, string][] {
  return [...info.settings(), ['max_index_keys', '32'], ['snapshot', info.identity]];
}

export const SESSION_TABLES: SystemTables = {
  pg_database: sessionTable(({ client }: Viewpoint) => [client], {
    oid: int(DATABASE),
    datname: text(({ database }) => database),
    datdba: int(OWNER),
    encoding: int(UTF8),
    datlocprovider: text('c'),
    datistemplate: bool(false),
    datallowconn: bool(true),
    datconnlimit: int(-1),
    dattablespace: int(TABLESPACE),
    datcollate: text('C'),
    datctype: text('C'),
    daticulocale: text(),
    datacl: texts(),
  }),
  pg_roles: sessionTable(({ client }: Viewpoint) => [client], {
    oid: int(OWNER),
    rolname: text(({ user }) => user),
    rolsuper: bool(false),
    rolinherit: bool(true),
    rolcreaterole: bool(false),
    rolcreatedb: bool(false),
    rolcanlogin: bool(true),
    rolreplication: bool(false),
    rolconnlimit: int(-1),
    rolvaliduntil: timestamp(),
    rolbypassrls: bool(false),
  }),
  pg_user: sessionTable(({ client }: Viewpoint) => [client], {
    usename: text(({ user }) => user),
    usesysid: int(OWNER),
    usecreatedb: bool(false),
    usesuper: bool(false),
  }),
  pg_cursors: sessionTable(({ client }: Viewpoint) => client.cursors?.() ?? [], {
    name: text(({ name }) => name),
    statement: text(({ sql }) => sql),
    is_holdable: bool(({ hold }) => hold),
    is_binary: bool(false),
    is_scrollable: bool(false),
    creation_time: timestamptz(({ created }) => new Date(created).toISOString()),
  }),
  pg_settings: sessionTable(settings, {
    name: text(([name]) => name),
    setting: text(([, value]) => value),
  }),
  'pg_get_keywords()': table((model: Model) => [...model.reservedWords], {
    word: text((word) => word),
    catcode: text('R'),
  }),
};

export const EMPTY_TABLES: SystemTables = {
  pg_auth_members: emptyTable('roleid INT, member INT, grantor INT, admin_option BOOLEAN'),
  pg_db_role_setting: emptyTable('setdatabase INT, setrole INT, setconfig TEXT[]'),
  pg_default_acl: emptyTable('oid INT, defaclrole INT, defaclnamespace INT, defaclobjtype TEXT, defaclacl TEXT[]'),
  pg_enum: emptyTable('oid INT, enumtypid INT, enumsortorder REAL, enumlabel TEXT'),
  pg_extension: emptyTable('oid INT, extname TEXT, extnamespace INT, extversion TEXT'),
  pg_foreign_data_wrapper: emptyTable('oid INT, fdwname TEXT, fdwowner INT'),
  pg_foreign_server: emptyTable('oid INT, srvname TEXT, srvowner INT, srvfdw INT'),
  pg_foreign_table: emptyTable('ftrelid INT, ftserver INT, ftoptions TEXT[]'),
  pg_inherits: emptyTable('inhrelid INT, inhparent INT, inhseqno INT, inhdetachpending BOOLEAN'),
  pg_matviews: emptyTable('schemaname TEXT, matviewname TEXT, matviewowner TEXT, definition TEXT'),
  pg_policies: emptyTable(
    'schemaname TEXT, tablename TEXT, policyname TEXT, permissive TEXT, roles TEXT[], cmd TEXT, qual TEXT, with_check TEXT',
  ),
  pg_policy: emptyTable(
    'oid INT, polname TEXT, polrelid INT, polcmd TEXT, polpermissive BOOLEAN, polroles INT[], polqual TEXT, polwithcheck TEXT',
  ),
  pg_publication: emptyTable(
    'oid INT, pubname TEXT, pubowner INT, puballtables BOOLEAN, pubinsert BOOLEAN, pubupdate BOOLEAN, pubdelete BOOLEAN, pubtruncate BOOLEAN, pubviaroot BOOLEAN',
  ),
  pg_publication_namespace: emptyTable('oid INT, pnpubid INT, pnnspid INT'),
  pg_publication_rel: emptyTable('oid INT, prpubid INT, prrelid INT, prqual TEXT, prattrs INT[]'),
  pg_range: emptyTable('rngtypid INT, rngsubtype INT, rngmultitypid INT'),
  pg_rewrite: emptyTable('oid INT, rulename TEXT, ev_class INT, ev_enabled TEXT'),
  pg_statistic_ext: emptyTable(
    'oid INT, stxrelid INT, stxname TEXT, stxnamespace INT, stxstattarget INT, stxkind TEXT[]',
  ),
};
