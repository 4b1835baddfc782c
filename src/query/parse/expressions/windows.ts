import type { FrameBound, FrameSpec, NamedWindow, WindowSpec } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';
import { parseOrderBy } from '../queries/queries.js';
import { Precedence, parseExpression } from './expressions.js';

const FRAME_UNITS = ['rows', 'range', 'groups'] as const;

/** What follows OVER. */
export function parseWindow(cursor: TokenCursor): WindowSpec {
  return cursor.atName() ? { base: cursor.name(), partitionBy: [], orderBy: [] } : parseDefinition(cursor);
}

export function parseWindowClause(cursor: TokenCursor): NamedWindow[] | undefined {
  if (!cursor.accept('window')) return undefined;
  return cursor.list(() => {
    const name = cursor.name();
    cursor.expect('as');
    return { ...name, window: parseDefinition(cursor) };
  });
}

function parseDefinition(cursor: TokenCursor): WindowSpec {
  return cursor.parenthesized(() => {
    const hasBase = cursor.atName() && !['partition', ...FRAME_UNITS].includes(cursor.token.key);
    const base = hasBase ? cursor.name() : undefined;
    const partitionBy = cursor.accept('partition', 'by') ? cursor.list(parseExpression) : [];
    const orderBy = parseOrderBy(cursor) ?? [];
    return { base, partitionBy, orderBy, frame: parseFrame(cursor) };
  });
}

function parseFrame(cursor: TokenCursor): FrameSpec | undefined {
  const { position } = cursor.token;
  const unit = cursor.acceptAny(FRAME_UNITS);
  if (!unit) return undefined;
  const hasEnd = cursor.accept('between');
  const start = parseBound(cursor);
  const end: FrameBound = hasEnd && cursor.expect('and') ? parseBound(cursor) : { side: 0 };
  const isUnbounded = (bound: FrameBound, side: number): boolean => bound.side === side && !bound.offset;
  if (isUnbounded(start, 1) || isUnbounded(end, -1) || start.side > end.side) {
    throw errorAt({ position }, 'invalid', 'this frame ends before it starts', '42P20');
  }
  if (cursor.accept('exclude', 'no')) cursor.expect('others');
  else if (cursor.at('exclude')) throw unsupported(cursor.token, 'EXCLUDE in a frame');
  return { unit, start, end, position };
}

function parseBound(cursor: TokenCursor): FrameBound {
  if (cursor.accept('current', 'row')) return { side: 0 };
  const offset = cursor.accept('unbounded') ? undefined : parseExpression(cursor, Precedence.Membership);
  const direction = cursor.acceptAny(['preceding', 'following']);
  if (!direction) throw cursor.unexpected('PRECEDING or FOLLOWING');
  return { side: direction === 'preceding' ? -1 : 1, offset };
}

/** IGNORE NULLS or RESPECT NULLS, which may stand inside a call's parentheses or after them. */
export function parseNullTreatment(cursor: TokenCursor): 'ignore' | 'respect' | undefined {
  return (['ignore', 'respect'] as const).find((word) => cursor.accept(word, 'nulls'));
}
