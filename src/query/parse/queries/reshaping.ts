// PIVOT and UNPIVOT, after an item of FROM as in the standard or as queries of their own as in DuckDB, and SUMMARIZE.

import type { Expression, FromItem, Labelled, Name, Pivot, PivotAxis, Reshaping, Select, Unpivot } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { Precedence, parseExpression } from '../expressions/expressions.js';
import { RESERVED } from '../keywords.js';
import { parseFrom } from './from.js';
import { atQuery, parseQuery, QUERY_LEVELS } from './queries.js';

const COUNT_ROWS: Expression = { kind: 'call', name: 'count', args: [], star: true };

/** These words are not reserved, so what follows tells a query from a column of that name. */
export function atReshapingQuery(cursor: TokenCursor): boolean {
  if (!cursor.at('pivot') && !cursor.at('unpivot') && !cursor.at('summarize')) return false;
  const { kind, key } = cursor.peek();
  if (kind !== 'word') return kind === 'quoted' || kind === 'string' || key === '(';
  return !RESERVED.has(key) || ['select', 'with', 'table'].includes(key);
}

export function parseReshapingQuery(cursor: TokenCursor): Select {
  const outer = cursor.enter(QUERY_LEVELS);
  const { key, position } = cursor.take();
  const source: FromItem =
    key === 'summarize' && atQuery(cursor) ? { kind: 'derived', query: parseQuery(cursor) } : parseFrom(cursor);
  let from: Reshaping = { kind: 'summary', source, position };
  if (key === 'pivot') from = { ...parsePivotClauses(cursor), kind: key, source, position };
  if (key === 'unpivot') from = { ...parseUnpivotClauses(cursor), kind: key, source, position };
  cursor.leave(outer, QUERY_LEVELS);
  return { kind: 'select', items: [{ expression: { kind: 'star' } }], from, position };
}

/** `pivot (a, b)` is an alias with the names of its columns. */
export function atReshapingClause(cursor: TokenCursor): boolean {
  if (cursor.at('unpivot', 'include') || cursor.at('unpivot', 'exclude')) return true;
  return (cursor.at('pivot', '(') || cursor.at('unpivot', '(')) && ![',', ')'].includes(cursor.peek(3).key);
}

export function parseReshapingClause(cursor: TokenCursor, source: FromItem): Pivot | Unpivot {
  cursor.deepen(QUERY_LEVELS);
  const { key, position } = cursor.take();
  if (key === 'pivot') return { ...cursor.parenthesized(parsePivotBody), kind: key, source, position };
  const includeNulls = cursor.accept('include', 'nulls');
  if (!includeNulls) cursor.accept('exclude', 'nulls');
  cursor.expect('(');
  const valueColumns = cursor.optionalNames() ?? [cursor.name()];
  cursor.expect('for');
  const nameColumn = cursor.name();
  cursor.expect('in');
  const entries = cursor.parenthesized(parseEntries);
  cursor.expect(')');
  return { kind: 'unpivot', source, entries, nameColumn, valueColumns, includeNulls, position };
}

type Clauses<Item extends Reshaping> = Omit<Item, 'kind' | 'source'>;

function parsePivotClauses(cursor: TokenCursor): Clauses<Pivot> {
  const axes = cursor.accept('on') ? cursor.list(parseAxis) : [];
  const measures = cursor.accept('using') ? cursor.list(parseMeasure) : [{ expression: COUNT_ROWS }];
  return { axes, measures, groupBy: parseRowKeys(cursor) };
}

function parsePivotBody(cursor: TokenCursor): Clauses<Pivot> {
  const measures = cursor.list(parseMeasure);
  cursor.expect('for');
  const axes = [parseAxis(cursor)];
  while (!cursor.at(')') && !cursor.at('group')) axes.push(parseAxis(cursor));
  return { axes, measures, groupBy: parseRowKeys(cursor) };
}

function parseRowKeys(cursor: TokenCursor): Pivot['groupBy'] {
  if (!cursor.accept('group', 'by') || cursor.accept('all')) return undefined;
  return cursor.list(() => ({ kind: 'column', ...cursor.name() }));
}

function parseMeasure(cursor: TokenCursor): Pivot['measures'][number] {
  return { expression: parseExpression(cursor), label: parseLabel(cursor) };
}

function parseAxis(cursor: TokenCursor): PivotAxis {
  const subjects = itemsOf(parseExpression(cursor, Precedence.Membership));
  if (!cursor.accept('in')) return { subjects };
  cursor.expect('(');
  if (atQuery(cursor)) throw unsupported(cursor.token, 'a subquery for the values of PIVOT');
  const values = cursor.accept('any') ? undefined : cursor.list(parseLabelled);
  cursor.expect(')');
  return { subjects, values };
}

function parseUnpivotClauses(cursor: TokenCursor): Clauses<Unpivot> {
  cursor.expect('on');
  const entries = parseEntries(cursor);
  if (!cursor.accept('into')) {
    return { entries, nameColumn: { name: 'name' }, valueColumns: [{ name: 'value' }], includeNulls: false };
  }
  cursor.expect('name');
  const nameColumn = cursor.label();
  if (!cursor.accept('values')) cursor.expect('value');
  return { entries, nameColumn, valueColumns: cursor.list(() => cursor.label()), includeNulls: false };
}

function parseEntries(cursor: TokenCursor): Unpivot['entries'] {
  const isWrapped = cursor.accept('columns', '(');
  if (!isWrapped && !cursor.at('*')) return cursor.list(parseLabelled);
  if (!cursor.accept('*')) throw unsupported(cursor.token, 'COLUMNS of anything but * and * EXCLUDE');
  const allBut: Name[] = cursor.accept('exclude') ? (cursor.optionalNames() ?? [cursor.name()]) : [];
  if (isWrapped) cursor.expect(')');
  return { allBut };
}

function parseLabelled(cursor: TokenCursor): Labelled {
  return { items: itemsOf(parseExpression(cursor)), label: parseLabel(cursor) };
}

function parseLabel(cursor: TokenCursor): string | undefined {
  if (!cursor.accept('as') && !cursor.atName()) return undefined;
  return cursor.atString() ? cursor.string() : cursor.label().name;
}

function itemsOf(node: Expression): readonly Expression[] {
  return node.kind === 'row' ? node.items : [node];
}
