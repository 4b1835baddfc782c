// The leaves of FROM: tables, views, WITH queries and subqueries.

import { didYouMean } from '../../../core/suggest.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { BIGINT } from '../../../core/values/types.js';
import type { Table } from '../../../table/catalog.js';
import type { ColumnExpr } from '../../expr/expr.js';
import type { ScanColumn } from '../../logical/plan.js';
import type { Alias, QualifiedName, TableReference } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import type { Binding, BoundQuery, PlanBuilder } from '../binding.js';
import { type Catalog, fullNameOf, type NamedRelation } from '../context.js';
import { FromSource, NameIndex, type Namespace, nameIndexOf, renamed } from '../namespace.js';
import type { CommonRows, CommonTableLink, Surroundings } from '../scope.js';
import { batchQuery } from './values.js';
import { bindView } from './views.js';

export interface BoundFrom {
  readonly namespace: Namespace;
  readonly build: PlanBuilder;
}

/** The WITH queries serve only as suggestions, if there is no such relation. */
export function findRelation(catalog: Catalog, name: QualifiedName, commonTable?: CommonTableLink): NamedRelation {
  const relation = catalog.resolve(name);
  if (relation) return relation;
  // `FROM ONLY t` parses as a table with an alias.
  if (name.name.toLowerCase() === 'only') throw unsupported(name, 'ONLY, since no table inherits from another');
  const sought = name.schema === undefined ? name.name : `${name.schema}.${name.name}`;
  const shown = quoteForMessage(sought);
  const names = [...catalog.names()];
  for (let link = commonTable; link; link = link.previous) names.push(link.key);
  const candidates = names.filter((candidate) => candidate !== sought);
  const elsewhere = candidates.find((candidate) => candidate.toLowerCase().endsWith(`.${name.name.toLowerCase()}`));
  const hint = elsewhere
    ? didYouMean(elsewhere, [elsewhere])
    : didYouMean(sought, candidates) || didYouMean(name.name, candidates);
  throw errorAt(name, 'not_found', `table ${shown} does not exist${hint}`, '42P01');
}

function findCommonTable({ schema, name }: QualifiedName, innermost: CommonTableLink): CommonRows | undefined {
  const key = name.toLowerCase();
  let link = schema === undefined ? innermost : undefined;
  while (link && link.key !== key) link = link.previous;
  return link?.query;
}

export function bindTableReference(reference: TableReference, surroundings: Surroundings): BoundFrom {
  const { table: name, alias } = reference;
  const { binding, commonTable } = surroundings;
  const common = commonTable && findCommonTable(name, commonTable);
  if (common) return querySource(common.read(), alias ?? name, binding, common.names);
  const { catalog } = binding.context;
  const inStoredView = surroundings.views?.some(({ temporary }) => !temporary);
  const relation = findRelation((inStoredView && catalog.forViews) || catalog, name, commonTable);
  const isOwn = relation.kind === 'table' || (relation.kind === 'view' && !relation.isSupplied);
  const fullName = isOwn ? fullNameOf(relation) : undefined;
  if (fullName) surroundings.resolutions?.relations.set(reference, fullName);
  const label: Alias | QualifiedName = alias ?? {
    name: name.name,
    position: name.position,
    schema: fullName?.schema ?? name.schema,
  };
  switch (relation.kind) {
    case 'table':
    case 'readOnlyTable':
      surroundings.resolutions?.tables.set(reference, relation.table);
      return tableSource(relation.table, label, binding, undefined, reference.rowIdName);
    case 'rows':
      return querySource(batchQuery(relation.batch, relation.fields, binding), label, binding);
    case 'view': {
      // A system view lists no names, and takes its query's.
      const { columnNames } = relation.view;
      return querySource(
        bindView(relation.view, name, surroundings),
        label,
        binding,
        columnNames.length > 0 ? columnNames : undefined,
      );
    }
  }
}

/** The scan reads just the columns that get used, and `rowId` if one is given. `rowIdName` names the ids as a column. */
export function tableSource(
  table: Table,
  label: Alias,
  binding: Binding,
  rowId?: ColumnExpr,
  rowIdName?: string,
): BoundFrom {
  const { schema } = table;
  const columns: ScanColumn[] = rowId ? [{ column: rowId, source: 'rowId' }] : [];
  const used = new Map<number, ColumnExpr>();
  let isPadded = false;
  const columnAt = (place: number): ColumnExpr => {
    let column = used.get(place);
    if (!column) {
      const source = schema.columns.at(place);
      column = binding.newColumn(source?.name ?? 'rowId', source?.type ?? BIGINT, !source?.nullable && !isPadded);
      used.set(place, column);
      columns.push({ column, source: source ?? 'rowId' });
    }
    return column;
  };
  const allowNulls = (): void => {
    isPadded = true;
    for (const { id } of used.values()) binding.neverNull.delete(id);
  };
  const own = label.columns ? new NameIndex(renamed(nameIndexOf(schema).names, label)) : nameIndexOf(schema);
  const index = rowIdName === undefined ? own : new NameIndex([...own.names, rowIdName]);
  return {
    namespace: new FromSource(label, index, columnAt, allowNulls),
    build: () => ({ kind: 'scan', inputs: [], table, columns, filters: [] }),
  };
}

export function querySource(
  { columns, build }: BoundQuery,
  label: Alias | undefined,
  binding: Binding,
  ownNames: readonly string[] = columns.map(({ name }) => name),
  synonymOfFirst?: string,
): BoundFrom {
  const names = renamed(ownNames, label);
  const allowNulls = (): void => {
    for (const { id } of columns) binding.neverNull.delete(id);
  };
  const columnAt = (place: number): ColumnExpr => binding.columnFor(columns[place], names[place]);
  return { namespace: new FromSource(label, new NameIndex(names, synonymOfFirst), columnAt, allowNulls), build };
}
