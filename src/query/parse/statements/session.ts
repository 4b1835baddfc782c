// Statements that neither read nor change rows: settings, transactions, SHOW and upkeep.

import type { Begin, QualifiedName, SetSetting, StatementBody } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { parseExpressionAfter } from '../expressions/expressions.js';
import { MISSING_LISTINGS } from '../missing-syntax.js';
import { parseOptionList, parseOptionValue } from '../options.js';
import { parseOrderAndLimit } from '../queries/queries.js';

export function parseSet(cursor: TokenCursor): SetSetting {
  cursor.refuse('global', 'SET GLOBAL');
  const local = cursor.acceptAny(['local', 'session']) === 'local';
  const forSession = cursor.accept('characteristics', 'as');
  if (cursor.accept('transaction')) {
    const prefix = forSession ? 'default_transaction' : 'transaction';
    const mode = parseTransactionMode(cursor);
    if (!mode) throw cursor.unexpected('ISOLATION LEVEL, READ ONLY or READ WRITE');
    if (mode.isolation) return { kind: 'set', name: `${prefix}_isolation`, value: mode.isolation, local: !forSession };
    return { kind: 'set', name: `${prefix}_read_only`, value: mode.readOnly ? 'on' : 'off', local: !forSession };
  }
  if (cursor.accept('schema')) return { kind: 'set', name: 'search_path', value: parsePathItem(cursor), local };
  const isPhrase = cursor.at('time', 'zone') || cursor.at('names');
  const name = parseSettingName(cursor);
  if (!cursor.acceptAny(['=', 'to']) && !isPhrase) throw cursor.unexpected('"=" or TO');
  if (cursor.accept('default')) return { kind: 'set', name, value: null, local };
  const parseItem = name === 'search_path' ? parsePathItem : parseOptionValue;
  const value = name === 'timezone' ? parseTimeZone(cursor) : cursor.list(parseItem).join(', ');
  return { kind: 'set', name, value, local };
}

