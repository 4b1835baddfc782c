import { BitloomError } from '../../core/errors.js';
import { nameIn, type RelationName, sameRelation, schemaOf } from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { timeZone } from '../../core/values/time-zones.js';
import { typeName } from '../../core/values/types.js';
import { usualIndexKind } from '../../index/kinds.js';
import { backfillOf, type ColumnDefinition, differsByRow, type TableSchema } from '../catalog.js';
import type { IndexSpec, TableChange } from '../definitions.js';
import type { DatabaseState } from '../state/database-state.js';
import { addJob, cancelJob, type JobWork, type OpenJob, openJobs, removeIndexes } from '../state/job-records.js';
import { countLiveRows, type TableState } from '../state/table-state.js';
import { changeConstraint } from './constraints.js';
import { canConvertColumn, converter } from './conversion.js';
import { checkNameIsFree } from './objects.js';
import {
  checkSchema,
  findIndex,
  indexKindOn,
  invalidDefinition,
  replaceColumn,
  requireColumn,
  withIndex,
} from './rules.js';
import { requireSchema, withTableNamed } from './schemas.js';
import { keepsValues, widens } from './widening.js';

type Change<Kind> = Extract<TableChange, { kind: Kind }>;

/** What is done at once, and what is left to a job. */
interface Outcome {
  readonly state: DatabaseState;
  readonly description: string;
  readonly work?: JobWork;
}

function withSchema(state: DatabaseState, table: TableState, changes: Partial<TableSchema>): DatabaseState {
  return state.withRevised({ ...table, schema: checkSchema({ ...table.schema, ...changes }) });
}

type NewType = Omit<Extract<JobWork, { kind: 'convert' }>, 'kind'>;

/** The column's default is converted, and its index becomes the kind that the new type has. */
export function withColumnType(schema: TableSchema, { columnId, type, zone = 'UTC' }: NewType): TableSchema {
  const [column] = schema.columns.filter(({ id }) => id === columnId);
  const convert = converter(column.type, type, timeZone(zone));
  const defaultValue = column.defaultValue === null ? null : convert(column.defaultValue);
  const { backfill = null } = column;
  const changed = { ...column, type, defaultValue, ...(backfill !== null && { backfill: convert(backfill) }) };
  const indexes = schema.indexes.map((index) => {
    if (index.columnId !== columnId) return index;
    return { ...index, kind: indexKindOn(changed, index.kind === usualIndexKind(column.type) ? 'bitmap' : index.kind) };
  });
  return checkSchema({ ...replaceColumn(schema, changed), indexes });
}

function addIndexes(
  state: DatabaseState,
  table: TableState,
  specs: readonly IndexSpec[],
): Omit<Outcome, 'description'> {
  const indexIds = specs.map((_, place) => table.nextId + place);
  const schema = specs.reduce((next, spec, place) => withIndex(next, spec, indexIds[place]), table.schema);
  return {
    state: state.withRevised({ ...table, schema, nextId: table.nextId + specs.length }),
    work: specs.length > 0 ? { kind: 'index', indexIds } : undefined,
  };
}

function addIndex(state: DatabaseState, table: TableState, { index }: Change<'addIndex'>): Outcome {
  const added = addIndexes(state, table, [index]);
  const [{ name }] = added.state.requireTable(table.schema).schema.indexes.slice(-1);
  const column = requireColumn(table.schema, index.column);
  return { ...added, description: `ADD INDEX ${name} (${column.name}) USING ${index.kind.toUpperCase()}` };
}

function dropIndex(state: DatabaseState, { id, schema }: TableState, { name }: Change<'dropIndex'>): Outcome {
  const index = findIndex(schema, name);
  if (index) return { state: removeIndexes(state, id, [index.id]), description: `DROP INDEX ${index.name}` };
  const hint = didYouMean(
    name,
    schema.indexes.map((other) => other.name),
  );
  throw new BitloomError('not_found', `table "${schema.name}" has no index "${name}"${hint}`, { sqlState: '42704' });
}

