import { BitloomError } from '../../../core/errors.js';
import { dottedName, sameRelation } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { View } from '../../../table/catalog.js';
import type { QualifiedName, QueryExpression } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { parse } from '../../parse/parse.js';
import { type BoundQuery, tooComplex } from '../binding.js';
import type { Surroundings } from '../scope.js';
import { bindQueryIn } from './queries.js';

const MAX_VIEW_DEPTH = 32;

/** A view sees nothing of the statement that reads it. Errors in its text point at the reference to it. */
export function bindView(view: View, reference: QualifiedName, { binding, views = [] }: Surroundings): BoundQuery {
  const shown = quoteForMessage(dottedName(view));
  if (views.some((outer) => sameRelation(outer, view) && outer.temporary === view.temporary))
    throw errorAt(reference, 'invalid', `view ${shown} depends on itself`, '42P17');
  if (views.length >= MAX_VIEW_DEPTH) throw tooComplex(`reads views nested more than ${MAX_VIEW_DEPTH} deep`);
  binding.countSubquery();
  try {
    const query = bindQueryIn(parseViewText(view.sql), { binding, views: [...views, view] });
    if (view.columnNames.length === 0 || view.columnNames.length === query.columns.length) return query;
    throw new BitloomError('invalid', 'its tables have other columns than when it was created; create it again');
  } catch (error) {
    if (!(error instanceof BitloomError)) throw error;
    const message = views.length > 0 ? error.message : `in view ${shown}: ${error.message}`;
    throw errorAt(reference, error.code, message, error.sqlState);
  }
}

export function parseViewText(sql: string): QueryExpression {
  const [statement] = parse(sql);
  if (statement?.kind !== 'query') throw new BitloomError('corrupt', 'its text is not a query');
  return statement.query;
}
