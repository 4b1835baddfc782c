import type { Comparison } from '../../../core/values/value-set.js';
import type { Arithmetic, Expression, Located } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { unsupported } from '../errors.js';
import type { Token } from '../lexer.js';
import { parseCastTo, parseParenthesized, parsePrimary } from './primaries.js';

/** PostgreSQL's, loosest first. */
export enum Precedence {
  None,
  Or,
  And,
  Not,
  Is,
  Comparison,
  Membership,
  Other,
  Sum,
  Product,
  Power,
  TimeZone,
  Sign,
  Postfix,
}

interface Operator {
  readonly precedence: Precedence;
  /** Called once the operator's token is taken. */
  parse(cursor: TokenCursor, left: Expression, token: Token): Expression;
}

/** Takes operators that bind more tightly than `floor`. */
export function parseExpression(cursor: TokenCursor, floor = Precedence.None): Expression {
  const outer = cursor.enter();
  let left = parsePrefixed(cursor);
  for (let operator = operatorAt(cursor); operator && operator.precedence > floor; operator = operatorAt(cursor)) {
    cursor.deepen();
    left = operator.parse(cursor, left, cursor.take());
  }
  cursor.leave(outer);
  return left;
}

/** A clause such as `WHERE <expression>`, if it is next. */
export function parseExpressionAfter(cursor: TokenCursor, keyword: string): Expression | undefined {
  return cursor.accept(keyword) ? parseExpression(cursor) : undefined;
}

function parsePrefixed(cursor: TokenCursor): Expression {
  const { position } = cursor.token;
  if (cursor.accept('not')) return { kind: 'not', operand: parseExpression(cursor, Precedence.Not), position };
  if (cursor.accept('+')) return parseExpression(cursor, Precedence.Sign);
  if (!cursor.accept('-')) return parsePrimary(cursor);
  const operand = parseExpression(cursor, Precedence.Sign);
  // The sign is part of the literal, so that the lowest value of a type has that type.
  if (operand.kind === 'number' && operand.text[0] !== '-')
    return { kind: 'number', text: `-${operand.text}`, position };
  return { kind: 'negate', operand, position };
}

function operatorAt(cursor: TokenCursor): Operator | undefined {
  const { key } = cursor.token;
  if (key === 'not')
    return OPERATORS.get(cursor.peek().key)?.precedence === Precedence.Membership ? NEGATED : undefined;
  if (key === 'operator') return cursor.peek().key === '(' ? QUALIFIED : undefined;
  if (cursor.at('at', 'time')) return AT_TIME_ZONE;
  return OPERATORS.get(key);
}

function not(operand: Expression): Expression {
  return { kind: 'not', operand, position: operand.position };
}

function negated({ precedence, parse }: Operator): Operator {
  return { precedence, parse: (cursor, left, token) => not(parse(cursor, left, token)) };
}

function chain(kind: 'and' | 'or' | 'concatenate', precedence: Precedence): Operator {
  return {
    precedence,
    parse(cursor, left, { key, position }) {
      const terms = [left];
      do terms.push(parseExpression(cursor, precedence));
      while (cursor.accept(key));
      return { kind, terms, position };
    },
  };
}

function arithmetic(operator: Arithmetic['operator'], precedence: Precedence): Operator {
  return {
    precedence,
    parse: (cursor, left, { position }) => {
      return { kind: 'arithmetic', operator, left, right: parseExpression(cursor, precedence), position };
    },
  };
}

const AT_TIME_ZONE: Operator = {
  precedence: Precedence.TimeZone,
  parse(cursor, value, { position }) {
    for (const word of ['time', 'zone']) cursor.expect(word);
    return { kind: 'call', name: 'timezone', args: [parseExpression(cursor, Precedence.TimeZone), value], position };
  },
};

const QUANTIFIERS = ['any', 'some', 'all'];

