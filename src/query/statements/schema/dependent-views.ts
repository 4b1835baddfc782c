// A view reads the same columns for as long as it exists. A change that cannot keep that so is refused.

import { BitloomError } from '../../../core/errors.js';
import { dottedName, nameIn, type RelationName, sameName, schemaOf, withName } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { type SqlType, typeName } from '../../../core/values/types.js';
import type { ColumnDefinition, Snapshot, Table, View } from '../../../table/catalog.js';
import type { Transaction } from '../../../table/transaction.js';
import { fingerprintOf, type Naming, withNaming, withRelationsRenamed } from '../../bind/bind.js';
import type { BindContext, Catalog, FullName } from '../../bind/context.js';
import { SnapshotCatalog } from '../catalog.js';
import { Settings } from '../session/settings.js';

/** What a view's text is bound in: the stored tables, and nothing of any session. */
export function viewContext(snapshot: Snapshot): BindContext {
  return { catalog: new SnapshotCatalog(snapshot, [], new Settings()), parameters: [] };
}

/** Call after dropping something. The views that needed it go too, or fail the statement. */
export function settleDependentViews(before: Snapshot, transaction: Transaction, cascade: boolean): void {
  const broken = changedViews(before, transaction.snapshot);
  if (broken.length > 0 && !cascade) throw inTheWay(broken[0], 'depends on what would be dropped');
  for (const view of broken) transaction.dropView(view);
}

/** Call after naming a column. Views follow a rename, and a new name captures none of their references. */
export function followNaming(naming: Naming, before: Snapshot, transaction: Transaction): void {
  for (const view of changedViews(before, transaction.snapshot)) {
    transaction.createView({ ...view, sql: withNaming(view.sql, naming, viewContext(before)) }, true);
  }
  const [lost] = changedViews(before, transaction.snapshot);
  if (lost) throw inTheWay(lost, 'would no longer read the same columns');
}

/** Call after renaming or moving tables or views. `newNameOf` gives the new name of each that has one. */
export function followRelations(
  newNameOf: (old: FullName) => FullName | undefined,
  before: Snapshot,
  transaction: Transaction,
): void {
  const followed = before.views().flatMap((old) => {
    const meant = meaningIn(before, old);
    if (meant === undefined) return [];
    const moved = newNameOf({ schema: schemaOf(old), name: old.name });
    const sql = withRelationsRenamed(old.sql, newNameOf, viewContext(before));
    const view = { ...withName(old, moved ? nameIn(moved.schema, moved.name) : old), sql };
    if (sql !== old.sql) transaction.createView(view, true);
    return { view, meant };
  });
  const lost = followed.find(({ view, meant }) => meant !== meaningIn(transaction.snapshot, view));
  if (lost) throw inTheWay(lost.view, 'would no longer read the same columns');
}

/** Call on changing a column's type, which a job may do only later. Views then read the new type, and must still work. */
export function requireViewsAccept(type: SqlType, tableId: number, columnName: string, before: Snapshot): void {
  const after = withColumns(before, tableId, (columns) =>
    columns.map((column) => (column.name === columnName ? { ...column, type } : column)),
  );
  const broken = before.views().find((view) => meaningIn(before, view) && !meaningIfAny(view, after));
  if (broken) throw inTheWay(broken, `would not work with ${quoteForMessage(columnName)} as ${typeName(type)}`);
}

/** Call on replacing a table. A view must find columns of the same names in the new one, and work with their types. */
export function requireViewsSurvive(replaced: Table, before: Snapshot, after: Snapshot): void {
  const { columns, name } = (after.table(replaced.schema) as Table).schema;
  // The old table, laid out as the new one. A view means the same there only if none of its names is lost or captured.
  const rearranged = withColumns(before, replaced.id, (old) =>
    columns.map((column) => old.find((other) => sameName(other.name, column.name)) ?? { ...column, id: Number.NaN }),
  );
  for (const view of before.views()) {
    const meant = meaningIn(before, view);
    if (meant === undefined) continue;
    if (meant !== meaningIfAny(view, rearranged)) throw inTheWay(view, 'would no longer read the same columns');
    if (!meaningIn(after, view)) throw inTheWay(view, `would not work with the new types in ${quoteForMessage(name)}`);
  }
}

type Columns = readonly ColumnDefinition[];

/** As `viewContext`, with other columns for one table. */
function withColumns(snapshot: Snapshot, tableId: number, change: (columns: Columns) => Columns): BindContext {
  const { catalog } = viewContext(snapshot);
  const resolve: Catalog['resolve'] = (name) => {
    const relation = catalog.resolve(name);
    if (relation?.kind !== 'table' || relation.table.id !== tableId) return relation;
    const { table } = relation;
    return { kind: 'table', table: { ...table, schema: { ...table.schema, columns: change(table.schema.columns) } } };
  };
  return { catalog: { resolve, names: () => [] }, parameters: [] };
}

function changedViews(before: Snapshot, after: Snapshot): View[] {
  return after.views().filter((view) => {
    const meant = view.temporary ? undefined : meaningIn(before, view);
    return meant !== undefined && meant !== meaningIn(after, view);
  });
}

function meaningIn(snapshot: Snapshot, name: RelationName): string | undefined {
  const view = snapshot.view(name);
  return view && !view.temporary ? meaningIfAny(view, viewContext(snapshot)) : undefined;
}

/** Undefined if the view does not work there. */
function meaningIfAny({ sql }: View, context: BindContext): string | undefined {
  try {
    return fingerprintOf(sql, context);
  } catch (error) {
    if (error instanceof BitloomError) return undefined;
    throw error;
  }
}

function inTheWay(view: View, reason: string): BitloomError {
  const message = `view ${quoteForMessage(dottedName(view))} ${reason}; drop the view first`;
  return new BitloomError('invalid', message, { sqlState: '2BP01' });
}