function setComment(state: DatabaseState, table: TableState, { column: name, comment }: Change<'setComment'>): Outcome {
  if (name === undefined) return { state: withSchema(state, table, { comment }), description: 'COMMENT ON TABLE' };
  const column = requireColumn(table.schema, name);
  return {
    state: withSchema(state, table, replaceColumn(table.schema, { ...column, comment })),
    description: `COMMENT ON COLUMN ${column.name}`,
  };
}

function setBloomFilters(state: DatabaseState, { id, schema }: TableState, change: Change<'setBloomFilters'>): Outcome {
  const wanted = [...new Set(change.columns.map((name) => requireColumn(schema, name)))];
  const present = schema.indexes.filter((index) => index.kind === 'bloom');
  const unwanted = present.filter((index) => !wanted.some((column) => column.id === index.columnId));
  const missing = wanted.filter((column) => !present.some((index) => index.columnId === column.id));
  const trimmed = removeIndexes(
    state,
    id,
    unwanted.map((index) => index.id),
  );
  const specs = missing.map(({ name }): IndexSpec => ({ kind: 'bloom', column: name, comment: '' }));
  return {
    ...addIndexes(trimmed, trimmed.requireTable(schema), specs),
    description: `SET bloom_filter_columns = (${wanted.map((column) => column.name).join(', ')})`,
  };
}

function addColumn(state: DatabaseState, table: TableState, { column, position }: Change<'addColumn'>): Outcome {
  const { schema, nextId } = table;
  if (differsByRow(column) && countLiveRows(table) > 0) {
    const feature = `adding ${column.identity ? 'an identity column' : 'a column with a volatile DEFAULT'} to a table that has rows`;
    const remedy = `add a plain column, fill it by UPDATE, then use ALTER COLUMN ... ${column.identity ? 'ADD GENERATED' : 'SET DEFAULT'}`;
    throw new BitloomError('unsupported', `Bitloom does not support ${feature}; ${remedy}`, { column: column.name });
  }
  if (!column.nullable && backfillOf(column) === null && countLiveRows(table) > 0) {
    const message = `column "${column.name}" is NOT NULL, so it needs a default for the rows that "${schema.name}" has`;
    throw new BitloomError('constraint', message, { column: column.name, sqlState: '23502' });
  }
  let place = position === 'first' ? 0 : schema.columns.length;
  if (typeof position === 'object') place = schema.columns.indexOf(requireColumn(schema, position.after)) + 1;
  const columns = schema.columns.toSpliced(place, 0, { ...column, id: nextId });
  return {
    state: withSchema(state, { ...table, nextId: nextId + 1 }, { columns }),
    description: `ADD COLUMN ${column.name} ${typeName(column.type)}`,
  };
}

function conversionOf(state: DatabaseState, table: TableState, column: ColumnDefinition): OpenJob | undefined {
  return openJobs(state, table.id).find(({ work }) => work.kind === 'convert' && work.columnId === column.id);
}

function dropColumn(state: DatabaseState, table: TableState, { name }: Change<'dropColumn'>): Outcome {
  const { schema } = table;
  const column = requireColumn(schema, name);
  if (schema.keyColumnIds.includes(column.id))
    throw invalidDefinition(`column "${column.name}" is part of the key, so it cannot be dropped`);
  const narrowed = withSchema(state, table, { columns: schema.columns.filter((other) => other !== column) });
  const indexIds = schema.indexes.filter((index) => index.columnId === column.id).map((index) => index.id);
  const conversion = conversionOf(state, table, column);
  const next = conversion ? cancelJob(narrowed, conversion, 'the column was dropped') : narrowed;
  return { state: removeIndexes(next, table.id, indexIds), description: `DROP COLUMN ${column.name}` };
}

