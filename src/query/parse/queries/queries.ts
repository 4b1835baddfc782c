import type {
  CommonTable,
  Expression,
  OrderItem,
  QueryClauses,
  QueryExpression,
  Select,
  SelectItem,
  SetOperation,
} from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { Precedence, parseExpression, parseExpressionAfter } from '../expressions/expressions.js';
import { parseWindowClause } from '../expressions/windows.js';
import { parseFrom } from './from.js';
import { parseGroupBy } from './grouping.js';
import { atReshapingQuery, parseReshapingQuery } from './reshaping.js';
import { parseSelectList } from './select-list.js';

/** How many levels of the nesting limit a query uses: it becomes several operators. */
export const QUERY_LEVELS = 5;

export function atQuery(cursor: TokenCursor): boolean {
  return (
    cursor.at('select') ||
    cursor.at('with') ||
    cursor.at('values', '(') ||
    cursor.at('table') ||
    cursor.at('from') ||
    atReshapingQuery(cursor)
  );
}

/** Whether the cursor is at a parenthesis that opens a list, where one could also open a query. */
export function atList(cursor: TokenCursor): boolean {
  return (
    cursor.at('(') &&
    !['select', 'with', 'table', 'from', '('].includes(cursor.peek().key) &&
    cursor.peek(2).key !== '('
  );
}

export function parseQuery(cursor: TokenCursor): QueryExpression {
  const outer = cursor.enter(QUERY_LEVELS);
  const commonTables = cursor.accept('with') ? parseCommonTables(cursor) : undefined;
  const query = continueQuery(cursor, parseOperand(cursor), commonTables);
  cursor.leave(outer, QUERY_LEVELS);
  return query;
}

/** The query of EXISTS, whose columns do not matter, so that `SELECT FROM` may name none. */
export function parseTestedQuery(cursor: TokenCursor): QueryExpression {
  if (cursor.at('select', 'from')) cursor.take();
  return parseQuery(cursor);
}

/** Takes the set operations and clauses that follow a query's first operand. */
export function continueQuery(
  cursor: TokenCursor,
  first: QueryExpression,
  commonTables?: CommonTable[],
): QueryExpression {
  const query = parseSetOperations(cursor, parseIntersections(cursor, first), ['union', 'except'], () =>
    parseIntersections(cursor, parseOperand(cursor)),
  );
  const clauses = parseOrderAndLimit(cursor);
  parseRowLock(cursor);
  if (!clauses && !commonTables) return query;
  const hasClauses = query.with || query.orderBy || query.limit || query.offset;
  const body: QueryExpression = hasClauses ? { kind: 'nested', query, position: query.position } : query;
  return { ...body, ...clauses, with: commonTables };
}

/** Every strength of lock is the writer's turn, which covers all rows. So the whole statement notes it, not the query. */
function parseRowLock(cursor: TokenCursor): void {
  const { token } = cursor;
  if (!cursor.at('for') || !['update', 'share', 'no', 'key'].includes(cursor.peek().key)) return;
  cursor.take();
  if (cursor.accept('no', 'key')) cursor.expect('update');
  else if (!cursor.accept('update') && !cursor.accept('key', 'share')) cursor.expect('share');
  cursor.refuse('of', 'row locks with OF; a lock covers every table');
  cursor.refuse('nowait', 'NOWAIT; set lock_timeout');
  cursor.refuse('skip', 'SKIP LOCKED');
  cursor.rowLock ??= token;
  if (cursor.at('limit') || cursor.at('offset'))
    throw unsupported(cursor.token, 'LIMIT or OFFSET after a row lock; put it before');
}

export function parseOrderAndLimit(cursor: TokenCursor): Omit<QueryClauses, 'with'> | undefined {
  const orderBy = parseQueryOrder(cursor);
  let limit = parseLimit(cursor);
  const offset = parseExpressionAfter(cursor, 'offset');
  if (offset) {
    cursor.acceptAny(['row', 'rows']);
    limit ??= parseLimit(cursor);
  }
  return orderBy || limit || offset ? { orderBy, limit, offset } : undefined;
}

function parseCommonTables(cursor: TokenCursor): CommonTable[] {
  const recursive = !['as', '('].includes(cursor.peek().key) && cursor.accept('recursive');
  return cursor.list(() => {
    const name = cursor.name();
    const columns = cursor.optionalNames();
    cursor.refuse('using', 'WITH RECURSIVE ... USING KEY');
    cursor.expect('as');
    if (!cursor.accept('not', 'materialized')) cursor.accept('materialized');
    const query = cursor.parenthesized(parseQuery);
    cursor.refuse('search', 'SEARCH in WITH RECURSIVE');
    cursor.refuse('cycle', 'CYCLE in WITH RECURSIVE');
    return { ...name, columns, recursive, query };
  });
}

function parseIntersections(cursor: TokenCursor, first: QueryExpression): QueryExpression {
  return cursor.at('intersect') ? parseSetOperations(cursor, first, ['intersect'], parseOperand) : first;
}

