import type { OrderItem, Select } from '../query/parse/ast.js';
import type { StatementScope } from '../query/statements/scope.js';
import { ALL_COLUMNS, COUNT_ROWS, columnNamed, literal, selectFrom } from '../query/statements/syntax.js';
import { checkCount, checkList, checkOptions, checkText, invalid, isPlainObject } from './arguments.js';
import { type Filter, whereOf } from './filter.js';

/** A column's name, for ascending order, or directions by column: `{ price: 'desc' }`. */
export type Ordering = string | Readonly<Record<string, 'asc' | 'desc'>>;

export interface SelectOptions {
  /** By default, all. */
  readonly columns?: readonly string[];
  readonly filter?: Filter;
  readonly orderBy?: Ordering | readonly Ordering[];
  readonly limit?: number;
  readonly offset?: number;
  readonly signal?: AbortSignal;
}

export function selectQuery(table: string, options: SelectOptions): Select {
  checkOptions(options, ['columns', 'filter', 'orderBy', 'limit', 'offset', 'signal'], 'select');
  const { columns, filter, orderBy = [], limit, offset } = options;
  checkCount(limit, 'limit');
  checkCount(offset, 'offset');
  if (columns !== undefined) {
    checkList(columns, 'columns');
    if (columns.length === 0) throw invalid('columns is empty');
    for (const column of columns) checkText(column, "a column's name");
  }
  return {
    ...selectFrom(table, columns?.map(columnNamed) ?? [ALL_COLUMNS], whereOf(filter)),
    orderBy: [orderBy].flat().flatMap(orderItems),
    limit: limit === undefined ? undefined : literal(limit),
    offset: offset === undefined ? undefined : literal(offset),
  };
}

export function countMatches(scope: StatementScope, table: string, filter: Filter | undefined): Promise<number> {
  return scope.count(selectFrom(table, [COUNT_ROWS], whereOf(filter)));
}

function orderItems(ordering: Ordering): OrderItem[] {
  if (typeof ordering === 'string') return [{ expression: columnNamed(ordering), descending: false }];
  if (!isPlainObject(ordering)) throw invalid("orderBy takes column names, or objects such as { price: 'desc' }");
  return Object.entries(ordering).map(([column, direction]) => {
    if (direction !== 'asc' && direction !== 'desc') {
      throw invalid(`orderBy takes objects such as { price: 'desc' }, but "${column}" is neither 'asc' nor 'desc'`);
    }
    return { expression: columnNamed(column), descending: direction === 'desc' };
  });
}