function comparison(operator: Comparison): Operator {
  return {
    precedence: Precedence.Comparison,
    parse(cursor, left, { position }) {
      const quantifier = cursor.acceptAny(QUANTIFIERS);
      if (!quantifier) {
        const right = parseExpression(cursor, Precedence.Comparison);
        // `a < b < c` does not mean what it seems to.
        if (OPERATORS.get(cursor.token.key)?.precedence === Precedence.Comparison) throw cursor.unexpected('AND or OR');
        return { kind: 'compare', operator, left, right, position };
      }
      const candidates = parseParenthesized(cursor);
      return { kind: quantifier === 'all' ? 'all' : 'any', operator, operand: left, candidates, position };
    },
  };
}

function like(ignoreCase: boolean, precedence: Precedence): Operator {
  return {
    precedence,
    parse(cursor, operand, token) {
      if (QUANTIFIERS.includes(cursor.token.key)) throw unsupported(token, 'LIKE ANY and LIKE ALL');
      const pattern = parseExpression(cursor, precedence);
      const escapeWith = cursor.accept('escape') ? parseExpression(cursor, precedence) : undefined;
      return { kind: 'like', operand, pattern, ignoreCase, escape: escapeWith, position: token.position };
    },
  };
}

function call(name: string, precedence: Precedence, ...lastArgs: Expression[]): Operator {
  return {
    precedence,
    parse: (cursor, left, { position }) => {
      return { kind: 'call', name, args: [left, parseExpression(cursor, precedence), ...lastArgs], position };
    },
  };
}

/** `?`, `?|` and `?&`. The lexer leaves their marks apart, since `?|1` may also be a parameter and an operator. */
function parseKeyTest(cursor: TokenCursor, left: Expression, token: Token): Expression {
  const quantifier = cursor.token.position === token.end ? cursor.acceptAny(['|', '&']) : undefined;
  return call(`?${quantifier ?? ''}`, Precedence.Other).parse(cursor, left, token);
}

/** DuckDB's `//` is its division that truncates integers, as `/` does here. */
function parseDivision(cursor: TokenCursor, left: Expression, token: Token): Expression {
  if (cursor.token.position === token.end) cursor.accept('/');
  return arithmetic('/', Precedence.Product).parse(cursor, left, token);
}

function parseIn(cursor: TokenCursor, operand: Expression, { position }: Located): Expression {
  if (cursor.at('[')) return { kind: 'any', operator: '=', operand, candidates: parsePrimary(cursor), position };
  const candidates = cursor.integerList() ?? parseParenthesized(cursor, 'list');
  return { kind: 'any', operator: '=', operand, candidates, isIn: true, position };
}

function parseBetween(cursor: TokenCursor, operand: Expression, { position }: Located): Expression {
  cursor.refuse('symmetric', 'BETWEEN SYMMETRIC');
  const low = parseExpression(cursor, Precedence.Membership);
  cursor.expect('and');
  return { kind: 'between', operand, low, high: parseExpression(cursor, Precedence.Membership), position };
}

function parseIs(cursor: TokenCursor, left: Expression, token: Located): Expression {
  const isNot = cursor.accept('not');
  if (cursor.accept('distinct', 'from')) {
    const same = notDistinct(left, parseExpression(cursor, Precedence.Is), token);
    return isNot ? same : not(same);
  }
  const word = cursor.acceptAny(['null', 'unknown', 'true', 'false']);
  if (!word) throw cursor.unexpected('NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM');
  const test: Expression =
    word === 'null' || word === 'unknown'
      ? { kind: 'isNull', operand: left, position: token.position }
      : notDistinct(left, { kind: 'value', value: word === 'true' }, token);
  return isNot ? not(test) : test;
}

function notDistinct(left: Expression, right: Expression, { position }: Located): Expression {
  return { kind: 'compare', operator: 'not distinct', left, right, position };
}

/** Text has one order, so naming it changes nothing. */
function parseCollate(cursor: TokenCursor, operand: Expression): Expression {
  let collation = cursor.label();
  if (cursor.accept('.')) collation = cursor.label();
  if (/^(c|posix|default|ucs_basic)$/i.test(collation.name)) return operand;
  throw unsupported(collation, 'collations other than "C"');
}

