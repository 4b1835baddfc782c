import type { WindowFrame, WindowSpec } from './ast.js';
import type { Cursor } from './cursor.js';
import { errorAt, unsupported } from './errors.js';
import { parseExpression } from './expressions.js';
import { parseOrderBy } from './queries.js';

/** What follows OVER. */
export function parseWindow(cursor: Cursor): WindowSpec {
  const named = (): Error => unsupported(cursor.token, 'named windows');
  if (cursor.atName()) throw named();
  return cursor.parenthesized(() => {
    if (cursor.atName() && !['partition', 'rows', 'range', 'groups'].includes(cursor.token.key)) throw named();
    const partitionBy = cursor.accept('partition', 'by') ? cursor.list(parseExpression) : [];
    const orderBy = parseOrderBy(cursor) ?? [];
    return { partitionBy, orderBy, frame: parseFrame(cursor) };
  });
}

function parseFrame(cursor: Cursor): WindowFrame | undefined {
  const { token } = cursor;
  cursor.refuse('groups', 'GROUPS frames');
  const unit = cursor.acceptAny(['rows', 'range']);
  if (!unit) return undefined;
  const hasEnd = cursor.accept('between');
  const start = parseFrameEnd(cursor, unit);
  const end = hasEnd && cursor.expect('and') ? parseFrameEnd(cursor, unit) : 0;
  if (start === Infinity || end === -Infinity || Math.sign(start) > Math.sign(end)) {
    throw errorAt(token, 'invalid', 'this frame ends before it starts', '42P20');
  }
  return { unit, start, end };
}

function parseFrameEnd(cursor: Cursor, unit: WindowFrame['unit']): number {
  if (cursor.accept('current', 'row')) return 0;
  const isUnbounded = cursor.accept('unbounded');
  if (!isUnbounded && (unit === 'range' || cursor.token.kind !== 'number')) {
    throw unsupported(cursor.token, unit === 'range' ? 'offsets in RANGE frames' : 'frame offsets other than numbers');
  }
  const distance = isUnbounded ? Infinity : cursor.integer();
  const direction = cursor.acceptAny(['preceding', 'following']);
  if (!direction) throw cursor.unexpected('PRECEDING or FOLLOWING');
  return direction === 'preceding' ? -distance : distance;
}