/** A name keeps the quotes that it needs. A string may hold a whole list. */
function parsePathItem(cursor: TokenCursor): string {
  const isName = cursor.token.kind === 'quoted';
  const text = parseOptionValue(cursor);
  return isName && /\W/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Null for LOCAL, which is the default. */
function parseTimeZone(cursor: TokenCursor): string | null {
  if (cursor.accept('local')) return null;
  if (!cursor.accept('interval')) {
    cursor.accept('+');
    return parseOptionValue(cursor);
  }
  const text = cursor.string();
  const lastUnit = cursor.accept('hour') && (cursor.accept('to', 'minute') ? 'minute' : 'hour');
  return `INTERVAL '${text}${lastUnit && /^[+-]?\d+$/.test(text) ? ` ${lastUnit}` : ''}'`;
}

export function parseReset(cursor: TokenCursor): StatementBody {
  if (cursor.accept('all')) return { kind: 'resetAll' };
  return { kind: 'set', name: parseSettingName(cursor), value: null, local: false };
}

export function parseDeallocate(cursor: TokenCursor): StatementBody {
  cursor.accept('prepare');
  if (cursor.accept('all')) return { kind: 'deallocateAll' };
  return { kind: 'deallocate', name: parseFoldedName(cursor) };
}

/** Names that drivers make up follow PostgreSQL's rule: folded unless quoted. */
export function parseFoldedName(cursor: TokenCursor): string {
  const { key } = cursor.token;
  const { name } = cursor.name();
  return key || name;
}

export function parseDiscard(cursor: TokenCursor): StatementBody {
  if (cursor.accept('all')) return { kind: 'discardAll' };
  throw unsupported(cursor.token, 'DISCARD other than DISCARD ALL');
}

export function parseUnlisten(cursor: TokenCursor): StatementBody {
  if (!cursor.accept('*')) cursor.name();
  return { kind: 'unlisten' };
}

export function parseSavepoint(cursor: TokenCursor, kind: 'savepoint' | 'release' | 'rollbackTo'): StatementBody {
  if (kind !== 'savepoint') cursor.accept('savepoint');
  return { kind, name: parseFoldedName(cursor) };
}

function parseSettingName(cursor: TokenCursor): string {
  if (cursor.accept('time', 'zone')) return 'timezone';
  if (cursor.accept('names')) return 'client_encoding';
  if (cursor.accept('transaction', 'isolation') && cursor.expect('level')) return 'transaction_isolation';
  const { schema, name } = cursor.qualifiedName();
  return (schema ? `${schema}.${name}` : name).toLowerCase();
}

export function parseBegin(cursor: TokenCursor): Begin {
  cursor.acceptAny(['transaction', 'work']);
  let begin: Begin = { kind: 'begin', readOnly: false };
  for (let mode = parseTransactionMode(cursor); mode; mode = parseTransactionMode(cursor)) {
    begin = { ...begin, ...mode };
    cursor.accept(',');
  }
  return begin;
}

function parseTransactionMode(cursor: TokenCursor): { isolation?: string; readOnly?: boolean } | undefined {
  if (cursor.accept('read', 'only')) return { readOnly: true };
  if (cursor.accept('read', 'write')) return { readOnly: false };
  // A transaction that only reads never fails to serialize, which is all that DEFERRABLE asks.
  if (cursor.accept('deferrable') || cursor.accept('not', 'deferrable')) return {};
  if (!cursor.accept('isolation', 'level')) return undefined;
  for (const isolation of ['serializable', 'repeatable read', 'read committed', 'read uncommitted']) {
    const [first, second] = isolation.split(' ');
    if (cursor.accept(first, second)) return { isolation };
  }
  throw cursor.unexpected('an isolation level');
}

export function parseTransactionEnd(cursor: TokenCursor, kind: 'commit' | 'rollback'): StatementBody {
  cursor.acceptAny(['transaction', 'work']);
  if (kind === 'rollback' && cursor.accept('to')) return parseSavepoint(cursor, 'rollbackTo');
  cursor.refuse('prepared', 'prepared transactions');
  cursor.refuse('and', 'chained transactions');
  return { kind };
}

export function parseShow(cursor: TokenCursor): StatementBody {
  if (cursor.accept('tables')) return { kind: 'showTables' };
  if (cursor.accept('all')) return { kind: 'showAll' };
  if (cursor.acceptAny(['index', 'indexes', 'key', 'keys']))
    return { kind: 'showIndex', table: parseFromTable(cursor) };
  if (cursor.accept('columns')) return { kind: 'describe', table: parseFromTable(cursor) };
  if (cursor.accept('create')) {
    if (!cursor.accept('view')) cursor.expect('table');
    return { kind: 'showCreateTable', table: cursor.qualifiedName() };
  }
  if (MISSING_LISTINGS.has(cursor.token.key)) throw unsupported(cursor.token, `SHOW ${cursor.token.key.toUpperCase()}`);
  if (!cursor.at('alter')) return { kind: 'showSetting', name: parseSettingName(cursor) };
  parseAlterTableColumn(cursor);
  return { kind: 'showJobs', clauses: { where: parseExpressionAfter(cursor, 'where'), ...parseOrderAndLimit(cursor) } };
}

export function parseCancel(cursor: TokenCursor): StatementBody {
  parseAlterTableColumn(cursor);
  const table = parseFromTable(cursor);
  return { kind: 'cancelJobs', table, jobIds: cursor.at('(') ? cursor.parenthesizedList(() => cursor.integer()) : [] };
}

function parseAlterTableColumn(cursor: TokenCursor): void {
  for (const word of ['alter', 'table', 'column']) cursor.expect(word);
}

function parseFromTable(cursor: TokenCursor): QualifiedName {
  if (!cursor.accept('in')) cursor.expect('from');
  return cursor.qualifiedName();
}

/** Every VACUUM is full, and statistics are always current, so these options ask for nothing more. */
const UPKEEP_OPTIONS = ['full', 'freeze', 'verbose', 'analyze', 'analyse'];

export function parseUpkeep(cursor: TokenCursor, kind: 'analyze' | 'vacuum'): StatementBody {
  const other = cursor.at('(') && parseOptionList(cursor).find(({ name }) => !UPKEEP_OPTIONS.includes(name));
  if (other) throw unsupported(other, `this option of ${kind.toUpperCase()}`);
  while (cursor.acceptAny(UPKEEP_OPTIONS));
  cursor.accept('table');
  if (cursor.atStatementEnd()) return { kind, tables: [] };
  const tables = cursor.list(() => {
    const table = cursor.qualifiedName();
    cursor.optionalNames();
    return table;
  });
  return { kind, tables };
}
