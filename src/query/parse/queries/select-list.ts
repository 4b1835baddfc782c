import type { ColumnReference, Replacement, SelectItem, Star } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { parseExpression } from '../expressions/expressions.js';

/** What may follow a select list, and so shows that its last comma leads to no item. */
const AFTER_LIST: ReadonlySet<string> = new Set(
  'from where group having window order limit offset fetch union intersect except ) ;'.split(' '),
);

export function parseSelectList(cursor: TokenCursor): SelectItem[] {
  const items = [parseSelectItem(cursor)];
  while (cursor.accept(',') && cursor.token.kind !== 'end' && !AFTER_LIST.has(cursor.token.key))
    items.push(parseSelectItem(cursor));
  return items;
}

export function parseSelectItem(cursor: TokenCursor): SelectItem {
  const star = parseStar(cursor);
  if (star) return { expression: withModifiers(cursor, star), alias: undefined };
  const expression = parseExpression(cursor);
  const alias = cursor.accept('as') || cursor.atName() ? cursor.label() : undefined;
  return { expression, alias: alias?.name, position: alias?.position };
}

/** `*`, `table.*` or `schema.table.*`. */
function parseStar(cursor: TokenCursor): Star | undefined {
  const { position } = cursor.token;
  if (cursor.accept('*')) return { kind: 'star', position };
  if (cursor.peek().key !== '.' || !cursor.atName()) return undefined;
  const hasSchema = cursor.peek(3).key === '.';
  if (cursor.peek(hasSchema ? 4 : 2).key !== '*') return undefined;
  const table = hasSchema ? cursor.qualifiedName() : cursor.name();
  cursor.expect('.');
  cursor.expect('*');
  return { kind: 'star', table, position };
}

function withModifiers(cursor: TokenCursor, star: Star): Star {
  const exclude = cursor.accept('exclude') ? oneOrList(cursor, parseExcluded) : undefined;
  const replace = cursor.accept('replace') ? oneOrList(cursor, parseReplacement) : undefined;
  return exclude || replace ? { ...star, exclude, replace, end: cursor.takenEnd } : star;
}

function oneOrList<T>(cursor: TokenCursor, item: (cursor: TokenCursor) => T): T[] {
  return cursor.at('(') ? cursor.parenthesizedList(item) : [item(cursor)];
}

function parseExcluded(cursor: TokenCursor): ColumnReference {
  const first = cursor.name();
  if (!cursor.accept('.')) return { kind: 'column', ...first };
  return { kind: 'column', name: cursor.label().name, table: first, position: first.position };
}

function parseReplacement(cursor: TokenCursor): Replacement {
  const start = cursor.token.position;
  const expression = parseExpression(cursor);
  const span = [start, cursor.takenEnd] as const;
  cursor.expect('as');
  return { expression, column: cursor.label(), span };
}
