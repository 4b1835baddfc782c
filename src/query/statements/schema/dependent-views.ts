// A view reads the same columns for as long as it exists. A change that cannot keep that so is refused.
import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Snapshot, View } from '../../../table/catalog.js';
import type { Transaction } from '../../../table/transaction.js';
import { meaningOf, type Naming, withNaming } from '../../bind/bind.js';
import type { BindContext } from '../../bind/context.js';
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
  for (const { name } of broken) transaction.dropView(name);
}

/** Call after naming a table or a column. Views follow a rename, and a new name captures none of their references. */
export function followNaming(naming: Naming, before: Snapshot, transaction: Transaction): void {
  for (const view of changedViews(before, transaction.snapshot)) {
    transaction.createView({ ...view, sql: withNaming(view.sql, naming, viewContext(before)) }, true);
  }
  const [lost] = changedViews(before, transaction.snapshot);
  if (lost) throw inTheWay(lost, 'would no longer read the same columns');
}

function changedViews(before: Snapshot, after: Snapshot): View[] {
  return after.views().filter((view) => {
    const meant = meaningIn(before, view.name);
    return meant !== undefined && meant !== meaningIn(after, view.name);
  });
}

/** Undefined if the view does not work there. */
function meaningIn(snapshot: Snapshot, name: string): string | undefined {
  const view = snapshot.view(name);
  try {
    return view && meaningOf(view.sql, viewContext(snapshot));
  } catch (error) {
    if (error instanceof BitloomError) return undefined;
    throw error;
  }
}

function inTheWay({ name }: View, reason: string): BitloomError {
  const message = `view ${quoteForMessage(name)} ${reason}; drop the view first`;
  return new BitloomError('invalid', message, { sqlState: '2BP01' });
}
