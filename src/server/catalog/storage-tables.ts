// Where the data is kept: one tablespace, which is the database's folder.

import type { VirtualFunction } from '../../api/index.js';
import { int, type SystemTables, table, text, texts } from './definition.js';
import { define } from './function-definition.js';
import type { Model } from './model.js';
import { OWNER, TABLESPACE } from './oids.js';

export const STORAGE_TABLES: SystemTables = {
  pg_tablespace: table(() => [TABLESPACE], {
    oid: int((oid) => oid),
    spcname: text('pg_default'),
    spcowner: int(OWNER),
    spcacl: texts(),
    spcoptions: texts(),
  }),
  // Bitloom does not count the uses of a table or an index, so only the columns that name it are here.
  pg_statio_all_tables: table((model: Model) => model.relations.filter(({ kind }) => kind === 'r'), {
    relid: int(({ oid }) => oid),
    schemaname: text(({ schema }) => schema),
    relname: text(({ name }) => name),
  }),
  pg_stat_user_indexes: table((model: Model) => model.indexes, {
    relid: int((index) => index.table.oid),
    indexrelid: int(({ oid }) => oid),
    schemaname: text(({ schema }) => schema),
    relname: text((index) => index.table.name),
    indexrelname: text(({ name }) => name),
  }),
};

/** Indexes are relations too. */
const TOTAL_SIZE = '(SELECT sum(bytes)::bigint FROM pg_catalog.bitloom_relations)';

export const STORAGE_FUNCTIONS: Readonly<Record<string, VirtualFunction>> = {
  pg_database_size: define(
    'database TEXT',
    `(SELECT ${TOTAL_SIZE} FROM pg_catalog.pg_database WHERE arg.database IN (datname, oid::text))`,
  ),
  pg_tablespace_size: define(
    'space TEXT',
    `(SELECT ${TOTAL_SIZE} FROM pg_catalog.pg_tablespace WHERE arg.space IN (spcname, oid::text))`,
  ),
  // As in PostgreSQL, the default tablespace gives no path.
  pg_tablespace_location: define('oid INT', `CASE arg.oid WHEN ${TABLESPACE} THEN '' END`),
};
