import type { Comment, Name, QualifiedName } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';

/** `COMMENT ON {TABLE t | COLUMN t.c} IS {'text' | NULL}`, after its first word. */
export function parseCommentOn(cursor: TokenCursor): Comment {
  cursor.expect('on');
  const { token } = cursor;
  const object = cursor.acceptAny(['table', 'column']);
  if (!object && token.kind === 'word') throw unsupported(token, `COMMENT ON ${token.key.toUpperCase()}`);
  if (!object) throw cursor.unexpected('TABLE or COLUMN');
  const target = object === 'table' ? { table: cursor.qualifiedName() } : parseColumnPath(cursor);
  cursor.expect('is');
  return { kind: 'comment', ...target, comment: cursor.accept('null') ? '' : cursor.string() };
}

function parseColumnPath(cursor: TokenCursor): { table: QualifiedName; column: Name } {
  const path = cursor.qualifiedName();
  if (path.schema === undefined) throw cursor.unexpected('a dot and the name of a column');
  if (cursor.accept('.')) return { table: path, column: cursor.label() };
  const { schema, name, position } = path;
  return { table: { name: schema, position }, column: { name, position } };
}
