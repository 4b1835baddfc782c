import { TEMPORARY_SCHEMA } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type {
  ColumnDeclaration,
  CreateIndex,
  CreateTable,
  CreateTableAs,
  CreateView,
  DefaultSpec,
  IndexDeclaration,
  Name,
  Option,
  QualifiedName,
  StatementBody,
  TableKey,
  TableOptions,
} from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { Precedence, parseExpression } from '../expressions/expressions.js';
import { parseTypeName } from '../expressions/type-names.js';
import { parseProperties } from '../options.js';
import { atQuery, parseDirection, parseQuery } from '../queries/queries.js';
import { parseIdentity, withoutSerial } from './identity.js';
import { parseCreateSchema } from './schemas.js';

export function parseCreate(cursor: TokenCursor): StatementBody {
  const orReplace = cursor.accept('or', 'replace');
  const temporary = ['temp', 'temporary'].some(
    (word) => cursor.accept(word) || cursor.accept('local', word) || cursor.accept('global', word),
  );
  if (cursor.accept('view')) return parseCreateView(cursor, orReplace, temporary);
  if (temporary ? cursor.expect('table') : cursor.accept('table'))
    return parseCreateTable(cursor, orReplace, temporary);
  if (!orReplace && cursor.accept('index')) return parseCreateIndex(cursor);
  if (!orReplace && cursor.accept('schema')) return parseCreateSchema(cursor, parseIfNotExists(cursor));
  cursor.refuse('unique', 'unique indexes; give the table a PRIMARY KEY');
  throw cursor.unexpected('TABLE, VIEW, INDEX or SCHEMA');
}

export function parseIfNotExists(cursor: TokenCursor): boolean {
  return cursor.accept('if', 'not') && cursor.expect('exists');
}

function parseCreateView(cursor: TokenCursor, orReplace: boolean, temporary: boolean): CreateView {
  const ifNotExists = parseIfNotExists(cursor);
  const view = temporary ? parseTemporaryName(cursor) : cursor.qualifiedName();
  const columnNames = cursor.optionalNames();
  cursor.expect('as');
  const start = cursor.token;
  const query = parseQuery(cursor);
  if (cursor.parameterCount > 0) throw errorAt(start, 'invalid', 'a view cannot take parameters');
  const queryText = cursor.sql.slice(start.position, cursor.takenEnd);
  return { kind: 'createView', view, orReplace, ifNotExists, columnNames, query, queryText };
}

function parseCreateIndex(cursor: TokenCursor): CreateIndex {
  // Every index is built while writes go on.
  cursor.accept('concurrently');
  const ifNotExists = parseIfNotExists(cursor);
  const name = cursor.at('on') ? undefined : cursor.name();
  cursor.expect('on');
  const table = cursor.qualifiedName();
  return { kind: 'createIndex', table, ifNotExists, index: parseIndexSpec(cursor, name) };
}

/** What follows an index's name, or its table's. */
export function parseIndexSpec(cursor: TokenCursor, name: Name | undefined): IndexDeclaration {
  const { position } = name ?? cursor.token;
  const leadingMethod = parseIndexMethod(cursor);
  const [column, second] = cursor.parenthesizedList(parseIndexColumn);
  if (second)
    throw unsupported(second, 'an index on several columns; create one index on each, and queries combine them');
  const include = cursor.accept('include') ? cursor.parenthesizedList(() => cursor.name()) : [];
  const method = leadingMethod ?? parseIndexMethod(cursor);
  const properties = cursor.accept('properties') ? parseProperties(cursor) : [];
  cursor.refuse('with', 'index storage parameters');
  cursor.refuse('where', 'partial indexes');
  return { name: name?.name, column, include, method, properties, comment: parseComment(cursor), position };
}

function parseIndexMethod(cursor: TokenCursor): Name | undefined {
  if (!cursor.accept('using')) return undefined;
  const { name, position } = cursor.name();
  return { name: name.toLowerCase(), position };
}

