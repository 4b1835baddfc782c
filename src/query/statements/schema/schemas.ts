import { findSchema, membersOf, requireSchema } from '../../../table/schema/schemas.js';
import type { Transaction } from '../../../table/transaction.js';
import type { CreateSchema, DropSchema, RenameSchema } from '../../parse/ast.js';
import { done, type Outcome } from '../outcome.js';
import { followRelations, settleDependentViews } from './dependent-views.js';

export function createSchema({ schema: { name }, ifNotExists }: CreateSchema, transaction: Transaction): Outcome {
  const exists = findSchema(transaction.snapshot, name) !== undefined;
  if (!(exists && ifNotExists)) transaction.changeSchemas({ kind: 'create', name });
  return done();
}

export function dropSchema({ schemas, ifExists, cascade }: DropSchema, transaction: Transaction): Outcome {
  const before = transaction.snapshot;
  for (const schema of schemas) {
    if (ifExists && findSchema(transaction.snapshot, schema.name) === undefined) continue;
    const name = requireSchema(transaction.snapshot, schema.name, schema.position);
    for (const member of cascade ? membersOf(before, name) : []) {
      if (before.view(member)) transaction.dropView(member);
      else transaction.dropTable(member);
    }
    transaction.changeSchemas({ kind: 'drop', name });
  }
  settleDependentViews(before, transaction, cascade);
  return done();
}

export function renameSchema({ schema, to }: RenameSchema, transaction: Transaction): Outcome {
  const before = transaction.snapshot;
  const name = requireSchema(before, schema.name, schema.position);
  transaction.changeSchemas({ kind: 'rename', name, newName: to.name });
  const newName = requireSchema(transaction.snapshot, to.name);
  followRelations((old) => (old.schema === name ? { ...old, schema: newName } : undefined), before, transaction);
  return done();
}
