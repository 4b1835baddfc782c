import { BitloomError } from '../../core/errors.js';
import { relationName, sameName } from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { BIGINT, elementType, INT, isNumeric, SMALLINT, type SqlType, typeName } from '../../core/values/types.js';
import { type Exact, fitsType } from '../../core/values/values.js';
import { usualIndexKind } from '../../index/kinds.js';
import type { ColumnDefinition, IndexDefinition, IndexKind, TableSchema } from '../catalog.js';
import type { IndexSpec, TableSpec } from '../definitions.js';
import { type IdentityColumn, isIdentity, sequenceBounds } from '../state/sequences.js';

const MAX_COLUMNS = 10_000;

export function invalidDefinition(message: string, sqlState = '42P16'): BitloomError {
  return new BitloomError('invalid', message, { sqlState });
}

export function requireColumn(schema: Pick<TableSchema, 'name' | 'columns'>, name: string): ColumnDefinition {
  const column = schema.columns.find((other) => sameName(other.name, name));
  if (column) return column;
  const hint = didYouMean(
    name,
    schema.columns.map((other) => other.name),
  );
  throw new BitloomError('not_found', `table "${schema.name}" has no column "${name}"${hint}`, { sqlState: '42703' });
}

/** For the types whose equal values can be held in several ways, such as the intervals '1 day' and '24 hours'. */
function holds(type: SqlType, kind: 'json' | 'interval'): boolean {
  return (elementType(type) ?? type).kind === kind;
}

function checkKey({ name, type }: ColumnDefinition): void {
  if (type.kind === 'array' || holds(type, 'json') || holds(type, 'interval'))
    throw invalidDefinition(`column "${name}" cannot be part of a key: it is ${typeName(type)}`);
}

function checkAggregation(schema: TableSchema, { id, name, type, aggregation }: ColumnDefinition): void {
  const isValue = schema.model === 'aggregate' && !schema.keyColumnIds.includes(id);
  if (isValue && !aggregation) {
    throw invalidDefinition(
      `column "${name}" is outside the AGGREGATE KEY, so it needs SUM, MIN, MAX, REPLACE or REPLACE_IF_NOT_NULL`,
    );
  }
  if (aggregation && !isValue) {
    throw invalidDefinition(
      `column "${name}" cannot have ${aggregation.toUpperCase()}: only columns outside an AGGREGATE KEY can`,
    );
  }
  // Rows are merged by the order of their values as held, which is not the order of these.
  const isUnordered = holds(type, 'json') || (type.kind === 'array' && holds(type, 'interval'));
  if (aggregation === 'sum' ? !isNumeric(type) : (aggregation === 'min' || aggregation === 'max') && isUnordered)
    throw invalidDefinition(`column "${name}" cannot have ${aggregation?.toUpperCase()}: it is ${typeName(type)}`);
}

const IDENTITY_TYPES: readonly SqlType['kind'][] = [SMALLINT.kind, INT.kind, BIGINT.kind];

export function checkInSequence({ name, type, identity }: IdentityColumn, clause: string, value: Exact): void {
  const { min, max } = sequenceBounds(identity.sequence, type);
  if (value < min || value > max)
    throw invalidDefinition(`the ${clause} value of column "${name}" must be from ${min} to ${max}`, '22023');
}

function checkIdentity(column: IdentityColumn): void {
  const { name, type, nullable, aggregation, identity } = column;
  const refusal = (rule: string): BitloomError => invalidDefinition(`identity column "${name}" ${rule}`, '22023');
  if (!IDENTITY_TYPES.includes(type.kind)) throw refusal(`must be SMALLINT, INT or BIGINT, not ${typeName(type)}`);
  if (nullable && identity.kind !== 'serial') throw refusal('must be NOT NULL');
  if (aggregation) throw refusal(`cannot have ${aggregation.toUpperCase()}`);
  if (identity.sequence.increment === 0) throw refusal('cannot have an INCREMENT of zero');
  const { min, max } = sequenceBounds(identity.sequence, type);
  if (!fitsType(min, type) || !fitsType(max, type)) throw refusal(`has a limit that is not a ${typeName(type)}`);
  if (min >= max) throw refusal('must have a MINVALUE below its MAXVALUE');
  checkInSequence(column, 'START', identity.sequence.start);
}

