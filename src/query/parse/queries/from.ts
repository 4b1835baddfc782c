import type { Alias, FromItem, JoinedTables } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { parseCall } from '../expressions/calls.js';
import { parseExpression } from '../expressions/expressions.js';
import { functionName } from '../expressions/primaries.js';
import { atFiles, parseFiles } from './files.js';
import { atQuery, continueQuery, parseQuery, QUERY_LEVELS } from './queries.js';
import { atReshapingClause, parseReshapingClause } from './reshaping.js';

export function parseFrom(cursor: TokenCursor): FromItem {
  const outer = cursor.enter();
  let left = parseJoins(cursor);
  while (cursor.at(',')) {
    cursor.deepen(QUERY_LEVELS);
    const { position } = cursor.take();
    left = { kind: 'join', type: 'inner', left, right: parseJoins(cursor), position };
  }
  cursor.leave(outer);
  return left;
}

const JOIN_WORDS: ReadonlySet<string> = new Set(['join', 'inner', 'left', 'right', 'full', 'cross', 'natural']);

function parseJoins(cursor: TokenCursor): FromItem {
  const outer = cursor.enter();
  let left = parseItem(cursor);
  while (JOIN_WORDS.has(cursor.token.key) || atFilteringJoin(cursor)) {
    cursor.deepen(QUERY_LEVELS);
    left = parseJoin(cursor, left);
  }
  if (atReshapingClause(cursor)) throw unsupported(cursor.token, 'PIVOT or UNPIVOT of a join; put it in a subquery');
  cursor.leave(outer);
  return left;
}

function parseJoin(cursor: TokenCursor, left: FromItem): JoinedTables {
  const { position } = cursor.token;
  if (cursor.accept('cross', 'join')) return { kind: 'join', type: 'inner', left, right: parseItem(cursor), position };
  const natural = cursor.accept('natural');
  const type = parseJoinType(cursor);
  refuseOtherJoins(cursor);
  cursor.expect('join');
  if (natural) return { kind: 'join', type, left, right: parseItem(cursor), using: 'natural', position };
  // `a JOIN b JOIN c ON x ON y` nests to the right.
  const right = parseJoins(cursor);
  if (cursor.accept('on')) return { kind: 'join', type, left, right, on: parseExpression(cursor), position };
  if (!cursor.accept('using')) throw cursor.unexpected('ON or USING');
  return { kind: 'join', type, left, right, using: cursor.parenthesizedList(() => cursor.name()), position };
}

function parseJoinType(cursor: TokenCursor): JoinedTables['type'] {
  const side = cursor.acceptAny(['inner', 'left', 'right', 'full']);
  if (side && side !== 'inner') cursor.accept('outer');
  const filtering = cursor.acceptAny(FILTERING_JOINS);
  if (filtering && side && side !== 'left')
    throw unsupported(cursor.token, `${side.toUpperCase()} ${filtering.toUpperCase()} JOIN`);
  return filtering ?? side ?? 'inner';
}

/** These words are not reserved, so they are aliases anywhere else. */
const FILTERING_JOINS = ['semi', 'anti'] as const;

function atFilteringJoin(cursor: TokenCursor): boolean {
  return FILTERING_JOINS.some((word) => cursor.at(word, 'join'));
}

function parseItem(cursor: TokenCursor): FromItem {
  let item = parsePlainItem(cursor);
  while (atReshapingClause(cursor)) item = { ...parseReshapingClause(cursor, item), alias: parseAlias(cursor) };
  return item;
}

function parsePlainItem(cursor: TokenCursor): FromItem {
  const { position } = cursor.token;
  // A function may read the tables before it even without the word.
  const lateral = cursor.accept('lateral');
  if (cursor.accept('(')) {
    const item = parseParenthesizedItem(cursor, position);
    return lateral && item.kind === 'derived' ? { ...item, lateral } : item;
  }
  if (atFiles(cursor)) return { kind: 'files', ...parseFiles(cursor), alias: parseAlias(cursor) };
  const table = cursor.qualifiedName();
  if (!cursor.at('(')) return { kind: 'table', table, alias: parseAlias(cursor), position };
  const call = parseCall(cursor, functionName(table.schema ? [{ name: table.schema, position }, table] : [table]));
  const withOrdinality = cursor.accept('with', 'ordinality');
  return { kind: 'function', call, withOrdinality, alias: parseAlias(cursor), position };
}

function parseParenthesizedItem(cursor: TokenCursor, position: number): FromItem {
  const inner: FromItem = atQuery(cursor) ? { kind: 'derived', query: parseQuery(cursor) } : parseJoins(cursor);
  if (inner.kind === 'derived' && !inner.alias) {
    const query = continueQuery(cursor, inner.query);
    cursor.expect(')');
    return { kind: 'derived', query, alias: parseAlias(cursor), position };
  }
  cursor.expect(')');
  if (cursor.at('as') || cursor.atName()) throw unsupported(cursor.token, 'an alias for a join in parentheses');
  return inner;
}

/** Taken for an alias, one of these would turn another engine's join into an inner join. */
const OTHER_JOINS: ReadonlySet<string> = new Set(['asof', 'positional']);

function refuseOtherJoins(cursor: TokenCursor): void {
  const { token } = cursor;
  if (OTHER_JOINS.has(token.key) && JOIN_WORDS.has(cursor.peek().key))
    throw unsupported(token, `${token.key.toUpperCase()} JOIN`);
}

function parseAlias(cursor: TokenCursor): Alias | undefined {
  refuseOtherJoins(cursor);
  // Taken for an alias, Doris's choice of partitions would read the whole table.
  if (cursor.at('partition', '(') || cursor.at('partitions', '(')) throw unsupported(cursor.token, 'partitions');
  if (atReshapingClause(cursor) || atFilteringJoin(cursor)) return undefined;
  if (!cursor.accept('as') && (!cursor.atName() || cursor.at('qualify'))) return undefined;
  const { name, position } = cursor.name();
  return { name, columns: cursor.optionalNames(), position };
}
