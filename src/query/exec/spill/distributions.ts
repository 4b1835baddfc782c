// `ntile`, `percent_rank` and `cume_dist` follow from a count, which can go on from block to block, and the partition's size.

import { BIGINT, DOUBLE } from '../../../core/values/types.js';
import type { ArithmeticExpr, Expr } from '../../expr/expr.js';
import { compare } from '../../expr/predicates.js';
import { castTo, constant } from '../../expr/trees.js';
import type { Window } from '../../logical/plan.js';

interface Count {
  readonly counter: Window;
  /** The window's value, from the counter's and the number of rows in the partition. */
  finish(count: Expr, size: number): Expr;
}

/** The counting window that a distribution is computed from. A window that is itself a count is returned as it is. */
export function countBeneath(window: Window): Count {
  switch (window.name) {
    case 'ntile':
      return {
        counter: { ...window, name: 'row_number' },
        finish: (rowNumber, size) => tileOf(by(rowNumber, '-', 1), size, window.options?.n ?? 1),
      };
    case 'percent_rank':
      return {
        counter: { ...window, name: 'rank' },
        finish: (rank, size) => by(castTo(DOUBLE, by(rank, '-', 1)), '/', Math.max(size - 1, 1)),
      };
    case 'cume_dist':
      return {
        counter: { ...window, name: 'count', frame: { unit: 'range', start: -Infinity, end: 0 } },
        finish: (count, size) => by(castTo(DOUBLE, count), '/', size),
      };
    default:
      return { counter: window, finish: (count) => count };
  }
}

function tileOf(place: Expr, size: number, tiles: number): Expr {
  const least = Math.floor(size / tiles);
  const longTiles = size % tiles;
  const isInLongTile = compare(place, '<', constant(longTiles * (least + 1), BIGINT));
  const tilesBefore = [by(place, '/', least + 1), by(by(place, '-', longTiles), '/', Math.max(least, 1))];
  return by({ kind: 'case', type: BIGINT, args: [isInLongTile, ...tilesBefore] }, '+', 1);
}

function by(operand: Expr, operator: ArithmeticExpr['operator'], number: number): Expr {
  return { kind: 'arithmetic', operator, type: operand.type, args: [operand, constant(number, operand.type)] };
}