/** The rules that every version of a table's columns and key must meet. */
export function checkSchema(schema: TableSchema): TableSchema {
  const { name, columns, model, keyColumnIds } = schema;
  if (columns.length === 0) throw invalidDefinition(`table "${name}" must have at least one column`);
  if (columns.length > MAX_COLUMNS) {
    throw new BitloomError('limit', `a table can have at most ${MAX_COLUMNS} columns`, { sqlState: '54011' });
  }
  if (model !== 'duplicate' && keyColumnIds.length === 0) throw invalidDefinition(`table "${name}" needs a key`);
  if (new Set(keyColumnIds).size < keyColumnIds.length)
    throw invalidDefinition(`the key of table "${name}" names a column twice`);
  const names = new Set<string>();
  for (const column of columns) {
    const folded = column.name.toLowerCase();
    if (names.has(folded)) throw invalidDefinition(`table "${name}" already has a column "${column.name}"`, '42701');
    names.add(folded);
    checkAggregation(schema, column);
    if (isIdentity(column)) checkIdentity(column);
    if (keyColumnIds.includes(column.id)) checkKey(column);
  }
  return schema;
}

export function findIndex(schema: TableSchema, name: string): IndexDefinition | undefined {
  return schema.indexes.find((index) => sameName(index.name, name));
}

function unusedIndexName(schema: TableSchema, stem: string): string {
  let name = stem;
  for (let suffix = 1; findIndex(schema, name); suffix++) name = `${stem}${suffix}`;
  return name;
}

/** The kind of index to build when `kind` is asked for on this column. */
export function indexKindOn({ name, type }: ColumnDefinition, kind: IndexKind): IndexKind {
  if (kind === 'words' && type.kind !== 'text')
    throw invalidDefinition(`a parser finds the words of text, and column "${name}" is ${typeName(type)}`, '42804');
  if (kind === 'bloom' && (holds(type, 'json') || holds(type, 'interval')))
    throw invalidDefinition(`column "${name}" cannot have a Bloom filter: it is ${typeName(type)}`, '42804');
  return kind === 'bitmap' ? usualIndexKind(type) : kind;
}

export function withIndex(schema: TableSchema, spec: IndexSpec, id: number): TableSchema {
  const { comment } = spec;
  const column = requireColumn(schema, spec.column);
  const kind = indexKindOn(column, spec.kind);
  const name =
    spec.name ??
    unusedIndexName(schema, `${schema.name}_${column.name}_${kind === 'bloom' || kind === 'words' ? kind : 'idx'}`);
  if (findIndex(schema, name))
    throw invalidDefinition(`table "${schema.name}" already has an index "${name}"`, '42P07');
  const twin = schema.indexes.find((index) => index.kind === kind && index.columnId === column.id);
  if (twin) throw invalidDefinition(`column "${column.name}" already has the ${kind} index "${twin.name}"`, '42P07');
  return { ...schema, indexes: [...schema.indexes, { id, name, kind, columnId: column.id, comment }] };
}

export function replaceColumn(schema: TableSchema, column: ColumnDefinition): TableSchema {
  return { ...schema, columns: schema.columns.map((other) => (other.id === column.id ? column : other)) };
}

/** The columns of a primary key become NOT NULL. */
export function withKey(schema: TableSchema, keyColumns: readonly string[]): TableSchema {
  const keyColumnIds = keyColumns.map((key) => requireColumn(schema, key).id);
  const columns = schema.columns.map((column) =>
    schema.model === 'primary' && keyColumnIds.includes(column.id) ? { ...column, nullable: false } : column,
  );
  return { ...schema, columns, keyColumnIds };
}

/** Ids are given by position, so segments written for one spec fit a table made from another of the same shape. */
export function defineSchema(spec: TableSpec): TableSchema {
  const { comment, model } = spec;
  const columns = spec.columns.map((column, id) => ({ ...column, id }));
  const unkeyed = { ...relationName(spec), comment, columns, model, keyColumnIds: [], indexes: [] };
  const bare = checkSchema(withKey(spec.keyName ? { ...unkeyed, keyName: spec.keyName } : unkeyed, spec.keyColumns));
  return spec.indexes.reduce((schema, index, place) => withIndex(schema, index, columns.length + place), bare);
}