function renameColumn(state: DatabaseState, table: TableState, { name, newName }: Change<'renameColumn'>): Outcome {
  const column = requireColumn(table.schema, name);
  return {
    state: withSchema(state, table, replaceColumn(table.schema, { ...column, name: newName })),
    description: `RENAME COLUMN ${column.name} TO ${newName}`,
  };
}

function widenColumn(
  state: DatabaseState,
  table: TableState,
  { name, type, zone = 'UTC' }: Change<'widenColumn'>,
): Outcome {
  const column = requireColumn(table.schema, name);
  const refusal = (reason: string): BitloomError => {
    const change = `cannot change column "${column.name}" from ${typeName(column.type)} to ${typeName(type)}`;
    return new BitloomError('unsupported', `${change}: ${reason}`);
  };
  if (!widens(column.type, type) && !canConvertColumn(column.type, type))
    throw refusal('a type can only be widened to one that holds all its values');
  const isKey = table.schema.keyColumnIds.includes(column.id);
  if (isKey && column.type.kind !== 'text' && type.kind === 'timestamptz' && !timeZone(zone).isFixed)
    throw refusal(`it is part of the key, and changes of the clocks in ${zone} could reorder it. SET TIME ZONE 'UTC'`);
  const conversion = conversionOf(state, table, column);
  if (conversion) {
    throw new BitloomError('conflict', `job ${conversion.id} is still changing the type of column "${column.name}"`);
  }
  const description = `MODIFY COLUMN ${column.name} ${typeName(type)}`;
  const work = { kind: 'convert', columnId: column.id, type, zone } as const;
  // What the new type rules out is refused now, and not after a job has copied the table.
  const schema = withColumnType(table.schema, work);
  if (!keepsValues(column.type, type)) return { state, description, work };
  return { state: state.withRevised({ ...table, schema }), description };
}

function withFreeName(state: DatabaseState, table: TableState, name: RelationName): DatabaseState {
  if (!sameRelation(name, table.schema)) checkNameIsFree(state, name);
  return withTableNamed(state, table, name);
}

function rename(state: DatabaseState, table: TableState, { newName }: Change<'rename'>): Outcome {
  const name = nameIn(schemaOf(table.schema), newName);
  return { state: withFreeName(state, table, name), description: `RENAME TO ${newName}` };
}

function setSchema(state: DatabaseState, table: TableState, { schemaName }: Change<'setSchema'>): Outcome {
  const name = nameIn(requireSchema(state, schemaName), table.schema.name);
  return { state: withFreeName(state, table, name), description: `SET SCHEMA ${schemaOf(name)}` };
}

function apply(state: DatabaseState, table: TableState, change: TableChange): Outcome {
  switch (change.kind) {
    case 'addIndex':
      return addIndex(state, table, change);
    case 'dropIndex':
      return dropIndex(state, table, change);
    case 'setComment':
      return setComment(state, table, change);
    case 'setBloomFilters':
      return setBloomFilters(state, table, change);
    case 'addColumn':
      return addColumn(state, table, change);
    case 'dropColumn':
      return dropColumn(state, table, change);
    case 'renameColumn':
      return renameColumn(state, table, change);
    case 'widenColumn':
      return widenColumn(state, table, change);
    case 'rename':
      return rename(state, table, change);
    case 'setSchema':
      return setSchema(state, table, change);
    default: {
      const { table: changed, description } = changeConstraint(table, change);
      return { state: withSchema(state, changed, {}), description };
    }
  }
}

/** A tail holds its columns by place, in their present types and under the present key, so these changes need it empty. */
export function needsEmptyTail({ kind }: TableChange): boolean {
  return kind === 'addColumn' || kind === 'dropColumn' || kind === 'widenColumn' || kind === 'dropPrimaryKey';
}

/** Applies a change and records it as the state's last job. */
export function alterTable(before: DatabaseState, table: TableState, change: TableChange): DatabaseState {
  const { state, description, work } = apply(before, table, change);
  return addJob(state, state.tableById(table.id) ?? table, description, work ?? null);
}
