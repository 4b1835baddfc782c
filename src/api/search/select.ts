import type { Expression, OrderItem } from '../../query/parse/ast.js';
import type { Outcome } from '../../query/statements/outcome.js';
import { type PageRequest, pageSelect } from '../../query/statements/page.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { COUNT_ROWS, call, literal, selectFrom } from '../../query/statements/syntax.js';
import { checkCount, checkList, checkText, invalid, isPlainObject } from '../arguments.js';
import type { ByKey, ColumnName, FilterOf, Key, Untyped } from '../schema-types.js';
import { type Filter, whereOf } from './filter.js';
import { expressionOf, type Subject, TableKeys } from './table-keys.js';

/** Unless told otherwise, NULL sorts as the greatest value. */
export type Direction = `${'asc' | 'desc'}${'' | ' nulls first' | ' nulls last'}`;

/** A column's name, for ascending order, or directions by column: `{ price: 'desc' }`. */
export type Ordering<T = Untyped> = Key<T> | ByKey<T, Direction>;

const DIRECTION = /^(asc|desc)(?: nulls (first|last))?$/;

export interface SelectOptions<T = Untyped, Column = ColumnName<T>> {
  /** By default, all. */
  readonly columns?: readonly Column[];
  readonly filter?: FilterOf<T>;
  readonly orderBy?: Ordering<T> | readonly Ordering<T>[];
  readonly limit?: number;
  readonly offset?: number;
  readonly signal?: AbortSignal;
}

export function selectRows(scope: StatementScope, table: string, options: SelectOptions): Promise<Outcome> {
  const keys = new TableKeys(scope, table);
  return scope.select({ ...pageSelect(checkPage(table, keys, options)), where: whereOf(options.filter, keys) });
}

export function checkPage(table: string, keys: TableKeys, options: SelectOptions): PageRequest {
  const { columns, orderBy = [], limit, offset = 0 } = options;
  checkCount(limit, 'limit');
  checkCount(offset, 'offset');
  if (columns !== undefined) {
    checkList(columns, 'columns');
    if (columns.length === 0) throw invalid('columns is empty');
    for (const column of columns) checkText(column, "a column's name");
  }
  return { table, columns, orderBy: [orderBy].flat().flatMap((ordering) => orderItems(ordering, keys)), limit, offset };
}

export function countMatches(scope: StatementScope, table: string, filter: Filter | undefined): Promise<number> {
  return scope.count(selectFrom(table, [COUNT_ROWS], whereOf(filter, new TableKeys(scope, table))));
}

function orderItems(ordering: Ordering, keys: TableKeys): OrderItem[] {
  if (typeof ordering === 'string') return [{ expression: sortKey(keys.subjectOf(ordering)), descending: false }];
  if (!isPlainObject(ordering)) throw invalid("orderBy takes column names, or objects such as { price: 'desc' }");
  return Object.entries(ordering).map(([key, direction]) => {
    const [, way, nulls] = (typeof direction === 'string' && DIRECTION.exec(direction)) || [];
    if (!way) {
      const expected = "neither 'asc' nor 'desc', with or without 'nulls first' or 'nulls last' after it";
      throw invalid(`orderBy takes objects such as { price: 'desc' }, but "${key}" is ${expected}`);
    }
    const nullsFirst = nulls === undefined ? undefined : nulls === 'first';
    return { expression: sortKey(keys.subjectOf(key)), descending: way === 'desc', nullsFirst };
  });
}

/** At a path, JSON's `null` sorts with the missing values, since filters and facets take both for NULL. */
function sortKey(subject: Subject): Expression {
  const value = expressionOf(subject);
  return subject.path.length > 0 ? call('nullif', value, literal('null')) : value;
}
