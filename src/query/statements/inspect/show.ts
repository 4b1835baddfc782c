import { dottedName, type RelationName } from '../../../core/names.js';
import { BIGINT, type Field, type SqlType, TEXT, TIMESTAMP, typeName } from '../../../core/values/types.js';
import { compareScalars, type Value } from '../../../core/values/values.js';
import type { Snapshot } from '../../../table/catalog.js';
import { bindQuery, findRelation } from '../../bind/bind.js';
import type { Catalog } from '../../bind/context.js';
import type { Expression, QualifiedName, QueryExpression, ShowJobs } from '../../parse/ast.js';
import { wrongKind } from '../catalog.js';
import { listing, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';
import { SETTING_NAMES, type Settings } from '../session/settings.js';
import { ALL_COLUMNS, literal, selectFrom } from '../syntax.js';
import { columnById, defaultText, printCreateTable, printCreateView } from './print-ddl.js';
import { distinctCount, indexBytes, indexState } from './table-facts.js';

function fields(types: Readonly<Record<string, SqlType>>): Field[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

export function showTables({ catalog }: StatementScope): Outcome {
  const { snapshot, temporarySnapshot: temporary } = catalog;
  const listed = (source: Snapshot, tableType: string): [RelationName, string][] => [
    ...source.tables().map(({ schema }): [RelationName, string] => [schema, tableType]),
    ...source.views().map((view): [RelationName, string] => [view, 'VIEW']),
  ];
  const unhidden = listed(snapshot, 'BASE TABLE').filter(
    ([name]) => !(temporary?.table(name) ?? temporary?.view(name)),
  );
  const rows = [...unhidden, ...(temporary ? listed(temporary, 'LOCAL TEMPORARY') : [])]
    .map(([name, type]) => [dottedName(name), type])
    .sort(([a], [b]) => compareScalars(a, b));
  return listing(fields({ Table: TEXT, Table_type: TEXT }), rows);
}

export function showCreateTable(name: QualifiedName, { catalog }: StatementScope): Outcome {
  const relation = findRelation(catalog, name);
  if (relation.kind !== 'table' && relation.kind !== 'view') throw wrongKind(name, 'a stored table');
  const row =
    relation.kind === 'table'
      ? [dottedName(relation.table.schema), printCreateTable(relation.table.schema)]
      : [dottedName(relation.view), printCreateView(relation.view)];
  return listing(fields({ Table: TEXT, 'Create Table': TEXT }), [row]);
}

const DESCRIPTION = fields({
  Field: TEXT,
  Type: TEXT,
  Null: TEXT,
  Key: TEXT,
  Default: TEXT,
  Extra: TEXT,
  Comment: TEXT,
});

export function describeQuery(query: QueryExpression, scope: StatementScope): Outcome {
  const { columns } = bindQuery(query, scope);
  return listing(
    DESCRIPTION,
    columns.map((column) => [column.name, typeName(column.type), 'Yes', 'false', null, '', '']),
  );
}

export function describeTable(name: QualifiedName, scope: StatementScope): Outcome {
  const relation = findRelation(scope.catalog, name);
  if (relation.kind !== 'table') return describeQuery(selectFrom(name, [ALL_COLUMNS]), scope);
  const { columns, keyColumnIds } = relation.table.schema;
  const rows = columns.map((column) => [
    column.name,
    typeName(column.type),
    column.nullable ? 'Yes' : 'No',
    String(keyColumnIds.includes(column.id)),
    defaultText(column),
    column.aggregation?.toUpperCase() ?? (column.identity ? 'AUTO_INCREMENT' : ''),
    column.comment,
  ]);
  return listing(DESCRIPTION, rows);
}

export async function showIndex(name: QualifiedName, scope: StatementScope): Promise<Outcome> {
  const table = scope.catalog.table(name);
  const rows: Value[][] = [];
  for (const index of table.schema.indexes) {
    const column = columnById(table.schema, index.columnId);
    rows.push([
      dottedName(table.schema),
      index.name,
      column.name,
      await distinctCount(table, column, scope),
      index.kind.toUpperCase(),
      index.comment,
      indexState(table, index),
      indexBytes(table, index),
    ]);
  }
  const heading = fields({
    Table: TEXT,
    Key_name: TEXT,
    Column_name: TEXT,
    Cardinality: BIGINT,
    Index_type: TEXT,
    Comment: TEXT,
    State: TEXT,
    Size: BIGINT,
  });
  return listing(heading, rows);
}

/** Lists the jobs as a table, and runs the statement's clauses over it as a query. */
export function showJobs({ clauses }: ShowJobs, scope: StatementScope): Promise<Outcome> {
  const heading = fields({
    JobId: BIGINT,
    TableName: TEXT,
    CreateTime: TIMESTAMP,
    FinishTime: TIMESTAMP,
    State: TEXT,
    Msg: TEXT,
    Progress: TEXT,
    Change: TEXT,
  });
  const rows = scope.store
    .jobs(scope.catalog.snapshot)
    .map((job) => [
      job.id,
      job.tableName,
      job.createTime * 1000,
      job.finishTime === null ? null : job.finishTime * 1000,
      job.state,
      job.message,
      `${job.done}/${job.total}`,
      job.description,
    ]);
  const [batch] = listing(heading, rows).batches;
  const catalog: Catalog = { resolve: () => ({ kind: 'rows', fields: heading, batch }), names: () => [] };
  const select = {
    ...selectFrom('jobs', [ALL_COLUMNS]),
    ...clauses,
    where: clauses.where && withQuotedValues(clauses.where),
  };
  return scope.collect(bindQuery(select, { catalog, parameters: scope.parameters }));
}

/** Doris compares a column of the list with a value in double quotes, which elsewhere would be a name. */
function withQuotedValues(condition: Expression): Expression {
  if (condition.kind === 'and' || condition.kind === 'or') {
    return { ...condition, terms: condition.terms.map(withQuotedValues) };
  }
  if (condition.kind !== 'compare' || condition.right.kind !== 'column' || !condition.right.quoted) return condition;
  return { ...condition, right: literal(condition.right.name) };
}

export function showSetting(name: string, settings: Settings, position?: number): Outcome {
  return listing([{ name, type: TEXT }], [[settings.get(name, position)]]);
}

export function showAllSettings(settings: Settings): Outcome {
  const rows = SETTING_NAMES.map((name) => [name, settings.get(name)]);
  return listing(fields({ name: TEXT, setting: TEXT }), rows);
}
