import { sameName } from '../../core/names.js';
import type {
  AlterAction,
  AlterTable,
  Drop,
  DropIndex,
  DropSchema,
  Expression,
  Name,
  RenameSchema,
  TypeName,
} from './ast.js';
import { atIndexDefinition, parseColumnSpec, parseIfNotExists, parseIndexSpec } from './create.js';
import type { Cursor } from './cursor.js';
import { unsupported } from './errors.js';
import { parseExpression } from './expressions.js';
import { parseProperties } from './options.js';
import { parseAlterSchema, parseDropSchema } from './schemas.js';
import { parseTypeName } from './type-names.js';

export function parseDrop(cursor: Cursor): Drop | DropIndex | DropSchema {
  if (cursor.accept('schema')) return parseDropSchema(cursor);
  const object = cursor.acceptAny(['table', 'view', 'index']);
  if (!object) throw cursor.unexpected('TABLE, VIEW, INDEX or SCHEMA');
  if (object === 'index') cursor.accept('concurrently');
  const ifExists = cursor.accept('if', 'exists');
  if (object === 'index') {
    const index = cursor.qualifiedName();
    cursor.refuse(',', 'dropping several indexes in one statement');
    return { kind: 'dropIndex', index, table: cursor.accept('on') ? cursor.qualifiedName() : undefined, ifExists };
  }
  const names = cursor.list(() => cursor.qualifiedName());
  const cascade = cursor.accept('cascade');
  if (!cascade) parseDropBehavior(cursor);
  return { kind: object === 'table' ? 'dropTable' : 'dropView', names, ifExists, cascade };
}

/** RESTRICT is the default, and Doris's FORCE only skips a recycle bin. */
export function parseDropBehavior(cursor: Cursor): void {
  cursor.refuse('cascade', 'CASCADE');
  cursor.acceptAny(['restrict', 'force']);
}

export function parseAlter(cursor: Cursor): AlterTable | RenameSchema {
  if (cursor.accept('schema')) return parseAlterSchema(cursor);
  if (!cursor.accept('table')) throw cursor.unexpected('TABLE or SCHEMA');
  const ifExists = cursor.accept('if', 'exists');
  const table = cursor.qualifiedName();
  const actions = cursor.list(parseActions).flat();
  if (cursor.accept('properties')) actions.push(ACTIONS.set(cursor));
  return { kind: 'alterTable', table, ifExists, actions };
}

function parseActions(cursor: Cursor): AlterAction[] {
  const { position } = cursor.token;
  const verb = cursor.acceptAny(['add', 'drop', 'rename', 'alter', 'modify', 'set']);
  if (!verb) throw cursor.unexpected('ADD, DROP, RENAME, ALTER, MODIFY or SET');
  const { key } = cursor.token;
  if (['constraint', 'primary', 'unique', 'partition', 'rollup'].includes(key)) {
    throw unsupported(cursor.token, `ALTER TABLE ... ${verb.toUpperCase()} ${key.toUpperCase()}`);
  }
  const actions = [ACTIONS[verb](cursor)].flat();
  if (cursor.at('first') || cursor.at('after'))
    throw unsupported(cursor.token, 'FIRST and AFTER, except for adding one column');
  return actions.map((action) => ({ ...action, position }));
}

function parseAdd(cursor: Cursor): AlterAction | AlterAction[] {
  if (atIndexDefinition(cursor) && cursor.accept('index')) {
    const ifNotExists = parseIfNotExists(cursor);
    return { kind: 'addIndex', ifNotExists, index: parseIndexSpec(cursor, cursor.at('(') ? undefined : cursor.name()) };
  }
  cursor.accept('column');
  const ifNotExists = parseIfNotExists(cursor);
  const columns = cursor.at('(') ? cursor.parenthesizedList(parseColumnSpec) : [parseColumnSpec(cursor)];
  const place = columns.length === 1 ? parsePlace(cursor) : undefined;
  return columns.map((column) => ({ kind: 'addColumn', column, ifNotExists, place }));
}

function parsePlace(cursor: Cursor): 'first' | Name | undefined {
  if (cursor.accept('first')) return 'first';
  return cursor.accept('after') ? cursor.name() : undefined;
}

function parseDropPart(cursor: Cursor): AlterAction {
  const part = cursor.acceptAny(['index', 'column']);
  const ifExists = cursor.accept('if', 'exists');
  const name = cursor.name();
  parseDropBehavior(cursor);
  return part === 'index'
    ? { kind: 'dropIndex', index: name, ifExists }
    : { kind: 'dropColumn', column: name, ifExists };
}

/** Doris leaves out TO, for tables and for columns. */
function parseRename(cursor: Cursor): AlterAction {
  if (cursor.accept('to')) return { kind: 'renameTable', to: cursor.name() };
  const isColumn = cursor.accept('column');
  const first = cursor.name();
  if (!cursor.accept('to') && !isColumn) return { kind: 'renameTable', to: first };
  return { kind: 'renameColumn', column: first, to: cursor.name() };
}

function parseAlterColumn(cursor: Cursor): AlterAction {
  cursor.accept('column');
  const column = cursor.name();
  cursor.accept('set', 'data');
  if (cursor.at('set') || cursor.at('drop'))
    throw unsupported(cursor.token, 'ALTER COLUMN other than a change of TYPE');
  cursor.expect('type');
  const type = parseTypeName(cursor);
  const using = cursor.token;
  if (cursor.accept('using') && !isCastOf(parseExpression(cursor), column, type))
    throw unsupported(using, 'ALTER COLUMN ... USING other than a cast of the column to its new type');
  return { kind: 'setColumnType', column, type };
}

function isCastOf(node: Expression, column: Name, type: TypeName): boolean {
  if (node.kind !== 'cast' || node.orNull || node.operand.kind !== 'column' || node.operand.table) return false;
  const spelling = ({ name, modifiers, array }: TypeName): string => [name, ...modifiers, Boolean(array)].join();
  return sameName(node.operand.name, column.name) && spelling(node.type) === spelling(type);
}

function parseModify(cursor: Cursor): AlterAction {
  cursor.refuse('comment', 'ALTER TABLE ... MODIFY COMMENT');
  cursor.accept('column');
  return { kind: 'modifyColumn', column: parseColumnSpec(cursor) };
}

const ACTIONS = {
  add: parseAdd,
  drop: parseDropPart,
  rename: parseRename,
  alter: parseAlterColumn,
  modify: parseModify,
  set: (cursor: Cursor): AlterAction =>
    cursor.accept('schema')
      ? { kind: 'setSchema', to: cursor.name() }
      : { kind: 'setProperties', properties: parseProperties(cursor) },
};
