// The tables of pg_catalog that describe tables, views, columns and indexes.

import { columnWireType, type WireType } from '../postgres/values/types.js';
import {
  bool,
  fromZero,
  int,
  int2,
  ints,
  nameColumn,
  oidColumn,
  real,
  type SystemTables,
  sessionTable,
  table,
  text,
  texts,
  type Viewpoint,
  vector,
} from './definition.js';
import type { Attribute, CatalogRelation, Index, Model } from './model.js';
import { ACCESS_METHODS, type AccessMethod, OWNER, operatorClassOf, PG_CLASS, PG_TEMP, SCHEMAS } from './oids.js';
import { collationOf } from './type-tables.js';

const PAGE_BYTES = 8192;

export function wireTypeOfAttribute(attribute: Attribute): WireType {
  return columnWireType(attribute);
}

export function defaultExpression({ default: value, defaultIsExpression, type }: Attribute): string | null {
  if (value === null || value === undefined) return null;
  if (defaultIsExpression) return value;
  const isBare = !/CHAR|TEXT|JSON/.test(type) && /^(?:\d+(?:\.\d+)?|true|false)$/.test(value);
  return isBare ? value : `'${value.replaceAll("'", "''")}'`;
}

function comments(model: Model): { oid: number; number: number; comment?: string }[] {
  return [
    ...model.relations.map(({ oid, comment }) => ({ oid, number: 0, comment })),
    ...model.attributes.map(({ relation, number, comment }) => ({ oid: relation.oid, number, comment })),
  ].filter(({ comment }) => comment);
}

export function constraints(model: Model): (Index & Required<Pick<Index, 'constraint'>>)[] {
  return model.indexes.flatMap(({ constraint, ...index }) => (constraint ? [{ ...index, constraint }] : []));
}

function definitions(model: Model): { oid: number; definition?: string }[] {
  return [
    ...model.relations.filter(({ sql }) => sql).map(({ oid, sql }) => ({ oid, definition: sql })),
    ...model.indexes.map((index) => ({ oid: index.oid, definition: model.indexDefinition(index) })),
    ...constraints(model).map((index) => ({
      oid: index.constraint.oid,
      definition: `${index.constraint.isPrimary ? 'PRIMARY KEY' : 'UNIQUE'} (${model.columnList(index)})`,
    })),
  ];
}

function ownedRelations(
  { client, model }: Viewpoint,
  kind: CatalogRelation['kind'],
): (CatalogRelation & { owner: string })[] {
  return model()
    .relations.filter((relation) => relation.kind === kind)
    .map((relation) => ({ ...relation, owner: client.user }));
}