function parseSubscript(cursor: TokenCursor, operand: Expression, { position }: Located): Expression {
  const index = cursor.at(':') ? undefined : parseExpression(cursor);
  const slice = cursor.accept(':') ? { last: cursor.at(']') ? undefined : parseExpression(cursor) } : undefined;
  cursor.expect(']');
  return { kind: 'subscript', operand, index, slice, position };
}

/** NOT IN, NOT LIKE, NOT BETWEEN. */
const NEGATED: Operator = negated({
  precedence: Precedence.Membership,
  parse: (cursor, left) => parseNextOperator(cursor, left),
});

/** `OPERATOR(pg_catalog.~)`, as PostgreSQL's own clients write. */
const QUALIFIED: Operator = {
  precedence: Precedence.Other,
  parse(cursor, left) {
    cursor.expect('(');
    cursor.accept('pg_catalog', '.');
    return parseNextOperator(cursor, left, ')');
  },
};

function parseNextOperator(cursor: TokenCursor, left: Expression, closer?: string): Expression {
  const operator = OPERATORS.get(cursor.token.key);
  if (!operator) throw cursor.unexpected('an operator');
  const token = cursor.take();
  if (closer) cursor.expect(closer);
  return operator.parse(cursor, left, token);
}

const IS_NULL: Operator = {
  precedence: Precedence.Is,
  parse: (_, operand, { position }) => ({ kind: 'isNull', operand, position }),
};

const PATTERN_OPERATORS: readonly [string, Operator][] = [
  ['~', call('regexp_like', Precedence.Other)],
  ['~*', call('regexp_like', Precedence.Other, { kind: 'string', value: 'i' })],
  ['~~', like(false, Precedence.Other)],
  ['~~*', like(true, Precedence.Other)],
];

const OPERATORS: ReadonlyMap<string, Operator> = new Map<string, Operator>([
  ['or', chain('or', Precedence.Or)],
  ['and', chain('and', Precedence.And)],
  ['is', { precedence: Precedence.Is, parse: parseIs }],
  ['isnull', IS_NULL],
  ['notnull', negated(IS_NULL)],
  ...(['=', '<>', '<', '<=', '>', '>='] as const).map((key): [string, Operator] => [key, comparison(key)]),
  ['!=', comparison('<>')],
  [
    '<=>',
    {
      precedence: Precedence.Comparison,
      parse: (cursor, left, token) => notDistinct(left, parseExpression(cursor, Precedence.Comparison), token),
    },
  ],
  ['in', { precedence: Precedence.Membership, parse: parseIn }],
  ['between', { precedence: Precedence.Membership, parse: parseBetween }],
  ['like', like(false, Precedence.Membership)],
  ['ilike', like(true, Precedence.Membership)],
  ...['match_all', 'match_any', 'match_phrase', 'match_prefix'].map((key): [string, Operator] => [
    key,
    call(key, Precedence.Membership),
  ]),
  ...PATTERN_OPERATORS,
  ...PATTERN_OPERATORS.map(([key, operator]): [string, Operator] => [`!${key}`, negated(operator)]),
  ['||', chain('concatenate', Precedence.Other)],
  ...['@>', '<@', '&&', '->', '->>', '#>', '#>>', '#-'].map((key): [string, Operator] => [
    key,
    call(key, Precedence.Other),
  ]),
  ['?', { precedence: Precedence.Other, parse: parseKeyTest }],
  ['&', call('bitand', Precedence.Other)],
  ['|', call('bitor', Precedence.Other)],
  ['#', call('bitxor', Precedence.Other)],
  ['<<', call('bit_shift_left', Precedence.Other)],
  ['>>', call('bit_shift_right', Precedence.Other)],
  ['+', arithmetic('+', Precedence.Sum)],
  ['-', arithmetic('-', Precedence.Sum)],
  ['*', arithmetic('*', Precedence.Product)],
  ['/', { precedence: Precedence.Product, parse: parseDivision }],
  ['%', arithmetic('%', Precedence.Product)],
  ['^', call('power', Precedence.Power)],
  ['collate', { precedence: Precedence.Postfix, parse: parseCollate }],
  ['[', { precedence: Precedence.Postfix, parse: parseSubscript }],
  ['::', { precedence: Precedence.Postfix, parse: parseCastTo }],
]);
