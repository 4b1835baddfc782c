import type { Case, Cast, ColumnReference, Expression, Located, Name, TypeName } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { atQuery, continueQuery, parseQuery, parseTestedQuery } from '../queries/queries.js';
import { parseCall } from './calls.js';
import { Precedence, parseExpression, parseExpressionAfter } from './expressions.js';
import { parseTypeName } from './type-names.js';

/** An operand: an expression with no operator around it. */
export function parsePrimary(cursor: TokenCursor): Expression {
  const { kind, key, position } = cursor.token;
  if (kind === 'number') return { kind: 'number', text: cursor.take().text, position };
  if (cursor.atString()) return { kind: 'string', value: cursor.string(), position };
  if (kind === 'parameter') return { kind: 'parameter', index: cursor.parameter(), position };
  if (key === '(') {
    const operand = parseParenthesized(cursor);
    return cursor.accept('.') ? { kind: 'field', operand, ...cursor.label() } : operand;
  }
  if (key === '[') return parseArray(cursor, position);
  const parseForm = KEYWORD_FORMS.get(key);
  const form = parseForm?.(cursor, position);
  if (form) return form;
  if (!cursor.atName() && !((key === 'left' || key === 'right') && cursor.peek().key === '(')) {
    throw cursor.unexpected('an expression');
  }
  return parseNamed(cursor);
}

/** A subquery, an expression, or several as a row. After IN, even one expression is a list. */
export function parseParenthesized(cursor: TokenCursor, several: 'row' | 'list' = 'row'): Expression {
  const { position } = cursor.token;
  cursor.expect('(');
  let result: Expression;
  if (atQuery(cursor)) result = { kind: 'subquery', query: parseQuery(cursor), position };
  else {
    const items = cursor.list(parseExpression);
    const [first] = items;
    // Only now does `((SELECT 1) UNION ...)` show itself to be a query.
    if (items.length === 1 && first.kind === 'subquery')
      result = { ...first, query: continueQuery(cursor, first.query) };
    else result = items.length === 1 && several === 'row' ? first : { kind: several, items, position };
  }
  cursor.expect(')');
  return result;
}

export function parseCastTo(cursor: TokenCursor, operand: Expression, { position }: Located): Cast {
  return { kind: 'cast', operand, type: parseTypeName(cursor), position };
}

