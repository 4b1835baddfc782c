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
  type Viewpoint,
} from './definition.js';
import type { Model } from './model.js';
import { DATABASE, OWNER } from './oids.js';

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
  pg_enum: emptyTable('oid INT, enumtypid INT, enumsortorder REAL, enumlabel TEXT'),
  pg_extension: emptyTable('oid INT, extname TEXT, extnamespace INT, extversion TEXT'),
  pg_inherits: emptyTable('inhrelid INT, inhparent INT, inhseqno INT, inhdetachpending BOOLEAN'),
  pg_policy: emptyTable(
    'oid INT, polname TEXT, polrelid INT, polcmd TEXT, polpermissive BOOLEAN, polroles INT[], polqual TEXT, polwithcheck TEXT',
  ),
  pg_publication: emptyTable('oid INT, pubname TEXT, pubowner INT, puballtables BOOLEAN'),
  pg_publication_namespace: emptyTable('oid INT, pnpubid INT, pnnspid INT'),
  pg_publication_rel: emptyTable('oid INT, prpubid INT, prrelid INT, prqual TEXT, prattrs INT[]'),
  pg_rewrite: emptyTable('oid INT, rulename TEXT, ev_class INT, ev_enabled TEXT'),
  pg_statistic_ext: emptyTable(
    'oid INT, stxrelid INT, stxname TEXT, stxnamespace INT, stxstattarget INT, stxkind TEXT[]',
  ),
};
