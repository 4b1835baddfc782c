// RETURNING is computed in the query that feeds the write, from the very values that are stored. So a volatile value
// is the same in both, and a subquery sees the tables as they were before the statement.

import { quoteForMessage } from '../../../core/text/characters.js';
import type { TableSchema } from '../../../table/catalog.js';
import type { ColumnExpr } from '../../expr/expr.js';
import { readsAny } from '../../expr/trees.js';
import { passThrough, project } from '../../logical/nodes.js';
import type { Query, SortKey } from '../../logical/plan.js';
import type { SelectItem } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { attachAll } from '../attachments.js';
import type { Binding, BoundQuery } from '../binding.js';
import type { Namespace } from '../namespace.js';
import { sorted } from '../relational/ordering.js';
import { expandSelectList } from '../relational/select-list.js';
import { bindExpression } from '../scalar/expressions.js';
import { Scope } from '../scope.js';

/** The query that feeds a write. Its last columns are those of RETURNING. */
export interface ChangeQuery extends Query {
  readonly returned: readonly ColumnExpr[];
}

/** `columns` are what the write takes. The plan also gives all that `namespace` offers to RETURNING. */
export interface ChangedRows extends BoundQuery {
  readonly namespace: Namespace;
  /** Puts the returned rows back in the order in which they were given. */
  readonly order?: SortKey;
  /** The table's schema, if it is an Aggregate table that will merge these rows with stored ones. */
  readonly mergedBy?: TableSchema;
}

export function withReturning(rows: ChangedRows, items: readonly SelectItem[] = [], binding: Binding): ChangeQuery {
  const scope = new Scope({ binding }, 'RETURNING', rows.namespace);
  const outputs = expandSelectList(items, scope).map((output) => {
    const expr = output.node ? bindExpression(output.node, scope) : output.expr;
    return { column: binding.columnFor(expr, output.name), expr };
  });
  if (rows.mergedBy) refuseMergedColumns(rows.columns, rows.mergedBy, scope);
  const returned = outputs.map(({ column }) => column);
  const input = attachAll(rows.build(), scope.attachments);
  if (input.kind === 'values' && outputs.length === 0) return { plan: input, columns: rows.columns, returned };
  const plan = project(rows.order ? sorted(input, [rows.order]) : input, [
    ...rows.columns.map(passThrough),
    ...outputs,
  ]);
  return { plan, columns: [...rows.columns, ...returned], returned };
}

/** Rows are merged after the query has given them, so it cannot know what these columns will hold. */
function refuseMergedColumns(columns: readonly ColumnExpr[], schema: TableSchema, scope: Scope): void {
  for (const [place, { name, aggregation = 'replace' }] of schema.columns.entries()) {
    if (aggregation === 'replace') continue;
    const read = scope.reads.find(({ expr }) => readsAny(expr, new Set([columns[place].id])));
    if (!read) continue;
    const column = `the ${aggregation.toUpperCase()} column ${quoteForMessage(name)}`;
    throw unsupported(read, `RETURNING ${column} from an INSERT that merges rows; add ON CONFLICT ... DO UPDATE`);
  }
}
