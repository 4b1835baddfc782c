import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import type { Snapshot, View } from '../../table/catalog.js';
import type { Transaction } from '../../table/transaction.js';
import { bindQuery } from '../bind/bind.js';
import { SnapshotCatalog } from './catalog.js';
import type { Scope } from './scope.js';
import { ALL_COLUMNS, selectFrom } from './syntax.js';

/** Call after dropping something. The views that worked when the statement began, and now do not, go too or fail it. */
export function settleDependentViews({ catalog }: Scope, transaction: Transaction, cascade: boolean): void {
  const works = ({ name }: View, snapshot: Snapshot): boolean => {
    try {
      const context = { catalog: new SnapshotCatalog(snapshot, [], catalog.settings), parameters: [] };
      bindQuery(selectFrom(name, [ALL_COLUMNS]), context);
      return true;
    } catch (error) {
      if (error instanceof BitloomError) return false;
      throw error;
    }
  };
  const { snapshot } = transaction;
  const broken = snapshot.views().filter((view) => !works(view, snapshot) && works(view, catalog.snapshot));
  if (broken.length > 0 && !cascade) {
    const message = `view ${quoteForMessage(broken[0].name)} depends on what would be dropped; drop the view first`;
    throw new BitloomError('invalid', message, { sqlState: '2BP01' });
  }
  for (const { name } of broken) transaction.dropView(name);
}