function parseIndexColumn(cursor: TokenCursor): Name {
  const column = parseExpression(cursor);
  if (column.kind !== 'column' || column.table) throw unsupported(column, 'indexes on expressions');
  parseDirection(cursor);
  return { name: column.name, position: column.position };
}

function parseComment(cursor: TokenCursor): string | undefined {
  if (!cursor.accept('comment')) return undefined;
  cursor.accept('=');
  return cursor.string();
}

interface TableElements {
  readonly columns: ColumnDeclaration[];
  readonly indexes: IndexDeclaration[];
  readonly keys: TableKey[];
}

function parseTemporaryName(cursor: TokenCursor): QualifiedName {
  const name = cursor.qualifiedName();
  if ((name.schema?.toLowerCase() ?? TEMPORARY_SCHEMA) === TEMPORARY_SCHEMA)
    return { ...name, schema: TEMPORARY_SCHEMA };
  throw errorAt(name, 'invalid', `a temporary table or view can be in no schema but ${TEMPORARY_SCHEMA}`, '42P16');
}

function parseCreateTable(cursor: TokenCursor, orReplace: boolean, temporary: boolean): CreateTable | CreateTableAs {
  const ifNotExists = parseIfNotExists(cursor);
  const table = temporary ? parseTemporaryName(cursor) : cursor.qualifiedName();
  if (orReplace && ifNotExists) throw errorAt(table, 'invalid', 'give OR REPLACE or IF NOT EXISTS, not both');
  cursor.refuse('like', 'CREATE TABLE ... LIKE');
  const elements: TableElements = { columns: [], indexes: [], keys: [] };
  if (cursor.at('(') && ![',', ')'].includes(cursor.peek(2).key)) {
    cursor.parenthesizedList(() => parseTableElement(cursor, elements));
    const { columns, indexes, keys } = elements;
    return { kind: 'createTable', table, ifNotExists, orReplace, columns, indexes, ...parseTableOptions(cursor, keys) };
  }
  const columnNames = cursor.optionalNames();
  const options = parseTableOptions(cursor, []);
  if (!cursor.accept('as') && !atQuery(cursor)) throw cursor.unexpected('columns with their types, or AS');
  const query = parseQuery(cursor);
  const withData = !cursor.accept('with', 'no');
  if (withData) cursor.accept('with', 'data');
  else cursor.expect('data');
  return { kind: 'createTableAs', table, ifNotExists, orReplace, columnNames, query, withData, ...options };
}

function parseTableElement(cursor: TokenCursor, { columns, indexes, keys }: TableElements): void {
  const name = parseConstraintName(cursor);
  const { position } = cursor.token;
  cursor.refuse('unique', UNIQUE_CONSTRAINTS);
  cursor.refuse('like', 'CREATE TABLE ... LIKE');
  if (cursor.accept('primary', 'key')) keys.push({ ...parseKeyColumns(cursor, 'primary', position), name });
  else if (atIndexDefinition(cursor) && cursor.accept('index')) {
    indexes.push(parseIndexSpec(cursor, cursor.at('(') ? undefined : cursor.name()));
  } else columns.push(parseColumnSpec(cursor, keys));
}

export function parseConstraintName(cursor: TokenCursor): string | undefined {
  return cursor.accept('constraint') ? cursor.name().name : undefined;
}

/** Tells `INDEX i (c)` from a column such as `index VARCHAR(8)`. */
export function atIndexDefinition(cursor: TokenCursor): boolean {
  if (!cursor.at('index')) return false;
  if (cursor.peek().key === '(' || cursor.peek().key === 'if' || cursor.peek(2).key === 'using') return true;
  return cursor.peek(2).key === '(' && cursor.peek(3).kind !== 'number';
}

export const UNIQUE_CONSTRAINTS = 'UNIQUE constraints; use PRIMARY KEY, or UNIQUE KEY (...) after the columns';
const AGGREGATIONS = ['sum', 'min', 'max', 'replace', 'replace_if_not_null'] as const;
const MISSING_COLUMN_CLAUSES = ['hll_union', 'bitmap_union', 'quantile_union', 'collate'];

