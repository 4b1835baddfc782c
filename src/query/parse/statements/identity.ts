// Columns that number their rows: SERIAL, GENERATED ... AS IDENTITY and Doris's AUTO_INCREMENT.

import type { IdentitySpec, TypeName } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt, unsupported } from '../errors.js';

const SERIAL_TYPES = new Map([
  ['smallserial', 'smallint'],
  ['serial2', 'smallint'],
  ['serial', 'int'],
  ['serial4', 'int'],
  ['bigserial', 'bigint'],
  ['serial8', 'bigint'],
]);

/** What a column's declared type stands for. */
export function withoutSerial(type: TypeName): { type: TypeName; identity?: IdentitySpec } {
  const name = SERIAL_TYPES.get(type.name);
  return name ? { type: { ...type, name }, identity: { kind: 'serial', position: type.position } } : { type };
}

/** Undefined if the next clause is of another kind. */
export function parseIdentity(cursor: TokenCursor): IdentitySpec | undefined {
  const { token } = cursor;
  const { position } = token;
  if (cursor.accept('auto_increment')) {
    const start = cursor.at('(') ? cursor.parenthesized(parseWholeNumber) : undefined;
    return { kind: 'auto_increment', start, position };
  }
  if (!cursor.accept('generated')) return undefined;
  let identity: IdentitySpec = { kind: parseGeneration(cursor), position };
  cursor.expect('as');
  if (cursor.at('(')) throw unsupported(token, 'generated columns');
  cursor.expect('identity');
  if (!cursor.accept('(')) return identity;
  while (!cursor.accept(')')) {
    const { token: start } = cursor;
    const option = parseSequenceOption(cursor);
    if (Object.keys(option).some((key) => key in identity))
      throw errorAt(start, 'syntax', 'this option is given twice');
    identity = { ...identity, ...option };
  }
  return identity;
}

/** What follows GENERATED. */
export function parseGeneration(cursor: TokenCursor): 'always' | 'by default' {
  if (cursor.accept('always')) return 'always';
  if (cursor.accept('by', 'default')) return 'by default';
  throw cursor.unexpected('ALWAYS or BY DEFAULT');
}

function parseSequenceOption(cursor: TokenCursor): Partial<IdentitySpec> {
  const numberAfter = (filler: string): bigint => {
    cursor.accept(filler);
    return parseWholeNumber(cursor);
  };
  cursor.refuse('cycle', 'CYCLE, since an identity column never gives a value twice');
  if (cursor.accept('start')) return { start: numberAfter('with') };
  if (cursor.accept('increment')) return { increment: numberAfter('by') };
  if (cursor.accept('minvalue')) return { min: parseWholeNumber(cursor) };
  if (cursor.accept('maxvalue')) return { max: parseWholeNumber(cursor) };
  if (cursor.accept('sequence', 'name')) return { name: cursor.qualifiedName().name };
  // The counter is in memory, so no session needs a cache of values.
  if (cursor.accept('cache')) parseWholeNumber(cursor);
  else if (!(cursor.accept('no') && cursor.acceptAny(['minvalue', 'maxvalue', 'cycle'])))
    throw cursor.unexpected('START, INCREMENT, MINVALUE, MAXVALUE, CACHE or SEQUENCE NAME');
  return {};
}

export function parseWholeNumber(cursor: TokenCursor): bigint {
  const sign = cursor.acceptAny(['-', '+']) === '-' ? -1n : 1n;
  if (cursor.token.kind !== 'number' || !/^\d{1,19}$/.test(cursor.token.text))
    throw cursor.unexpected('a whole number of up to 19 digits');
  return sign * BigInt(cursor.take().text);
}
