import type { TypeName } from './ast.js';
import type { Cursor } from './cursor.js';

export function parseTypeName(cursor: Cursor): TypeName {
  const { position } = cursor.token;
  cursor.accept('pg_catalog', '.');
  if (!cursor.atName()) throw cursor.unexpected('a type');
  let name = cursor.name().name.toLowerCase();
  if (name === 'double' && cursor.accept('precision')) name += ' precision';
  if ((name === 'character' || name === 'char') && cursor.accept('varying')) name = 'character varying';
  const modifiers = cursor.at('(') ? cursor.parenthesizedList(() => cursor.integer()) : [];
  if (cursor.accept('without', 'time')) cursor.expect('zone');
  else if (cursor.accept('with', 'time') && cursor.expect('zone')) name += ' with time zone';
  cursor.refuse('unsigned', 'unsigned integers');
  return { name, modifiers, position };
}
