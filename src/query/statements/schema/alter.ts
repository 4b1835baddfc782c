import { isDeepStrictEqual } from 'node:util';
import { BitloomError } from '../../../core/errors.js';
import { sameName, schemaOf } from '../../../core/names.js';
import { didYouMean } from '../../../core/suggest.js';
import { sameType } from '../../../core/values/types.js';
import { isTemporaryTable, type Snapshot, type Table, type TableSchema } from '../../../table/catalog.js';
import type { TableChange } from '../../../table/definitions.js';
import type { Transaction } from '../../../table/transaction.js';
import { findColumn, type Naming, resolveType } from '../../bind/bind.js';
import type {
  AlterAction,
  AlterTable,
  ColumnDeclaration,
  CreateIndex,
  DropIndex,
  Name,
  QualifiedName,
} from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';
import { constraintChange } from './constraints.js';
import { followNaming, followRelations, requireViewsAccept, settleDependentViews } from './dependent-views.js';
import { bloomColumns, columnSpec, indexSpec } from './specs.js';

export function runAlterTable(
  alter: AlterTable,
  { catalog, timeZone }: StatementScope,
  transaction: Transaction,
): Promise<Outcome> | Outcome {
  if (alter.ifExists && !catalog.has(alter.table)) return done();
  const table = catalog.table(alter.table);
  const move = alter.actions.find(({ kind }) => kind === 'setSchema');
  if (move && isTemporaryTable(table)) throw unsupported(move, 'moving a temporary table to a schema');
  return applyActions(table, alter.actions, transaction, timeZone);
}

export function createIndex(
  create: CreateIndex,
  { catalog, timeZone }: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  return applyActions(catalog.table(create.table), [{ ...create, kind: 'addIndex' }], transaction, timeZone);
}

export function dropIndex(
  drop: DropIndex,
  { catalog, timeZone }: StatementScope,
  transaction: Transaction,
): Promise<Outcome> | Outcome {
  const table = drop.table
    ? catalog.table(drop.table)
    : ownerOfIndex(drop, tablesToSearch(drop.index, catalog.searchPath, transaction.snapshot));
  return table ? applyActions(table, [drop], transaction, timeZone) : done();
}

async function applyActions(
  { id }: Table,
  actions: readonly AlterAction[],
  transaction: Transaction,
  timeZone: string,
): Promise<Outcome> {
  const typeChanges: number[] = [];
  for (const action of actions) {
    // Each action sees the one before it, which may even have renamed the table.
    const before = transaction.snapshot;
    const { schema } = before.tables().find((table) => table.id === id) as Table;
    const change = changeFor(action, schema, timeZone);
    if (!change) continue;
    const job = await transaction.alterTable(
      schema,
      change.kind === 'widenColumn' ? { ...change, zone: timeZone } : change,
    );
    const naming = namingIn(change, id);
    if (naming) followNaming(naming, before, transaction);
    else if (change.kind === 'rename' || change.kind === 'setSchema') followTable(id, before, transaction);
    else if (change.kind === 'dropColumn') settleDependentViews(before, transaction, false);
    else if (change.kind === 'widenColumn') {
      requireViewsAccept(change.type, id, change.name, before);
      typeChanges.push(job);
    }
  }
  return { ...done(), typeChanges };
}

function followTable(id: number, before: Snapshot, transaction: Transaction): void {
  const [from, to] = [before, transaction.snapshot].map((snapshot) => {
    const { schema } = snapshot.tables().find((table) => table.id === id) as Table;
    return { schema: schemaOf(schema), name: schema.name };
  });
  followRelations(
    (old) => (old.schema === from.schema && old.name === from.name ? to : undefined),
    before,
    transaction,
  );
}

function namingIn(change: TableChange, tableId: number): Naming | undefined {
  switch (change.kind) {
    case 'renameColumn':
      return { tableId, newName: change.newName, oldName: change.name };
    case 'addColumn':
      return { tableId, newName: change.column.name };
    default:
      return undefined;
  }
}

