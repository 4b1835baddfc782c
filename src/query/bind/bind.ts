// The binder: resolves names, gives every expression a type, and turns a syntax tree into a logical plan.

import type { Query } from '../logical/plan.js';
import type { QueryExpression } from '../parse/ast.js';
import { Binding } from './binding.js';
import type { BindContext } from './context.js';
import { bindQueryIn } from './relational/queries.js';
import { inSessionZone } from './session-zone.js';

export { findColumn } from './namespace.js';
export { findRelation } from './relational/relations.js';
export { type PivotValues, PivotValuesWanted } from './reshaping/pivot.js';
export { resolveType } from './scalar/type-names.js';
export {
  fingerprintOf,
  type Naming,
  withNaming,
  withRelationsRenamed,
  withSchemasStated,
  withStarsExpanded,
} from './view-text.js';
export type { ChangeQuery } from './writes/returning.js';
export {
  bindDelete,
  bindInsert,
  bindReadyUpsert,
  bindRowsToNumber,
  bindUpdate,
  type Numbering,
} from './writes/writes.js';

export function bindQuery(query: QueryExpression, context: BindContext): Query {
  return inSessionZone(context, () => {
    const { columns, build } = bindQueryIn(query, { binding: new Binding(context) });
    return { plan: build(), columns };
  });
}
