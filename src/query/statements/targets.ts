// A statement writes either to the stored tables or to its session's temporary ones.

import { sameName } from '../../core/names.js';
import type { Snapshot } from '../../table/catalog.js';
import type { QualifiedName, StatementBody } from '../parse/ast.js';
import { unsupported } from '../parse/errors.js';
import { inTemporarySchema, temporaryRelation } from './catalog.js';

/** What writes: a statement, or a call of the API that names its table. */
export type Target = StatementBody | { readonly kind: 'call'; readonly table: QualifiedName };

export function createsTemporary(statement: StatementBody): boolean {
  const creates = ['createTable', 'createTableAs', 'createView'].includes(statement.kind);
  return creates && writesTemporary(statement, undefined);
}

/** `temporary` holds the session's temporary tables, if it has ever had one. */
export function writesTemporary(target: Target, temporary: Snapshot | undefined): boolean {
  const isTemporary = (name: QualifiedName): boolean =>
    inTemporarySchema(name) || temporaryRelation(name, temporary) !== undefined;
  const areTemporary = (names: readonly QualifiedName[]): boolean => {
    const odd = names.find((name) => isTemporary(name) !== isTemporary(names[0]));
    if (odd) throw unsupported(odd, 'naming temporary and stored tables in one such statement; use one for each kind');
    return names.some(isTemporary);
  };
  switch (target.kind) {
    case 'createTable':
    case 'createTableAs':
      return inTemporarySchema(target.table);
    case 'createView':
      return inTemporarySchema(target.view);
    case 'explain':
      return writesTemporary(target.statement, temporary);
    case 'dropTable':
    case 'dropView':
      return areTemporary(target.names);
    case 'truncate':
    case 'vacuum':
      return areTemporary(target.tables);
    case 'dropIndex': {
      if (target.table) return isTemporary(target.table);
      if (target.index.schema !== undefined) return inTemporarySchema(target.index);
      const indexes = temporary?.tables().flatMap(({ schema }) => schema.indexes) ?? [];
      return indexes.some(({ name }) => sameName(name, target.index.name));
    }
    default:
      return 'table' in target && isTemporary(target.table);
  }
}