function parseSetOperations(
  cursor: TokenCursor,
  first: QueryExpression,
  operators: readonly SetOperation['operator'][],
  parseNext: (cursor: TokenCursor) => QueryExpression,
): QueryExpression {
  let result = first;
  let operands: QueryExpression[] = [];
  for (;;) {
    const { position } = cursor.token;
    const operator = cursor.acceptAny(operators);
    if (!operator) return result;
    const all = cursor.acceptAny(['all', 'distinct']) === 'all';
    const continues =
      result !== first && result.kind === 'setOperation' && result.operator === operator && result.all === all;
    // A chain of UNIONs is one operator, but each INTERSECT or EXCEPT is a join.
    if (!continues || operator !== 'union') cursor.deepen(QUERY_LEVELS);
    if (!continues) {
      operands = [result];
      result = { kind: 'setOperation', operator, all, operands, position };
    }
    operands.push(parseNext(cursor));
  }
}

function parseOperand(cursor: TokenCursor): QueryExpression {
  const { position } = cursor.token;
  if (cursor.at('select') || cursor.at('from')) return parseSelect(cursor, position);
  if (cursor.accept('values')) {
    return { kind: 'values', rows: cursor.list(() => cursor.parenthesizedList(parseExpression)), position };
  }
  if (cursor.accept('table')) {
    const items: SelectItem[] = [{ expression: { kind: 'star', position } }];
    return { kind: 'select', items, from: { kind: 'table', table: cursor.qualifiedName(), position }, position };
  }
  if (cursor.at('(')) return cursor.parenthesized(parseQuery);
  if (atReshapingQuery(cursor)) return parseReshapingQuery(cursor);
  if (['insert', 'update', 'delete'].includes(cursor.token.key)) {
    throw unsupported(cursor.token, `${cursor.token.key.toUpperCase()} inside or after WITH`);
  }
  throw cursor.unexpected('a query');
}

/** FROM may come first, and then `SELECT *` may be left out. */
function parseSelect(cursor: TokenCursor, position: number): Select {
  const leadingFrom = cursor.accept('from') ? parseFrom(cursor) : undefined;
  const hasList = cursor.accept('select');
  const distinctOn = hasList && cursor.accept('distinct', 'on') ? cursor.parenthesizedList(parseExpression) : undefined;
  const distinct = hasList && !distinctOn && cursor.acceptAny(['distinct', 'all']) === 'distinct';
  const items: SelectItem[] = hasList ? parseSelectList(cursor) : [{ expression: { kind: 'star', position } }];
  cursor.refuse('into', 'SELECT INTO; use CREATE TABLE ... AS');
  const from = leadingFrom ?? (cursor.accept('from') ? parseFrom(cursor) : undefined);
  const where = parseExpressionAfter(cursor, 'where');
  const grouping = parseGroupBy(cursor);
  const having = parseExpressionAfter(cursor, 'having');
  // Dialects differ on which of these comes first.
  const earlyWindows = parseWindowClause(cursor);
  const qualify = parseExpressionAfter(cursor, 'qualify');
  const windows = earlyWindows ?? parseWindowClause(cursor);
  return { kind: 'select', distinct, distinctOn, items, from, where, ...grouping, having, windows, qualify, position };
}

function parseQueryOrder(cursor: TokenCursor): QueryClauses['orderBy'] {
  if (!cursor.at('order', 'by') || cursor.peek(2).key !== 'all') return parseOrderBy(cursor);
  cursor.accept('order', 'by');
  const { position } = cursor.take();
  return { kind: 'all', position, ...parseDirection(cursor) };
}

export function parseOrderBy(cursor: TokenCursor): OrderItem[] | undefined {
  return cursor.accept('order') && cursor.expect('by') ? cursor.list(parseOrderItem) : undefined;
}

function parseOrderItem(cursor: TokenCursor): OrderItem {
  const expression = parseExpression(cursor);
  cursor.refuse('using', 'ORDER BY ... USING');
  return { expression, ...parseDirection(cursor) };
}

export function parseDirection(cursor: TokenCursor): Omit<OrderItem, 'expression'> {
  const descending = cursor.acceptAny(['asc', 'desc']) === 'desc';
  if (!cursor.accept('nulls')) return { descending };
  return { descending, nullsFirst: cursor.accept('first') || !cursor.expect('last') };
}

function parseLimit(cursor: TokenCursor): Expression | undefined {
  if (cursor.accept('limit')) {
    const count: Expression = cursor.accept('all') ? { kind: 'value', value: null } : parseExpression(cursor);
    cursor.refuse(',', 'LIMIT offset, count; write LIMIT count OFFSET offset');
    return count;
  }
  if (!cursor.accept('fetch')) return undefined;
  if (!cursor.accept('next')) cursor.expect('first');
  const one = cursor.at('row') || cursor.at('rows');
  const count: Expression = one ? { kind: 'number', text: '1' } : parseExpression(cursor, Precedence.Sign);
  if (!cursor.accept('row')) cursor.expect('rows');
  cursor.refuse('with', 'FETCH ... WITH TIES');
  cursor.expect('only');
  return count;
}
