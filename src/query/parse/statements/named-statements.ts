// The statements about the cursors and prepared statements that a connection keeps by name.

import type { DeclareCursor, ExecuteNamed, FetchRows, PrepareNamed, StatementBody } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { parseExpression } from '../expressions/expressions.js';
import { parseTypeName } from '../expressions/type-names.js';
import { parseQuery } from '../queries/queries.js';
import { parseFoldedName } from './session.js';

const ALL_ROWS = Number.POSITIVE_INFINITY;

export function parseDeclare(cursor: TokenCursor): DeclareCursor {
  const name = parseFoldedName(cursor);
  do {
    cursor.refuse('binary', 'BINARY cursors; ask for binary results in the protocol');
    cursor.refuse('scroll', 'SCROLL cursors; a cursor only moves forward');
  } while (cursor.accept('no', 'scroll') || cursor.acceptAny(['insensitive', 'asensitive']));
  cursor.expect('cursor');
  const hold = !cursor.accept('without', 'hold') && cursor.accept('with', 'hold');
  cursor.expect('for');
  return { kind: 'declare', name, hold, query: parseQuery(cursor) };
}

export function parseFetch(cursor: TokenCursor, kind: FetchRows['kind']): FetchRows {
  const direction = parseDirection(cursor, kind.toUpperCase());
  cursor.acceptAny(['from', 'in']);
  return { kind, ...direction, name: parseFoldedName(cursor) };
}

function parseDirection(cursor: TokenCursor, verb: string): Pick<FetchRows, 'direction' | 'count'> {
  for (const word of ['backward', 'prior', 'last'])
    cursor.refuse(word, `${verb} ${word.toUpperCase()}; a cursor only moves forward`);
  if (cursor.accept('next')) return { direction: 'forward', count: 1 };
  if (cursor.accept('first')) return { direction: 'absolute', count: 1 };
  const direction = cursor.acceptAny(['forward', 'absolute', 'relative']) ?? 'forward';
  if (direction === 'forward' && cursor.accept('all')) return { direction, count: ALL_ROWS };
  cursor.refuse('-', `${verb} with a negative count; a cursor only moves forward`);
  cursor.accept('+');
  const omitsCount = direction === 'forward' && cursor.token.kind !== 'number';
  return { direction, count: omitsCount ? 1 : cursor.integer() };
}

export function parseClose(cursor: TokenCursor): StatementBody {
  return cursor.accept('all') ? { kind: 'closeAll' } : { kind: 'close', name: parseFoldedName(cursor) };
}

export function parsePrepare(
  cursor: TokenCursor,
  parseStatement: (cursor: TokenCursor) => StatementBody,
): PrepareNamed {
  if (cursor.at('transaction') && cursor.peek().kind === 'string')
    throw unsupported(cursor.token, 'prepared transactions');
  const name = parseFoldedName(cursor);
  const types = cursor.at('(') ? cursor.parenthesizedList(parseTypeName) : [];
  cursor.expect('as');
  const start = cursor.token;
  cursor.refuse('prepare', 'PREPARE of PREPARE');
  const statement = parseStatement(cursor);
  if (!['query', 'insert', 'update', 'delete'].includes(statement.kind))
    throw unsupported(start, `PREPARE of ${start.key.toUpperCase()}`);
  // The parameters are those of EXECUTE. PREPARE itself takes none.
  const { parameterCount } = cursor;
  cursor.parameterCount = 0;
  return { kind: 'prepare', name, types, statement, statementParameterCount: parameterCount };
}

export function parseExecute(cursor: TokenCursor): ExecuteNamed {
  const name = parseFoldedName(cursor);
  return { kind: 'execute', name, args: cursor.at('(') ? cursor.parenthesizedList(() => parseExpression(cursor)) : [] };
}
