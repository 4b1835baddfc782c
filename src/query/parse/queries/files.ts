// Files in FROM: a path in quotes, or a call such as `read_csv('a.csv', header = false)`.

import type { Located, Name, Parameter, StringLiteral } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { parseExpression } from '../expressions/expressions.js';
import { parseOptionValue } from '../options.js';

export type FileReader = 'csv' | 'json' | 'parquet';

export interface FileOption extends Name {
  /** One for a plain value, and else the items of a list or the values of a struct. */
  readonly values: readonly string[];
  /** A struct's, as in `{'zip': 'TEXT'}`. */
  readonly keys?: readonly string[];
}

export interface FileCall extends Located {
  /** Absent for a bare path, whose format is detected. */
  readonly reader?: FileReader;
  readonly paths: readonly (StringLiteral | Parameter)[];
  readonly options: readonly FileOption[];
}

const READERS: ReadonlyMap<string, FileReader> = new Map([
  ['read_csv', 'csv'],
  ['read_csv_auto', 'csv'],
  ['read_json', 'json'],
  ['read_json_auto', 'json'],
  ['read_ndjson', 'json'],
  ['read_ndjson_auto', 'json'],
  ['read_parquet', 'parquet'],
  ['parquet_scan', 'parquet'],
]);

export function atFiles(cursor: TokenCursor): boolean {
  return cursor.atString() || (READERS.has(cursor.token.key) && cursor.peek().key === '(');
}

/** Also gives the name that qualifies the columns if there is no alias: the function's, or the file's up to a dot. */
export function parseFiles(cursor: TokenCursor): FileCall & Name {
  const { position, key } = cursor.token;
  if (cursor.atString()) {
    const value = cursor.string();
    const [name] = value.slice(value.lastIndexOf('/') + 1).split('.');
    return { name, paths: [{ kind: 'string', value, position }], options: [], position };
  }
  cursor.take();
  cursor.expect('(');
  const paths = parseOneOrList(cursor, parsePath);
  const options = cursor.accept(',') ? cursor.list(parseFileOption) : [];
  cursor.expect(')');
  return { name: key, reader: READERS.get(key), paths, options, position };
}

function parseOneOrList<T>(cursor: TokenCursor, parseItem: (cursor: TokenCursor) => T): T[] {
  if (!cursor.accept('[') && !cursor.accept('array', '[')) return [parseItem(cursor)];
  const items = cursor.list(parseItem);
  cursor.expect(']');
  return items;
}

function parsePath(cursor: TokenCursor): StringLiteral | Parameter {
  const start = cursor.token;
  const path = parseExpression(cursor);
  if (path.kind === 'string' || path.kind === 'parameter') return path;
  throw unsupported(start, 'a path that is computed; give a string or a parameter');
}

function parseFileOption(cursor: TokenCursor): FileOption {
  const { name, position } = cursor.label();
  cursor.accept(':');
  if (!cursor.accept('=')) throw errorAt({ position }, 'syntax', `an option is written ${name} = value`);
  cursor.accept('>');
  const option = { name: name.toLowerCase(), position };
  if (!cursor.accept('{')) return { ...option, values: parseOneOrList(cursor, parseOptionValue) };
  const members = cursor.list(() => {
    const key = parseOptionValue(cursor);
    cursor.expect(':');
    return { key, value: parseOptionValue(cursor) };
  });
  cursor.expect('}');
  return { ...option, keys: members.map(({ key }) => key), values: members.map(({ value }) => value) };
}