/** A PRIMARY KEY on the column goes to `keys`, and is refused if there is none to take it. */
export function parseColumnSpec(cursor: TokenCursor, keys?: TableKey[]): ColumnDeclaration {
  const name = cursor.name();
  let column: ColumnDeclaration = { ...name, ...withoutSerial(parseTypeName(cursor)), notNull: false };
  for (;;) {
    const constraint = parseConstraintName(cursor);
    const { key, position } = cursor.token;
    cursor.refuse('unique', UNIQUE_CONSTRAINTS);
    if (MISSING_COLUMN_CLAUSES.includes(key)) throw unsupported(cursor.token, `${key.toUpperCase()} on a column`);
    if (!keys) cursor.refuse('primary', 'changing the key of a table');
    if ((column.default || column.identity) && ['default', 'generated', 'auto_increment'].includes(key))
      throw errorAt(cursor.token, 'syntax', `column ${quoteForMessage(name.name)} has a default already`);
    const identity = parseIdentity(cursor);
    const aggregation = identity ? undefined : cursor.acceptAny(AGGREGATIONS);
    if (identity) column = { ...column, identity };
    else if (aggregation) column = { ...column, aggregation };
    else if (cursor.accept('not', 'null')) column = { ...column, notNull: true };
    else if (cursor.accept('default')) column = { ...column, default: parseDefault(cursor) };
    else if (cursor.at('comment')) column = { ...column, comment: parseComment(cursor) };
    else if (cursor.accept('primary', 'key'))
      keys?.push({ model: 'primary', columns: [name], name: constraint, position });
    else if (!cursor.accept('null')) return column;
  }
}

export function parseDefault(cursor: TokenCursor): DefaultSpec {
  const { kind, position } = cursor.token;
  const expression: DefaultSpec['expression'] =
    kind === 'quoted'
      ? { kind: 'string', value: cursor.string(), position }
      : parseExpression(cursor, Precedence.Membership);
  return { expression, text: cursor.sql.slice(position, cursor.takenEnd) };
}

export function parseKeyColumns(cursor: TokenCursor, model: TableKey['model'], position: number): TableKey {
  return { model, columns: cursor.parenthesizedList(() => cursor.name()), position };
}

function parseTableOptions(cursor: TokenCursor, keys: TableKey[]): TableOptions {
  let comment: string | undefined;
  let properties: Option[] = [];
  for (;;) {
    const { key, position } = cursor.token;
    if (['partition', 'auto', 'rollup', 'cluster', 'inherits'].includes(key)) {
      throw unsupported(cursor.token, `${key.toUpperCase()} in CREATE TABLE`);
    }
    const model = cursor.acceptAny(['duplicate', 'unique', 'aggregate', 'primary']);
    if (model && cursor.expect('key')) keys.push(parseKeyColumns(cursor, model, position));
    else if (key === 'comment') comment = parseComment(cursor);
    else if (cursor.accept('engine')) parseEngine(cursor);
    else if (cursor.accept('on', 'commit')) parseOnCommit(cursor);
    else if (cursor.accept('distributed', 'by')) parseDistribution(cursor);
    else if (cursor.acceptAny(['properties', 'with'])) properties = properties.concat(parseProperties(cursor));
    else break;
  }
  if (keys.length > 1) throw errorAt(keys[1], 'invalid', 'a table has only one key', '42P16');
  return { key: keys[0], comment, properties };
}

function parseOnCommit(cursor: TokenCursor): void {
  if (!cursor.accept('preserve', 'rows')) throw unsupported(cursor.token, 'ON COMMIT other than PRESERVE ROWS');
}

function parseEngine(cursor: TokenCursor): void {
  cursor.accept('=');
  const engine = cursor.name();
  if (engine.name.toLowerCase() !== 'olap') throw unsupported(engine, 'engines other than OLAP');
}

function parseDistribution(cursor: TokenCursor): void {
  if (!cursor.accept('random') && cursor.expect('hash')) cursor.parenthesizedList(() => cursor.name());
  if (cursor.accept('buckets') && !cursor.accept('auto')) cursor.integer();
}
