import type { Call, Expression, Name } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { parseOrderBy } from '../queries/queries.js';
import { Precedence, parseExpression, parseExpressionAfter } from './expressions.js';
import { parseNullTreatment, parseWindow } from './windows.js';

/** DuckDB's names for functions that mean the same under PostgreSQL's. */
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['approx_quantile', 'quantile_disc'],
  ['datepart', 'date_part'],
  ['datetrunc', 'date_trunc'],
  ['list', 'array_agg'],
  ['list_contains', 'array_contains'],
  ['list_sort', 'array_sort'],
  ['mean', 'avg'],
]);

/** Called at the parenthesis after a function's name. */
export function parseCall(cursor: TokenCursor, { name: spelling, position }: Name): Call {
  const written = spelling.toLowerCase();
  const name = SYNONYMS.get(written) ?? written;
  cursor.expect('(');
  const parseKeywordArgs = KEYWORD_ARGUMENTS.get(name);
  if (parseKeywordArgs) {
    const call = parseKeywordArgs(cursor);
    cursor.expect(')');
    return { kind: 'call', ...call, position };
  }
  const star = cursor.accept('*') || (name === 'count' && cursor.at(')'));
  const distinct = !star && cursor.acceptAny(['distinct', 'all']) === 'distinct';
  const args = star || (cursor.at(')') && !distinct) ? [] : cursor.list(parseExpression);
  const innerOrder = parseOrderBy(cursor);
  const nullsInside = parseNullTreatment(cursor);
  cursor.expect(')');
  if (name === 'nth_value' && cursor.at('from', 'last') && cursor.peek(2).key === 'over')
    throw unsupported(cursor.token, 'nth_value FROM LAST');
  const nulls = nullsInside ?? parseNullTreatment(cursor);
  const orderBy = innerOrder ?? parseWithinGroup(cursor, name);
  const filter = cursor.accept('filter', '(') ? parseFilter(cursor) : undefined;
  const over = cursor.accept('over') ? parseWindow(cursor) : undefined;
  if (nulls && !over) throw unsupported({ position }, `${nulls.toUpperCase()} NULLS without OVER`);
  return { kind: 'call', name, args, star, distinct, filter, orderBy, nulls, over, position };
}

const ORDERED_SET_AGGREGATES = ['percentile_cont', 'percentile_disc', 'mode'];

function parseWithinGroup(cursor: TokenCursor, name: string): Call['orderBy'] {
  const { token } = cursor;
  if (!cursor.accept('within', 'group')) return undefined;
  if (!ORDERED_SET_AGGREGATES.includes(name))
    throw unsupported(token, `WITHIN GROUP, except after ${ORDERED_SET_AGGREGATES.join(', ')}`);
  cursor.expect('(');
  const orderBy = parseOrderBy(cursor);
  if (!orderBy) cursor.expect('order');
  cursor.expect(')');
  return orderBy;
}

function parseFilter(cursor: TokenCursor): Expression {
  cursor.accept('where');
  const condition = parseExpression(cursor);
  cursor.expect(')');
  return condition;
}

type PlainCall = Pick<Call, 'name' | 'args'>;

function parseExtract(cursor: TokenCursor): PlainCall {
  const { position } = cursor.token;
  const value = cursor.atString() ? cursor.string() : cursor.label().name;
  cursor.expect('from');
  return { name: 'extract', args: [{ kind: 'string', value, position }, parseExpression(cursor)] };
}

function parsePosition(cursor: TokenCursor): PlainCall {
  const part = parseExpression(cursor, Precedence.Membership);
  cursor.expect('in');
  return { name: 'strpos', args: [parseExpression(cursor), part] };
}

function parseSubstring(cursor: TokenCursor): PlainCall {
  const args = cursor.list(parseExpression);
  if (args.length === 1) {
    const start = parseExpressionAfter(cursor, 'from');
    const length = parseExpressionAfter(cursor, 'for');
    if (start || length) args.push(start ?? { kind: 'number', text: '1' });
    if (length) args.push(length);
  }
  return { name: 'substring', args };
}

const TRIM_FUNCTIONS = { both: 'btrim', leading: 'ltrim', trailing: 'rtrim' } as const;

function parseTrim(cursor: TokenCursor): PlainCall {
  const name = TRIM_FUNCTIONS[cursor.acceptAny(['both', 'leading', 'trailing']) ?? 'both'];
  const first = cursor.at('from') ? [] : cursor.list(parseExpression);
  return { name, args: cursor.accept('from') ? [parseExpression(cursor), ...first] : first };
}

const INTERVAL_PARAMETERS = ['years', 'months', 'weeks', 'days', 'hours', 'mins', 'secs'];

/** Its arguments may be named, as in `make_interval(days => 3)`. Those left out are zero. */
function parseMakeInterval(cursor: TokenCursor): PlainCall {
  const args: Expression[] = [];
  const parseArgument = (): void => {
    const name = cursor.peek().key === '=' ? cursor.acceptAny(INTERVAL_PARAMETERS) : undefined;
    if (name) for (const mark of ['=', '>']) cursor.expect(mark);
    const place = name ? INTERVAL_PARAMETERS.indexOf(name) : args.length;
    if (args[place]) throw errorAt(cursor.token, 'syntax', `the argument ${name} is given twice`);
    args[place] = parseExpression(cursor);
  };
  if (!cursor.at(')')) cursor.list(parseArgument);
  return { name: 'make_interval', args: Array.from(args, (arg) => arg ?? { kind: 'number', text: '0' }) };
}

/** Functions whose arguments the standard separates with keywords, or that have names. */
const KEYWORD_ARGUMENTS: ReadonlyMap<string, (cursor: TokenCursor) => PlainCall> = new Map([
  ['extract', parseExtract],
  ['make_interval', parseMakeInterval],
  ['position', parsePosition],
  ['substring', parseSubstring],
  ['trim', parseTrim],
]);
