import { didYouMean } from '../../core/suggest.js';
import type { Explain, Statement, StatementBody } from './ast.js';
import { TokenCursor } from './cursor.js';
import { unsupported } from './errors.js';
import { scanToken } from './lexer.js';
import { parseHint, parseOptionList } from './options.js';
import { atFiles, parseFiles } from './queries/files.js';
import { atList, atQuery, parseQuery } from './queries/queries.js';
import { parseAlter, parseDrop } from './statements/alter.js';
import { parseCommentOn } from './statements/comment.js';
import { parseCreate } from './statements/create.js';
import { parseClose, parseDeclare, parseExecute, parseFetch, parsePrepare } from './statements/named-statements.js';
import {
  parseBegin,
  parseCancel,
  parseDeallocate,
  parseDiscard,
  parseReset,
  parseSavepoint,
  parseSet,
  parseShow,
  parseTransactionEnd,
  parseUnlisten,
  parseUpkeep,
} from './statements/session.js';
import { asSetCounter } from './statements/set-counter.js';
import { parseCopy, parseDelete, parseInsert, parseTruncate, parseUpdate } from './statements/writes.js';

/** The statements of a script. Positions count from the start of the script. */
export function parse(sql: string): Statement[] {
  const cursor = new TokenCursor(sql);
  const statements: Statement[] = [];
  for (let next = nextStatement(cursor); next; next = nextStatement(cursor)) statements.push(next);
  return statements;
}

/** For a caller that keeps no statement, so that the limit on size is for each one and not for the script. */
export function* parseEach(sql: string): Generator<Statement> {
  const cursor = new TokenCursor(sql);
  for (let next = nextStatement(cursor); next; next = nextStatement(cursor)) {
    yield next;
    cursor.tokensTaken = 0;
  }
}

function nextStatement(cursor: TokenCursor): Statement | undefined {
  while (cursor.accept(';'));
  const { kind, position } = cursor.token;
  if (kind === 'end') return undefined;
  cursor.statementStart = position;
  cursor.parameterCount = 0;
  cursor.rowLock = undefined;
  const body = parseStatement(cursor);
  if (!cursor.atStatementEnd()) throw cursor.unexpected('the end of the statement');
  const { sql, parameterCount, takenEnd, rowLock } = cursor;
  if (rowLock && !['query', 'insert', 'update', 'delete'].includes(body.kind))
    throw unsupported(rowLock, 'row locks (FOR UPDATE, FOR SHARE) except in SELECT, INSERT, UPDATE and DELETE');
  if (rowLock && body.kind === 'query') Object.assign(body, { locksRows: true });
  const hints = cursor.hints.length > 0 ? cursor.hints.splice(0).flatMap(parseHint) : [];
  return Object.assign(body, { position, text: sql.slice(position, takenEnd), parameterCount, hints });
}

/** Whether a shell should stop waiting for more: the text is blank, or ends in a semicolon outside quotes and comments. */
export function isComplete(sql: string): boolean {
  let complete = true;
  for (let token = scanToken(sql, 0); token.kind !== 'end'; token = scanToken(sql, token.end)) {
    complete = token.key === ';';
  }
  return complete;
}

function parseStatement(cursor: TokenCursor): StatementBody {
  if (atQuery(cursor) || cursor.at('(')) {
    const query = parseQuery(cursor);
    return asSetCounter(query) ?? { kind: 'query', query };
  }
  const { token } = cursor;
  const parseRest = STATEMENTS.get(token.key);
  if (parseRest) {
    cursor.take();
    return parseRest(cursor);
  }
  const verbs = ['select', ...STATEMENTS.keys()].map((verb) => verb.toUpperCase());
  throw cursor.unexpected(`a statement${didYouMean(token.key, verbs)}`);
}

function parseExplain(cursor: TokenCursor): Explain {
  const options = atList(cursor) ? parseOptionList(cursor) : [];
  while (['analyze', 'analyse', 'verbose'].includes(cursor.token.key)) {
    const { key, position } = cursor.take();
    options.push({ name: key === 'verbose' ? key : 'analyze', value: 'true', position });
  }
  const start = cursor.token;
  cursor.refuse('explain', 'EXPLAIN of EXPLAIN');
  cursor.refuse('prepare', 'EXPLAIN PREPARE');
  const statement = parseStatement(cursor);
  const { kind } = statement;
  if (kind === 'query' || kind === 'insert' || kind === 'update' || kind === 'delete') {
    return { kind: 'explain', options, statement };
  }
  throw unsupported(start, `EXPLAIN ${start.key.toUpperCase()}`);
}

function parseDescribe(cursor: TokenCursor): StatementBody {
  if (atQuery(cursor) || cursor.at('(')) return { kind: 'describeQuery', query: parseQuery(cursor) };
  if (atFiles(cursor)) {
    const from = { kind: 'files', ...parseFiles(cursor) } as const;
    return { kind: 'describeQuery', query: { kind: 'select', items: [{ expression: { kind: 'star' } }], from } };
  }
  return { kind: 'describe', table: cursor.qualifiedName() };
}

/** By first word. Each is called with that word taken. */
const STATEMENTS = new Map<string, (cursor: TokenCursor) => StatementBody>([
  ['insert', parseInsert],
  ['update', parseUpdate],
  ['delete', parseDelete],
  ['truncate', parseTruncate],
  ['copy', parseCopy],
  ['explain', parseExplain],
  ['create', parseCreate],
  ['alter', parseAlter],
  ['drop', parseDrop],
  ['comment', parseCommentOn],
  ['show', parseShow],
  ['describe', parseDescribe],
  ['desc', parseDescribe],
  ['cancel', parseCancel],
  ['set', parseSet],
  ['reset', parseReset],
  ['deallocate', parseDeallocate],
  ['discard', parseDiscard],
  ['declare', parseDeclare],
  ['fetch', (cursor) => parseFetch(cursor, 'fetch')],
  ['move', (cursor) => parseFetch(cursor, 'move')],
  ['close', parseClose],
  ['prepare', (cursor) => parsePrepare(cursor, parseStatement)],
  ['execute', parseExecute],
  ['unlisten', parseUnlisten],
  ['begin', parseBegin],
  ['savepoint', (cursor) => parseSavepoint(cursor, 'savepoint')],
  ['release', (cursor) => parseSavepoint(cursor, 'release')],
  ['start', (cursor) => cursor.expect('transaction') && parseBegin(cursor)],
  ['commit', (cursor) => parseTransactionEnd(cursor, 'commit')],
  ['end', (cursor) => parseTransactionEnd(cursor, 'commit')],
  ['rollback', (cursor) => parseTransactionEnd(cursor, 'rollback')],
  ['abort', (cursor) => parseTransactionEnd(cursor, 'rollback')],
  ['analyze', (cursor) => parseUpkeep(cursor, 'analyze')],
  ['analyse', (cursor) => parseUpkeep(cursor, 'analyze')],
  ['vacuum', (cursor) => parseUpkeep(cursor, 'vacuum')],
]);
