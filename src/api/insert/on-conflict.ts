import type { Assignment, OnConflict } from '../../query/parse/ast.js';
import { invalid, isPlainObject } from '../arguments.js';

/** What becomes of a row whose key is stored already: it is left out, or it changes just the columns listed. */
export type ConflictAction<Column = string> = 'ignore' | { readonly update: readonly Column[] };

/** The SQL clause that means the same. */
export function conflictClause(action: ConflictAction): OnConflict {
  if (action === 'ignore') return {};
  const names: unknown = isPlainObject(action) && Object.keys(action).length === 1 && action.update;
  if (!Array.isArray(names) || names.length === 0 || !names.every((name) => typeof name === 'string'))
    throw invalid("onConflict must be 'ignore', or { update: [...] } with the names of one or more columns");
  const assignments = names.map(
    (name): Assignment => ({
      columns: [{ name }],
      source: { kind: 'row', items: [{ kind: 'column', table: { name: 'excluded' }, name }] },
    }),
  );
  return { update: { assignments } };
}
