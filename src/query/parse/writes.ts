import { parseDropBehavior } from './alter.js';
import type {
  CopyFrom,
  CopyTo,
  Delete,
  Insert,
  Name,
  Option,
  QualifiedName,
  Select,
  SelectItem,
  StatementBody,
  Update,
} from './ast.js';
import type { Cursor } from './cursor.js';
import { unsupported } from './errors.js';
import { parseExpression, parseExpressionAfter } from './expressions.js';
import { parseOptionList } from './options.js';
import { atList, parseQuery } from './queries.js';

export function parseInsert(cursor: Cursor): Insert {
  cursor.refuse('overwrite', 'INSERT OVERWRITE');
  cursor.expect('into');
  const table = cursor.qualifiedName();
  if (cursor.accept('default', 'values')) {
    return { kind: 'insert', table, columns: [], source: { kind: 'values', rows: [[]] } };
  }
  const columns = atList(cursor) ? cursor.optionalNames() : undefined;
  const source = parseQuery(cursor);
  cursor.refuse('on', 'ON CONFLICT and ON DUPLICATE KEY; a UNIQUE KEY table keeps the last row written');
  return { kind: 'insert', table, columns, source };
}

export function parseUpdate(cursor: Cursor): Update {
  const table = cursor.qualifiedName();
  const alias = cursor.at('set') ? undefined : parseTargetAlias(cursor);
  cursor.expect('set');
  const assignments = cursor.list(() => {
    cursor.refuse('(', 'assigning to a list of columns');
    const column = cursor.name();
    cursor.expect('=');
    return { column, value: parseExpression(cursor) };
  });
  cursor.refuse('from', 'UPDATE ... FROM; use a subquery');
  return { kind: 'update', table, alias, assignments, where: parseExpressionAfter(cursor, 'where') };
}

export function parseDelete(cursor: Cursor): Delete {
  cursor.expect('from');
  const table = cursor.qualifiedName();
  cursor.refuse('partition', 'partitions');
  const alias = parseTargetAlias(cursor);
  cursor.refuse('using', 'DELETE ... USING; use a subquery');
  return { kind: 'delete', table, alias, where: parseExpressionAfter(cursor, 'where') };
}

function parseTargetAlias(cursor: Cursor): Name | undefined {
  return cursor.accept('as') || cursor.atName() ? cursor.name() : undefined;
}

export function parseTruncate(cursor: Cursor): StatementBody {
  cursor.accept('table');
  const tables = cursor.list(() => cursor.qualifiedName());
  parseDropBehavior(cursor);
  return { kind: 'truncate', tables };
}

export function parseCopy(cursor: Cursor): CopyFrom | CopyTo {
  if (cursor.at('(')) {
    const query = cursor.parenthesized(parseQuery);
    cursor.expect('to');
    return { kind: 'copyTo', query, ...parseCopyEnd(cursor, 'stdout') };
  }
  // A table may be named binary, but then no second name follows.
  if (cursor.at('binary') && !['(', '.', 'from', 'to'].includes(cursor.peek().key))
    throw unsupported(cursor.token, 'binary COPY');
  const table = cursor.qualifiedName();
  const columns = cursor.optionalNames();
  if (cursor.accept('to'))
    return { kind: 'copyTo', query: selectFrom(table, columns), ...parseCopyEnd(cursor, 'stdout') };
  if (!cursor.accept('from')) throw cursor.unexpected('FROM or TO');
  return { kind: 'copyFrom', table, columns, ...parseCopyEnd(cursor, 'stdin') };
}

function selectFrom(table: QualifiedName, columns: readonly Name[] | undefined): Select {
  const items = columns?.map((column): SelectItem => ({ expression: { kind: 'column', ...column } }));
  return { kind: 'select', items: items ?? [{ expression: { kind: 'star' } }], from: { kind: 'table', table } };
}

function parseCopyEnd(cursor: Cursor, stream: 'stdin' | 'stdout'): Pick<CopyTo, 'file' | 'options'> {
  cursor.refuse('program', 'COPY with PROGRAM');
  const file = cursor.accept(stream) ? null : cursor.string();
  cursor.accept('with');
  const options = cursor.at('(') ? parseOptionList(cursor) : parseOldCopyOptions(cursor);
  cursor.refuse('where', 'COPY ... WHERE');
  return { file, options };
}

function parseOldCopyOptions(cursor: Cursor): Option[] {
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
