// The counters of identity columns, as the sequences that PostgreSQL would have made for them.

import { wireType } from '../postgres/values/types.js';
import { bool, int, int8, type SystemTables, table, text } from './definition.js';
import type { Model } from './model.js';

export const SEQUENCE_TABLES: SystemTables = {
  pg_sequence: table((model: Model) => model.sequences, {
    seqrelid: int(({ oid }) => oid),
    seqtypid: int(({ column }) => wireType(column.type).oid),
    seqstart: int8(({ identity }) => identity.start),
    seqincrement: int8(({ identity }) => identity.increment),
    seqmax: int8(({ identity }) => identity.max),
    seqmin: int8(({ identity }) => identity.min),
    seqcache: int8(1),
    seqcycle: bool(false),
  }),
  pg_sequences: table((model: Model) => model.sequences, {
    schemaname: text(({ schema }) => schema),
    sequencename: text(({ name }) => name),
    start_value: int8(({ identity }) => identity.start),
    min_value: int8(({ identity }) => identity.min),
    max_value: int8(({ identity }) => identity.max),
    increment_by: int8(({ identity }) => identity.increment),
    cycle: bool(false),
    cache_size: int8(1),
  }),
  // What pg_get_serial_sequence looks up.
  bitloom_sequences: table((model: Model) => model.sequences, {
    table_oid: int(({ table: { oid } }) => oid),
    column_name: text(({ column }) => column.name),
    sequence_name: text(({ qualifiedName }) => qualifiedName),
  }),
};
