import { sameName } from '../../../core/names.js';
import type {
  AlterAction,
  AlterTable,
  ColumnDeclaration,
  Drop,
  DropIndex,
  DropSchema,
  Expression,
  Name,
  RenameSchema,
  TableKey,
  TypeName,
} from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import { parseExpression } from '../expressions/expressions.js';
import { parseTypeName } from '../expressions/type-names.js';
import { parseProperties } from '../options.js';
import {
  atIndexDefinition,
  parseColumnSpec,
  parseConstraintName,
  parseDefault,
  parseIfNotExists,
  parseIndexSpec,
  parseKeyColumns,
  UNIQUE_CONSTRAINTS,
} from './create.js';
import { parseGeneration, parseIdentity, parseWholeNumber } from './identity.js';
import { parseAlterSchema, parseDropSchema } from './schemas.js';

export function parseDrop(cursor: TokenCursor): Drop | DropIndex | DropSchema {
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
export function parseDropBehavior(cursor: TokenCursor): void {
  cursor.refuse('cascade', 'CASCADE');
  cursor.acceptAny(['restrict', 'force']);
}

const VERBS = ['add', 'drop', 'rename', 'alter', 'modify', 'set'] as const;

export function parseAlter(cursor: TokenCursor): AlterTable | RenameSchema {
  if (cursor.accept('schema')) return parseAlterSchema(cursor);
  if (!cursor.accept('table')) throw cursor.unexpected('TABLE or SCHEMA');
  const ifExists = cursor.accept('if', 'exists');
  // No table inherits from another, so ONLY changes nothing.
  if (cursor.at('only') && !VERBS.some((verb) => cursor.at('only', verb))) cursor.take();
  const table = cursor.qualifiedName();
  const actions = cursor.list(parseActions).flat();
  if (cursor.accept('properties')) actions.push(ACTIONS.set(cursor));
  return { kind: 'alterTable', table, ifExists, actions };
}

function parseActions(cursor: TokenCursor): AlterAction[] {
  const { position } = cursor.token;
  const verb = cursor.acceptAny(VERBS);
  if (!verb) throw cursor.unexpected('ADD, DROP, RENAME, ALTER, MODIFY or SET');
  const { key } = cursor.token;
  const isConstraint = ['constraint', 'primary', 'unique'].includes(key);
  if (isConstraint && verb === 'add') return [{ kind: 'addPrimaryKey', key: parseAddedKey(cursor), position }];
  if ((isConstraint && !(verb === 'drop' && key === 'constraint')) || key === 'partition' || key === 'rollup') {
    throw unsupported(cursor.token, `ALTER TABLE ... ${verb.toUpperCase()} ${key.toUpperCase()}`);
  }
  const actions = [ACTIONS[verb](cursor)].flat();
  if (cursor.at('first') || cursor.at('after'))
    throw unsupported(cursor.token, 'FIRST and AFTER, except for adding one column');
  return actions.map((action) => ({ ...action, position }));
}

function parseAddedKey(cursor: TokenCursor): TableKey {
  const name = parseConstraintName(cursor);
  const { position } = cursor.token;
  cursor.refuse('unique', UNIQUE_CONSTRAINTS);
  if (!cursor.accept('primary', 'key')) throw cursor.unexpected('PRIMARY KEY');
  return { ...parseKeyColumns(cursor, 'primary', position), name };
}

function parseAdd(cursor: TokenCursor): AlterAction | AlterAction[] {
  if (atIndexDefinition(cursor) && cursor.accept('index')) {
    const ifNotExists = parseIfNotExists(cursor);
    return { kind: 'addIndex', ifNotExists, index: parseIndexSpec(cursor, cursor.at('(') ? undefined : cursor.name()) };
  }
  cursor.accept('column');
  const ifNotExists = parseIfNotExists(cursor);
  const keys: TableKey[] = [];
  const parseColumn = (): ColumnDeclaration => parseColumnSpec(cursor, ifNotExists ? undefined : keys);
  const columns = cursor.at('(') ? cursor.parenthesizedList(parseColumn) : [parseColumn()];
  const place = columns.length === 1 ? parsePlace(cursor) : undefined;
  return [
    ...columns.map((column): AlterAction => ({ kind: 'addColumn', column, ifNotExists, place })),
    ...keys.map((key): AlterAction => ({ kind: 'addPrimaryKey', key })),
  ];
}

function parsePlace(cursor: TokenCursor): 'first' | Name | undefined {
  if (cursor.accept('first')) return 'first';
  return cursor.accept('after') ? cursor.name() : undefined;
}

function parseDropPart(cursor: TokenCursor): AlterAction {
  const part = cursor.acceptAny(['index', 'column', 'constraint']);
  const ifExists = cursor.accept('if', 'exists');
  const name = cursor.name();
  // Nothing can depend on a key.
  if (part !== 'constraint' || !cursor.accept('cascade')) parseDropBehavior(cursor);
  if (part === 'constraint') return { kind: 'dropConstraint', constraint: name, ifExists };
  return part === 'index'
    ? { kind: 'dropIndex', index: name, ifExists }
    : { kind: 'dropColumn', column: name, ifExists };
}

/** Doris leaves out TO, for tables and for columns. */
function parseRename(cursor: TokenCursor): AlterAction {
  if (cursor.accept('to')) return { kind: 'renameTable', to: cursor.name() };
  const isColumn = cursor.accept('column');
  const first = cursor.name();
  if (!cursor.accept('to') && !isColumn) return { kind: 'renameTable', to: first };
  return { kind: 'renameColumn', column: first, to: cursor.name() };
}

function parseAlterColumn(cursor: TokenCursor): AlterAction {
  cursor.accept('column');
  const column = cursor.name();
  if (!cursor.accept('set', 'data') && !cursor.at('type')) return parseColumnConstraint(cursor, column);
  cursor.expect('type');
  const type = parseTypeName(cursor);
  const using = cursor.token;
  if (cursor.accept('using') && !isCastOf(parseExpression(cursor), column, type))
    throw unsupported(using, 'ALTER COLUMN ... USING other than a cast of the column to its new type');
  return { kind: 'setColumnType', column, type };
}

function parseColumnConstraint(cursor: TokenCursor, column: Name): AlterAction {
  if (cursor.accept('restart')) {
    const isStated = cursor.accept('with') || cursor.at('-') || cursor.token.kind === 'number';
    return { kind: 'restart', column, next: isStated ? parseWholeNumber(cursor) : undefined };
  }
  const verb = cursor.acceptAny(['set', 'drop', 'add']);
  if (!verb) throw cursor.unexpected('TYPE, SET, DROP, ADD or RESTART');
  if (verb === 'add') {
    const identity = parseIdentity(cursor);
    if (identity) return { kind: 'addIdentity', column, identity };
    throw cursor.unexpected('GENERATED');
  }
  const isSet = verb === 'set';
  if (cursor.accept('not', 'null')) return { kind: 'setNullable', column, nullable: !isSet };
  if (cursor.accept('default'))
    return { kind: 'setDefault', column, default: isSet ? parseDefault(cursor) : undefined };
  if (isSet && cursor.accept('generated')) return { kind: 'setGenerated', column, generation: parseGeneration(cursor) };
  if (!isSet && cursor.accept('identity'))
    return { kind: 'dropIdentity', column, ifExists: cursor.accept('if', 'exists') };
  if (cursor.atStatementEnd()) throw cursor.unexpected('DEFAULT or NOT NULL');
  throw unsupported(cursor.token, `ALTER COLUMN ... ${verb.toUpperCase()} ${cursor.token.key.toUpperCase()}`);
}

function isCastOf(node: Expression, column: Name, type: TypeName): boolean {
  if (node.kind !== 'cast' || node.orNull || node.operand.kind !== 'column' || node.operand.table) return false;
  const spelling = ({ name, modifiers, array }: TypeName): string => [name, ...modifiers, Boolean(array)].join();
  return sameName(node.operand.name, column.name) && spelling(node.type) === spelling(type);
}

function parseModify(cursor: TokenCursor): AlterAction {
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
  set: (cursor: TokenCursor): AlterAction =>
    cursor.accept('schema')
      ? { kind: 'setSchema', to: cursor.name() }
      : { kind: 'setProperties', properties: parseProperties(cursor) },
};
