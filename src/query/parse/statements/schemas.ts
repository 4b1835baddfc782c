import type { CreateSchema, DropSchema, RenameSchema } from '../ast.js';
import type { TokenCursor } from '../cursor.js';

const AUTHORIZATION = 'CREATE SCHEMA ... AUTHORIZATION, since there are no roles';

export function parseCreateSchema(cursor: TokenCursor, ifNotExists: boolean): CreateSchema {
  cursor.refuse('authorization', AUTHORIZATION);
  const schema = cursor.name();
  cursor.refuse('authorization', AUTHORIZATION);
  cursor.refuse('create', 'statements within CREATE SCHEMA; run each on its own');
  return { kind: 'createSchema', schema, ifNotExists };
}

export function parseDropSchema(cursor: TokenCursor): DropSchema {
  const ifExists = cursor.accept('if', 'exists');
  const schemas = cursor.list(() => cursor.name());
  return { kind: 'dropSchema', schemas, ifExists, cascade: cursor.acceptAny(['cascade', 'restrict']) === 'cascade' };
}

export function parseAlterSchema(cursor: TokenCursor): RenameSchema {
  const schema = cursor.name();
  cursor.refuse('owner', 'ALTER SCHEMA ... OWNER TO, since there are no roles');
  cursor.expect('rename');
  cursor.expect('to');
  return { kind: 'renameSchema', schema, to: cursor.name() };
}