export const RELATION_TABLES: SystemTables = {
  pg_namespace: table((model: Model) => [...model.schemas], {
    oid: int(([, oid]) => oid),
    nspname: text(([name]) => name),
    nspowner: int(OWNER),
    nspacl: texts(),
  }),
  pg_am: table(() => Object.entries(ACCESS_METHODS), {
    oid: int(([, oid]) => oid),
    amname: text(([name]) => name),
    amtype: text(([name]) => (name === 'columnar' ? 't' : 'i')),
  }),
  pg_opclass: table(() => (Object.keys(ACCESS_METHODS) as AccessMethod[]).filter((method) => method !== 'columnar'), {
    oid: int(operatorClassOf),
    opcmethod: int((method) => ACCESS_METHODS[method]),
    opcname: text((method) => `${method}_ops`),
    opcnamespace: int(SCHEMAS.pg_catalog),
    opcdefault: bool(true),
  }),
  pg_class: table((model: Model) => model.relations, {
    oid: int(({ oid }) => oid),
    relname: text(({ name }) => name),
    relnamespace: int(({ schemaOid }) => schemaOid),
    reltype: int(0),
    reloftype: int(0),
    relowner: int(OWNER),
    relam: int(({ method }) => (method ? ACCESS_METHODS[method] : 0)),
    reltablespace: int(0),
    relpages: int(({ bytes = 0 }) => Math.ceil(bytes / PAGE_BYTES)),
    reltuples: real(({ rows = -1 }) => rows),
    reltoastrelid: int(0),
    relhasindex: bool(({ indexes = [] }) => indexes.length > 0),
    relisshared: bool(false),
    relpersistence: text(({ schema }) => (schema === PG_TEMP ? 't' : 'p')),
    relkind: text(({ kind }) => kind),
    relnatts: int(({ columns }) => columns.length),
    relchecks: int2(0),
    relhasrules: bool(false),
    relhastriggers: bool(false),
    relhassubclass: bool(false),
    relrowsecurity: bool(false),
    relforcerowsecurity: bool(false),
    relispopulated: bool(true),
    relreplident: text('d'),
    relispartition: bool(false),
    relacl: texts(),
    reloptions: texts(),
    relpartbound: text(),
  }),
  pg_attribute: table((model: Model) => model.attributes, {
    attrelid: int(({ relation }) => relation.oid),
    attname: nameColumn(({ name }) => name),
    atttypid: oidColumn((attribute) => wireTypeOfAttribute(attribute).oid),
    attstattarget: int(-1),
    attlen: int2((attribute) => wireTypeOfAttribute(attribute).length),
    attnum: int(({ number }) => number),
    attndims: int((attribute) => Number(wireTypeOfAttribute(attribute).isArray)),
    atttypmod: int((attribute) => wireTypeOfAttribute(attribute).modifier),
    attstorage: text('p'),
    attcompression: text(''),
    attnotnull: bool(({ nullable = true }) => !nullable),
    atthasdef: bool((attribute) => defaultExpression(attribute) !== null),
    attidentity: text(({ identity }) => (identity ? (identity.kind === 'always' ? 'a' : 'd') : '')),
    attgenerated: text(''),
    attisdropped: bool(false),
    attislocal: bool(true),
    attinhcount: int(0),
    attcollation: int((attribute) => collationOf(wireTypeOfAttribute(attribute))),
    attacl: texts(),
    attoptions: texts(),
  }),
  pg_attrdef: table((model: Model) => model.attributes.filter((attribute) => defaultExpression(attribute) !== null), {
    adrelid: int(({ relation }) => relation.oid),
    adnum: int(({ number }) => number),
    adbin: text(defaultExpression),
  }),
  pg_description: table(comments, {
    objoid: int(({ oid }) => oid),
    classoid: int(PG_CLASS),
    objsubid: int(({ number }) => number),
    description: text(({ comment }) => comment),
  }),
  pg_index: table((model: Model) => model.indexes, {
    indexrelid: int(({ oid }) => oid),
    indrelid: int((index) => index.table.oid),
    indnatts: int2(({ keys }) => keys.length),
    indnkeyatts: int2(({ keys }) => keys.length),
    indisunique: bool(({ constraint }) => constraint !== undefined),
    indnullsnotdistinct: bool(({ constraint }) => constraint?.isPrimary === false),
    indisprimary: bool(({ constraint }) => constraint?.isPrimary === true),
    indisexclusion: bool(false),
    indimmediate: bool(true),
    indisclustered: bool(false),
    indisvalid: bool(({ isValid }) => isValid),
    indisready: bool(true),
    indislive: bool(true),
    indisreplident: bool(false),
    indclass: ints(({ keys, method }) => fromZero(keys.map(() => operatorClassOf(method)))),
    indkey: vector(({ keys }) => keys),
    indoption: vector(({ keys }) => keys.map(() => 0)),
    indexprs: text(),
    indpred: text(),
  }),
  pg_constraint: table(constraints, {
    oid: int(({ constraint }) => constraint.oid),
    conname: text(({ name }) => name),
    connamespace: int(({ schemaOid }) => schemaOid),
    contype: text(({ constraint }) => (constraint.isPrimary ? 'p' : 'u')),
    condeferrable: bool(false),
    condeferred: bool(false),
    convalidated: bool(true),
    conrelid: int((index) => index.table.oid),
    contypid: int(0),
    conindid: int(({ oid }) => oid),
    conparentid: int(0),
    confrelid: int(0),
    confupdtype: text(' '),
    confdeltype: text(' '),
    conkey: ints(({ keys }) => `{${keys.join()}}`),
    confkey: ints(),
  }),
  pg_tables: sessionTable((viewpoint: Viewpoint) => ownedRelations(viewpoint, 'r'), {
    schemaname: text(({ schema }) => schema),
    tablename: text(({ name }) => name),
    tableowner: text(({ owner }) => owner),
    tablespace: text(),
    hasindexes: bool(({ indexes = [] }) => indexes.length > 0),
  }),
  pg_views: sessionTable((viewpoint: Viewpoint) => ownedRelations(viewpoint, 'v'), {
    schemaname: text(({ schema }) => schema),
    viewname: text(({ name }) => name),
    viewowner: text(({ owner }) => owner),
    definition: text(({ sql }) => sql),
  }),
  pg_indexes: table(
    (model: Model) => model.indexes.map((index) => ({ index, definition: model.indexDefinition(index) })),
    {
      schemaname: text(({ index }) => index.schema),
      tablename: text(({ index }) => index.table.name),
      indexname: text(({ index }) => index.name),
      tablespace: text(),
      indexdef: text(({ definition }) => definition),
    },
  ),

  // What PostgreSQL's functions compute, and Bitloom's look up.
  bitloom_definitions: table(definitions, {
    oid: int(({ oid }) => oid),
    definition: text(({ definition }) => definition),
  }),
};
