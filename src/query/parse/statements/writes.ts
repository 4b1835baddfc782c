import type {
  Assignment,
  CopyFrom,
  CopyTo,
  Delete,
  Insert,
  Name,
  OnConflict,
  Option,
  QualifiedName,
  Select,
  SelectItem,
  StatementBody,
  Update,
} from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { parseExpression, parseExpressionAfter } from '../expressions/expressions.js';
import { parseOptionList } from '../options.js';
import { parseFrom } from '../queries/from.js';
import { atList, parseQuery } from '../queries/queries.js';
import { parseSelectItem } from '../queries/select-list.js';
import { parseDropBehavior } from './alter.js';

export function parseInsert(cursor: TokenCursor): Insert {
  cursor.refuse('overwrite', 'INSERT OVERWRITE');
  cursor.expect('into');
  const table = cursor.qualifiedName();
  const alias = cursor.accept('as') ? cursor.name() : undefined;
  const rows = parseInsertedRows(cursor);
  const onConflict = cursor.at('on') ? parseOnConflict(cursor) : undefined;
  return { kind: 'insert', table, alias, ...rows, onConflict, returning: parseReturning(cursor) };
}

function parseInsertedRows(cursor: TokenCursor): Pick<Insert, 'columns' | 'source' | 'overriding'> {
  if (cursor.accept('default', 'values')) return { columns: [], source: { kind: 'values', rows: [[]] } };
  const columns = atList(cursor) ? cursor.optionalNames() : undefined;
  const overriding = (['system', 'user'] as const).find((whose) => cursor.accept('overriding', whose));
  if (overriding) cursor.expect('value');
  return { columns, overriding, source: parseQuery(cursor) };
}

function parseOnConflict(cursor: TokenCursor): OnConflict {
  const { position } = cursor.take();
  cursor.refuse('duplicate', 'ON DUPLICATE KEY UPDATE; write ON CONFLICT (key) DO UPDATE');
  cursor.expect('conflict');
  const constraint = cursor.accept('on', 'constraint') ? cursor.name() : undefined;
  const columns = !constraint && cursor.at('(') ? cursor.parenthesizedList(parseConflictColumn) : undefined;
  cursor.refuse('where', 'partial indexes, which a WHERE before DO chooses among');
  cursor.expect('do');
  if (cursor.accept('nothing')) return { columns, constraint, position };
  if (!cursor.accept('update')) throw cursor.unexpected('NOTHING or UPDATE');
  const update = { assignments: parseAssignments(cursor), where: parseExpressionAfter(cursor, 'where') };
  return { columns, constraint, update, position };
}

function parseConflictColumn(cursor: TokenCursor): Name {
  if (cursor.at('(') || cursor.peek().key === '(')
    throw unsupported(cursor.token, 'an expression as the key of ON CONFLICT');
  return cursor.name();
}

export function parseUpdate(cursor: TokenCursor): Update {
  const table = cursor.qualifiedName();
  const alias = cursor.at('set') ? undefined : parseTargetAlias(cursor);
  const assignments = parseAssignments(cursor);
  const from = cursor.accept('from') ? parseFrom(cursor) : undefined;
  const where = parseExpressionAfter(cursor, 'where');
  return { kind: 'update', table, alias, assignments, from, where, returning: parseReturning(cursor) };
}

function parseAssignments(cursor: TokenCursor): Assignment[] {
  cursor.expect('set');
  return cursor.list(() => {
    const listed = cursor.optionalNames();
    const columns = listed ?? [cursor.name()];
    cursor.expect('=');
    const value = parseExpression(cursor);
    if (listed && (value.kind === 'row' || value.kind === 'subquery')) return { columns, source: value };
    if (columns.length > 1) throw errorAt(value, 'syntax', 'a list of columns takes a list of values or a subquery');
    return { columns, source: { kind: 'row', items: [value], position: value.position } };
  });
}

export function parseDelete(cursor: TokenCursor): Delete {
  cursor.expect('from');
  const table = cursor.qualifiedName();
  cursor.refuse('partition', 'partitions');
  const alias = parseTargetAlias(cursor);
  const from = cursor.accept('using') ? parseFrom(cursor) : undefined;
  const where = parseExpressionAfter(cursor, 'where');
  return { kind: 'delete', table, alias, from, where, returning: parseReturning(cursor) };
}

function parseReturning(cursor: TokenCursor): SelectItem[] | undefined {
  return cursor.accept('returning') ? cursor.list(parseSelectItem) : undefined;
}

function parseTargetAlias(cursor: TokenCursor): Name | undefined {
  return cursor.accept('as') || cursor.atName() ? cursor.name() : undefined;
}

export function parseTruncate(cursor: TokenCursor): StatementBody {
  cursor.accept('table');
  const tables = cursor.list(() => cursor.qualifiedName());
  const restartIdentity = cursor.accept('restart', 'identity');
  if (!restartIdentity) cursor.accept('continue', 'identity');
  // With no foreign keys, CASCADE reaches no other table.
  if (!cursor.accept('cascade')) parseDropBehavior(cursor);
  return { kind: 'truncate', tables, restartIdentity };
}

export function parseCopy(cursor: TokenCursor): CopyFrom | CopyTo {
  if (cursor.at('(')) {
    const query = cursor.parenthesized(parseQuery);
    cursor.expect('to');
    return { kind: 'copyTo', query, ...parseCopyEnd(cursor, 'stdout') };
  }
  // A table may be named binary, but then no second name follows.
  if (cursor.at('binary') && !['(', '.', 'from', 'to'].includes(cursor.peek().key))
    throw unsupported(cursor.token, 'COPY BINARY; write (FORMAT binary)');
  const table = cursor.qualifiedName();
  const columns = cursor.optionalNames();
  if (cursor.accept('to'))
    return { kind: 'copyTo', query: selectColumns(table, columns), ...parseCopyEnd(cursor, 'stdout') };
  if (!cursor.accept('from')) throw cursor.unexpected('FROM or TO');
  return { kind: 'copyFrom', table, columns, ...parseCopyEnd(cursor, 'stdin') };
}

export function selectColumns(table: QualifiedName, columns: readonly Name[] | undefined): Select {
  const items = columns?.map((column): SelectItem => ({ expression: { kind: 'column', ...column } }));
  return { kind: 'select', items: items ?? [{ expression: { kind: 'star' } }], from: { kind: 'table', table } };
}

function parseCopyEnd(cursor: TokenCursor, stream: 'stdin' | 'stdout'): Pick<CopyTo, 'file' | 'options'> {
  cursor.refuse('program', 'COPY with PROGRAM');
  const file = cursor.accept(stream) ? null : cursor.string();
  cursor.accept('with');
  const options = cursor.at('(') ? parseOptionList(cursor) : parseOldCopyOptions(cursor);
  cursor.refuse('where', 'COPY ... WHERE');
  return { file, options };
}

function parseOldCopyOptions(cursor: TokenCursor): Option[] {
  const options: Option[] = [];
  for (;;) {
    const { position } = cursor.token;
    if (cursor.at('force')) throw unsupported(cursor.token, 'the FORCE options of COPY');
    const word = cursor.acceptAny(['csv', 'binary', 'header', 'delimiter', 'null', 'quote', 'escape', 'encoding']);
    if (!word) return options;
    if (word === 'csv' || word === 'binary') options.push({ name: 'format', value: word, position });
    else if (word === 'header') options.push({ name: word, value: 'true', position });
    else {
      cursor.accept('as');
      options.push({ name: word, value: cursor.string(), position });
    }
  }
}
