// GROUP BY. However its sets are written, they come out as one list.

import type { Expression, Select } from '../ast.js';
import type { TokenCursor } from '../cursor.js';
import { errorAt } from '../errors.js';
import { parseExpression } from '../expressions/expressions.js';

/** As in PostgreSQL. It allows a CUBE of 12 keys. */
const MAX_GROUPING_SETS = 4096;
/** All the sets together. */
const MAX_SET_MEMBERS = 1_000_000;

/** Places in the clause's list of keys. */
type KeySet = readonly number[];

export function parseGroupBy(cursor: TokenCursor): Pick<Select, 'groupBy' | 'groupingSets'> | undefined {
  if (!cursor.accept('group') || !cursor.expect('by')) return undefined;
  const quantifier = cursor.acceptAny(['all', 'distinct']);
  if (quantifier === 'all' && !atSets(cursor)) return { groupBy: 'all' };
  const keys: Expression[] = [];
  const elements = cursor.list(() => parseElement(cursor, keys));
  const isPlain = elements.every(({ length }) => length === 1);
  if (isPlain && cursor.accept('with', 'rollup')) {
    return { groupBy: keys, groupingSets: { sets: rollup(cursor, elements.flat()), distinct: false } };
  }
  if (isPlain) return { groupBy: keys };
  const common = elements.filter(({ length }) => length === 1).flat(2);
  const sets = elements.filter(({ length }) => length > 1).reduce((a, b) => product(cursor, a, b), [common]);
  return { groupBy: keys, groupingSets: { sets, distinct: quantifier === 'distinct' } };
}

function atSets(cursor: TokenCursor): boolean {
  return cursor.at('grouping', 'sets') || cursor.at('rollup', '(') || cursor.at('cube', '(');
}

function parseElement(cursor: TokenCursor, keys: Expression[]): KeySet[] {
  if (!atSets(cursor)) return [parseKeySet(cursor, keys)];
  if (cursor.accept('grouping', 'sets')) {
    const outer = cursor.enter();
    const sets: KeySet[] = [];
    cursor.parenthesizedList(() => {
      sets.push(...parseElement(cursor, keys));
      checkSize(cursor, sets.length, keys.length);
    });
    cursor.leave(outer);
    return sets;
  }
  const { key } = cursor.take();
  const units = cursor.parenthesizedList(() => parseKeySet(cursor, keys));
  if (key === 'rollup') return rollup(cursor, units);
  return units.reduce((sets: KeySet[], unit) => product(cursor, sets, [unit, []]), [[]]);
}

/** `a`, `(a, b)` or `()`. */
function parseKeySet(cursor: TokenCursor, keys: Expression[]): KeySet {
  if (cursor.accept('(', ')')) return [];
  const node = parseExpression(cursor);
  return (node.kind === 'row' ? node.items : [node]).map((key) => keys.push(key) - 1);
}

function rollup(cursor: TokenCursor, units: readonly KeySet[]): KeySet[] {
  checkSize(cursor, units.length + 1, units.flat().length);
  return [...units.map((_, dropped) => units.slice(0, units.length - dropped).flat()), []];
}

function product(cursor: TokenCursor, left: readonly KeySet[], right: readonly KeySet[]): KeySet[] {
  const widest = (sets: readonly KeySet[]): number => Math.max(...sets.map(({ length }) => length));
  checkSize(cursor, left.length * right.length, widest(left) + widest(right));
  return left.flatMap((first) => right.map((second) => [...first, ...second]));
}

function checkSize({ token }: TokenCursor, sets: number, keys: number): void {
  if (sets > MAX_GROUPING_SETS) {
    throw errorAt(token, 'limit', `GROUP BY makes more than ${MAX_GROUPING_SETS} grouping sets`, '54001');
  }
  if (sets * keys > MAX_SET_MEMBERS) {
    throw errorAt(token, 'limit', `the grouping sets times their keys come to more than ${MAX_SET_MEMBERS}`, '54001');
  }
}
