import { BitloomError } from '../../../core/errors.js';
import { type RelationName, sameName, sameRelation } from '../../../core/names.js';
import type { Field } from '../../../core/values/types.js';
import { isTemporaryTable } from '../../../table/catalog.js';
import type { ColumnSpec, TableSpec } from '../../../table/definitions.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindQuery, findRelation, withSchemasStated, withStarsExpanded } from '../../bind/bind.js';
import type { BindContext, Catalog } from '../../bind/context.js';
import { storedType } from '../../bind/scalar/arrays.js';
import type { Query } from '../../logical/plan.js';
import type { CreateTable, CreateTableAs, CreateView, Drop, Name, QualifiedName } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { inTemporarySchema, wrongKind } from '../catalog.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';
import { requireViewsSurvive, settleDependentViews } from './dependent-views.js';
import { columnSpec, tableSpec } from './specs.js';

export function runCreateTable(
  create: CreateTable,
  { catalog, timeZone }: StatementScope,
  transaction: Transaction,
): Outcome {
  const columns = create.columns.map((column) => columnSpec(column, timeZone));
  const spec = { ...tableSpec(create, columns), ...catalog.newName(create.table) };
  if (!(create.ifNotExists && isTaken(spec, transaction))) addTable(spec, create.orReplace, transaction);
  return done();
}

export async function createTableAs(
  create: CreateTableAs,
  scope: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  const name = scope.catalog.newName(create.table);
  if (create.ifNotExists && isTaken(name, transaction)) return done();
  const query = bindQuery(create.query, scope);
  const columns = namedFields(query, create.columnNames).map(
    (field): ColumnSpec => ({ ...field, nullable: true, defaultValue: null, comment: '' }),
  );
  const spec = { ...tableSpec(create, columns), ...name };
  // The query is bound already, so it reads the table that this replaces.
  addTable(spec, create.orReplace, transaction);
  if (!create.withData) return done();
  const execution = scope.start(query);
  return done(await transaction.append(spec, execution.stream()), execution.stats);
}

function isTaken(name: RelationName, { snapshot }: Transaction): boolean {
  return (snapshot.table(name) ?? snapshot.view(name)) !== undefined;
}

function addTable(spec: TableSpec, orReplace: boolean, transaction: Transaction): void {
  const before = transaction.snapshot;
  const replaced = orReplace ? before.table(spec) : undefined;
  if (replaced) transaction.dropTable(spec);
  transaction.createTable(spec);
  if (replaced) requireViewsSurvive(replaced, before, transaction.snapshot);
}

export function runCreateView(create: CreateView, scope: StatementScope, transaction: Transaction): Outcome {
  const name = scope.catalog.newName(create.view);
  if (create.ifNotExists && isTaken(name, transaction)) return done();
  const context = { ...without(create.view, name, scope.catalog), files: scope.files };
  const query = bindQuery(create.query, context);
  const columnNames = namedFields(query, create.columnNames).map((field) => field.name);
  const before = transaction.snapshot;
  const replaced = create.orReplace ? before.view(name) : undefined;
  // Other views find its columns by name, so under other names it is another view.
  if (replaced && JSON.stringify(replaced.columnNames) !== JSON.stringify(columnNames)) {
    transaction.dropView(name);
    settleDependentViews(before, transaction, false);
  }
  const text = withSchemasStated(create.queryText, context, inTemporarySchema(create.view));
  const view = { ...name, columnNames, sql: withStarsExpanded(text, context) };
  transaction.createView(inTemporarySchema(create.view) ? { ...view, temporary: true } : view, create.orReplace);
  return done();
}

export function runDrop(
  { kind, names, ifExists, cascade }: Drop,
  scope: StatementScope,
  transaction: Transaction,
): Outcome {
  const { catalog } = scope;
  for (const name of names) {
    if (!catalog.has(name) && ifExists) continue;
    const relation = findRelation(catalog, name);
    if (kind === 'dropTable' && relation.kind === 'table') transaction.dropTable(relation.table.schema);
    else if (kind === 'dropView' && relation.kind === 'view' && !relation.isSupplied)
      transaction.dropView(relation.view);
    else throw wrongKind(name, kind === 'dropTable' ? 'a stored table' : 'a view');
  }
  settleDependentViews(catalog.snapshot, transaction, cascade);
  return done();
}

/** A context in which a view cannot reach itself, as one that replaces another could, nor a stored view anything temporary. */
function without(view: QualifiedName, newName: RelationName, catalog: Catalog): BindContext {
  const names = (): readonly string[] => catalog.names();
  const stored = catalog.forViews ?? catalog;
  const selfReference = (): BitloomError =>
    new BitloomError('invalid', `view "${view.name}" cannot be defined in terms of itself`, { sqlState: '42P17' });
  if (inTemporarySchema(view)) {
    const resolve: Catalog['resolve'] = (name) => {
      if (sameName(name.name, view.name) && (name.schema === undefined || inTemporarySchema(name)))
        throw selfReference();
      return catalog.resolve(name);
    };
    return { catalog: { resolve, names, forViews: stored }, parameters: [] };
  }
  const resolveIn =
    (source: Catalog): Catalog['resolve'] =>
    (name) => {
      const relation = source.resolve(name);
      if (
        relation?.kind === 'table'
          ? isTemporaryTable(relation.table)
          : relation?.kind === 'view' && relation.view.temporary
      )
        throw unsupported(name, 'a stored view of a temporary table or view; use CREATE TEMPORARY VIEW');
      if (relation?.kind === 'view' && sameRelation(relation.view, newName)) throw selfReference();
      return relation;
    };
  return {
    catalog: { resolve: resolveIn(catalog), names, forViews: { resolve: resolveIn(stored), names } },
    parameters: [],
  };
}

/** A query's columns, the first of them renamed. */
function namedFields({ columns }: Query, names: readonly Name[] = []): Field[] {
  if (names.length > columns.length) {
    const message = `${names.length} column names were given for a query of ${columns.length} columns`;
    throw new BitloomError('invalid', message, { position: names[columns.length].position });
  }
  return columns.map(({ name, type }, at) => ({ name: names[at]?.name ?? name, type: storedType(type) }));
}