/** A column, a function call, or a typed literal such as `DATE '2024-06-01'`. */
function parseNamed(cursor: TokenCursor): Expression {
  const { kind, key, end } = cursor.token;
  if (key === 'u' && /^&['"]/.test(cursor.sql.slice(end, end + 2))) {
    throw unsupported(cursor.token, "Unicode escapes after U&; use E'\\uXXXX'");
  }
  const quoted = kind === 'quoted';
  const first = cursor.label();
  const { position } = first;
  if (cursor.atString()) return typedLiteral(cursor, { name: first.name.toLowerCase(), modifiers: [], position });
  if (cursor.at('(')) return parseCall(cursor, first);
  if (!cursor.at('.')) return { kind: 'column', name: first.name, table: undefined, quoted, position };
  const path = [first];
  while (path.length < 3 && cursor.accept('.')) path.push(cursor.label());
  return cursor.at('(') ? parseCall(cursor, functionName(path)) : columnReference(path);
}

function typedLiteral(cursor: TokenCursor, type: TypeName): Expression {
  const { position } = cursor.token;
  return { kind: 'cast', operand: { kind: 'string', value: cursor.string(), position }, type, position: type.position };
}

function columnReference(path: readonly Name[]): ColumnReference {
  const [{ position }] = path;
  const [name, table, schema] = path.map((part) => part.name).reverse();
  return { kind: 'column', name, table: { name: table, schema, position }, position };
}

/** Every function is in `pg_catalog`. */
export function functionName(path: readonly Name[]): Name {
  const parts = path[0].name.toLowerCase() === 'pg_catalog' ? path.slice(1) : path;
  return { name: parts.map((part) => part.name).join('.'), position: path[0].position };
}

/** Called at its first word. Gives undefined, having taken nothing, if the word is a plain name after all. */
type KeywordForm = (cursor: TokenCursor, position: number) => Expression | undefined;

function keyword(parseRest: (cursor: TokenCursor, position: number) => Expression, next?: string): KeywordForm {
  return (cursor, position) => {
    if (next && cursor.peek().key !== next) return undefined;
    cursor.take();
    return parseRest(cursor, position);
  };
}

function valueKeyword(value: boolean | null): KeywordForm {
  return keyword((_, position) => ({ kind: 'value', value, position }));
}

function parseCase(cursor: TokenCursor, position: number): Case {
  const operand = cursor.at('when') ? undefined : parseExpression(cursor);
  const branches: Case['branches'][number][] = [];
  do {
    cursor.expect('when');
    const when = parseExpression(cursor);
    cursor.expect('then');
    branches.push({ when, result: parseExpression(cursor) });
  } while (cursor.at('when'));
  const otherwise = parseExpressionAfter(cursor, 'else');
  cursor.expect('end');
  return { kind: 'case', operand, branches, otherwise, position };
}

function parseCast(cursor: TokenCursor, position: number): Cast {
  return cursor.parenthesized(() => {
    const operand = parseExpression(cursor);
    cursor.expect('as');
    return parseCastTo(cursor, operand, { position });
  });
}

function parseTryCast(cursor: TokenCursor, position: number): Expression {
  return { ...parseCast(cursor, position), orNull: true };
}

function parseArray(cursor: TokenCursor, position: number): Expression {
  if (cursor.at('(')) return { kind: 'array', query: cursor.parenthesized(parseQuery), position };
  cursor.expect('[');
  const items = cursor.at(']') ? [] : cursor.list(parseExpression);
  cursor.expect(']');
  return { kind: 'list', items, position };
}

const INTERVAL_UNIT = /^(?:year|quarter|month|week|day|hour|minute|second)s?$/;

function parseInterval(cursor: TokenCursor, position: number): Expression | undefined {
  const next = cursor.peek();
  const isText = next.kind === 'string' || next.kind === 'escaped';
  const isAmount =
    next.kind === 'number' ||
    next.kind === 'parameter' ||
    next.key === '(' ||
    INTERVAL_UNIT.test(cursor.peek(next.key === '-' ? 3 : 2).key);
  if (!isText && (!isAmount || next.key === 'as' || next.key === ',')) return undefined;
  cursor.take();
  const amount = parseExpression(cursor, isText ? Precedence.Postfix : Precedence.Sign);
  if (!INTERVAL_UNIT.test(cursor.token.key)) {
    if (isText) return { kind: 'interval', amount, position };
    throw errorAt(cursor.token, 'syntax', 'this interval needs a unit, such as DAY');
  }
  const unit = cursor.take().key;
  cursor.refuse('to', 'interval ranges such as YEAR TO MONTH');
  // The standard's leading precision, as in TPC-H's `INTERVAL '90' DAY (3)`, only bounds the literal.
  if (cursor.at('(')) cursor.parenthesized(() => cursor.integer());
  return { kind: 'interval', amount, unit, position };
}

/** `DOUBLE PRECISION '1'` and `TIMESTAMP WITHOUT TIME ZONE '...'`. */
function parseLongTypedLiteral(cursor: TokenCursor): Expression | undefined {
  const next = cursor.peek().key;
  const isType = next === 'precision' || ((next === 'with' || next === 'without') && cursor.peek(2).key === 'time');
  return isType ? typedLiteral(cursor, parseTypeName(cursor)) : undefined;
}

/** Functions that the standard writes with no parentheses. */
const BARE_FUNCTIONS = [
  'current_date',
  'current_timestamp',
  'current_time',
  'localtime',
  'localtimestamp',
  'current_catalog',
  'current_schema',
  'current_role',
  'current_user',
  'session_user',
];

function bareFunction(name: string): KeywordForm {
  return keyword((cursor, position) => {
    const { token } = cursor;
    if (!cursor.accept('(', ')') && name.includes('time') && cursor.at('(')) {
      // The clock is read in milliseconds, so a finer precision changes nothing.
      if (cursor.parenthesized(() => cursor.integer()) < 3)
        throw unsupported(token, `${name.toUpperCase()} with a precision below 3; use date_trunc`);
    }
    return { kind: 'call', name, args: [], position };
  });
}

const KEYWORD_FORMS: ReadonlyMap<string, KeywordForm> = new Map<string, KeywordForm>([
  ['true', valueKeyword(true)],
  ['false', valueKeyword(false)],
  ['null', valueKeyword(null)],
  ['default', keyword((_, position) => ({ kind: 'default', position }))],
  ['case', keyword(parseCase)],
  ['cast', keyword(parseCast)],
  ['try_cast', keyword(parseTryCast, '(')],
  ['array', keyword(parseArray)],
  [
    'exists',
    keyword((cursor, position) => ({ kind: 'exists', query: cursor.parenthesized(parseTestedQuery), position }), '('),
  ],
  [
    'row',
    keyword((cursor, position) => ({ kind: 'row', items: cursor.parenthesizedList(parseExpression), position }), '('),
  ],
  ['interval', parseInterval],
  ['double', parseLongTypedLiteral],
  ['time', parseLongTypedLiteral],
  ['timestamp', parseLongTypedLiteral],
  ...BARE_FUNCTIONS.map((name): [string, KeywordForm] => [name, bareFunction(name)]),
]);
