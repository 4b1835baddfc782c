import type { TypeName } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';

export function parseTypeName(cursor: TokenCursor): TypeName {
  const { position } = cursor.token;
  if (cursor.accept('array', '<')) {
    const element = cursor.at('array') ? undefined : parseTypeName(cursor);
    if (!element || element.array) throw unsupported({ position }, 'arrays of arrays');
    cursor.expect('>');
    return { ...element, array: true, position };
  }
  cursor.accept('pg_catalog', '.');
  if (!cursor.atName()) throw cursor.unexpected('a type');
  let name = cursor.name().name.toLowerCase();
  if (name === 'double' && cursor.accept('precision')) name += ' precision';
  if ((name === 'character' || name === 'char') && cursor.accept('varying')) name = 'character varying';
  // Doris's VARCHAR(*) has no limit.
  if (name === 'varchar' && cursor.accept('(', '*')) cursor.expect(')');
  const modifiers = cursor.at('(') ? cursor.parenthesizedList(() => cursor.integer()) : [];
  if (cursor.accept('without', 'time')) cursor.expect('zone');
  else if (cursor.accept('with', 'time') && cursor.expect('zone')) name += ' with time zone';
  cursor.refuse('unsigned', 'unsigned integers');
  const array = cursor.accept('array') || cursor.at('[');
  if (array && cursor.accept('[')) {
    // As in PostgreSQL, a stated length binds nothing.
    if (!cursor.at(']')) cursor.integer();
    cursor.expect(']');
    cursor.refuse('[', 'arrays of arrays');
  }
  return { name, modifiers, array, position };
}