/** Undefined if there is nothing to do. */
function changeFor(action: AlterAction, schema: TableSchema, timeZone: string): TableChange | undefined {
  switch (action.kind) {
    case 'addIndex': {
      const { name, column, include } = action.index;
      for (const named of [column, ...include]) findColumn(schema, named);
      if (action.ifNotExists && name !== undefined && hasName(schema.indexes, name)) return undefined;
      return { kind: 'addIndex', index: indexSpec(action.index) };
    }
    case 'dropIndex':
      if (hasName(schema.indexes, action.index.name)) return { kind: 'dropIndex', name: action.index.name };
      if (action.ifExists) return undefined;
      throw noSuchIndex(action.index, [schema]);
    case 'addColumn': {
      if (action.ifNotExists && hasName(schema.columns, action.column.name)) return undefined;
      const { column, place } = action;
      const position = typeof place === 'object' ? { after: findColumn(schema, place).name } : place;
      return { kind: 'addColumn', column: columnSpec(column, timeZone), position };
    }
    case 'dropColumn':
      if (action.ifExists && !hasName(schema.columns, action.column.name)) return undefined;
      return { kind: 'dropColumn', name: findColumn(schema, action.column).name };
    case 'renameColumn':
      return { kind: 'renameColumn', name: findColumn(schema, action.column).name, newName: action.to.name };
    case 'setColumnType':
      return { kind: 'widenColumn', name: findColumn(schema, action.column).name, type: resolveType(action.type) };
    case 'modifyColumn':
      return modification(action.column, schema, timeZone);
    case 'renameTable':
      return { kind: 'rename', newName: action.to.name };
    case 'setSchema':
      return { kind: 'setSchema', schemaName: action.to.name };
    case 'setProperties': {
      const columns = bloomColumns(action.properties);
      return columns && { kind: 'setBloomFilters', columns };
    }
    default:
      return constraintChange(action, schema, timeZone);
  }
}

/** MODIFY COLUMN restates the column. Only its type may differ; what is left unsaid stays. */
function modification(stated: ColumnDeclaration, schema: TableSchema, timeZone: string): TableChange | undefined {
  const current = findColumn(schema, stated);
  const restated = columnSpec(stated, timeZone);
  const differences = {
    'NOT NULL': stated.notNull && current.nullable,
    default:
      stated.default &&
      (restated.defaultValue !== current.defaultValue || restated.defaultExpression !== current.defaultExpression),
    identity: stated.identity && !isDeepStrictEqual(restated.identity, current.identity),
    comment: stated.comment !== undefined && stated.comment !== current.comment,
    aggregation: stated.aggregation && stated.aggregation !== current.aggregation,
  };
  const [difference] = Object.entries(differences).find(([, differs]) => differs) ?? [];
  if (difference) {
    const message = `MODIFY COLUMN can widen the type of "${current.name}", but cannot change its ${difference}`;
    throw new BitloomError('unsupported', message, { position: stated.position });
  }
  const type = resolveType(stated.type);
  return sameType(type, current.type) ? undefined : { kind: 'widenColumn', name: current.name, type };
}

/** The tables of the index's schema, or else of the first schema on the path that has such an index. */
function tablesToSearch(index: QualifiedName, searchPath: readonly string[], snapshot: Snapshot): readonly Table[] {
  const tables = snapshot.tables();
  if (tables.some(isTemporaryTable)) return tables;
  const bySchema = (index.schema === undefined ? searchPath : [index.schema]).map((name) =>
    tables.filter(({ schema }) => sameName(schemaOf(schema), name)),
  );
  return bySchema.find((group) => group.some(({ schema }) => hasName(schema.indexes, index.name))) ?? bySchema.flat();
}

function ownerOfIndex({ index, ifExists }: DropIndex, tables: readonly Table[]): Table | undefined {
  const owners = tables.filter(({ schema }) => hasName(schema.indexes, index.name));
  if (owners.length > 1) {
    const message = `several tables have an index "${index.name}"; add ON and the table's name`;
    throw new BitloomError('invalid', message, { position: index.position });
  }
  if (owners.length === 1 || ifExists) return owners[0];
  throw noSuchIndex(
    index,
    tables.map(({ schema }) => schema),
  );
}

function hasName(items: readonly { readonly name: string }[], name: string): boolean {
  return items.some((item) => sameName(item.name, name));
}

function noSuchIndex({ name, position }: Name, schemas: readonly TableSchema[]): BitloomError {
  const known = schemas.flatMap(({ indexes }) => indexes.map((index) => index.name));
  const message = `index "${name}" does not exist${didYouMean(name, known)}`;
  return new BitloomError('not_found', message, { position, sqlState: '42704' });
}
