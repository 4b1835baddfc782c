import { quoteForMessage } from '../../core/text/characters.js';
import type { Option } from './ast.js';
import type { TokenCursor } from './cursor.js';
import { errorAt, unsupported } from './errors.js';
import type { Token } from './lexer.js';

/** A word, number or string, as its text. */
export function parseOptionValue(cursor: TokenCursor): string {
  if (cursor.accept('-')) return `-${cursor.integer()}`;
  const { kind } = cursor.token;
  if (kind === 'word' || kind === 'number') return cursor.take().text;
  if (kind !== 'quoted' && !cursor.atString()) throw cursor.unexpected('a value');
  return cursor.string();
}

/** PostgreSQL's `(name value, name, name (a, b))`. */
export function parseOptionList(cursor: TokenCursor): Option[] {
  return cursor.parenthesizedList(() => {
    const { name, position } = cursor.label();
    let value = 'true';
    if (cursor.at('(')) value = cursor.parenthesizedList(parseOptionValue).join(', ');
    else if (cursor.at('*')) value = cursor.take().text;
    else if (!cursor.at(',') && !cursor.at(')')) value = parseOptionValue(cursor);
    return { name: name.toLowerCase(), value, position };
  });
}

/** Doris's `("name" = "value", ...)`. */
export function parseProperties(cursor: TokenCursor): Option[] {
  return cursor.parenthesizedList(() => {
    const { position } = cursor.token;
    const name = parseOptionValue(cursor).toLowerCase();
    cursor.expect('=');
    return { name, value: parseOptionValue(cursor), position };
  });
}

/** Reads `Set(name value)` and Doris's `SET_VAR(name = value)`. Errors point at the comment. */
export function parseHint(hint: Token): Option[] {
  const { text, position } = hint;
  const setting = /[\s,]*set(?:_var)?\s*\(\s*([\w.]+)(?:\s*=\s*|\s+)(['"]?)([^\s'"()]+)\2\s*\)/iy;
  const options: Option[] = [];
  let end = 0;
  for (let match = setting.exec(text); match; match = setting.exec(text)) {
    options.push({ name: match[1].toLowerCase(), value: match[3], position });
    end = setting.lastIndex;
  }
  const rest = text.slice(end).trim();
  if (/^set/i.test(rest)) throw errorAt(hint, 'syntax', 'a hint is written Set(name value)');
  if (rest) throw unsupported(hint, `the hint ${quoteForMessage(rest)}; the only hint is Set(name value)`);
  return options;
}
