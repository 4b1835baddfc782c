import { isExact, sameType } from '../../../core/values/types.js';
import { compareScalars } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import type { Join, Plan } from '../../logical/plan.js';
import { type ColumnStatistics, width } from '../estimate/statistics.js';
import type { Planning } from '../planning.js';
import { originOf } from './origin.js';
import { matchesOnce } from './uniqueness.js';

export type Side = 'left' | 'right';

export function inputOn({ inputs }: Join, side: Side): Plan {
  return inputs[side === 'left' ? 0 : 1];
}

export function opposite(side: Side): Side {
  return side === 'left' ? 'right' : 'left';
}

/**
 * Whether it is proved that the join gives each row of the other side exactly once, so that this side only describes
 * those rows. No foreign key is declared, but a key with no gaps has a match for every value within its bounds.
 */
export function isLookup(plan: Join, side: Side, planning: Planning): boolean {
  if (plan.type === 'left') return side === 'right' && matchesOnce(plan, side, planning);
  if (plan.type !== 'inner' || plan.keys.length !== 1 || plan.conditions.length > 0) return false;
  const [key, other] = [plan.keys[0], opposite(side)];
  if (!isExact(key.left.type) || !sameType(key.left.type, key.right.type)) return false;
  const rows = wholeTableRows(inputOn(plan, side), key[side], planning);
  const held = rows > 0 ? storedValues(inputOn(plan, side), key[side], planning) : undefined;
  if (!held?.bounds || !hasSafeBounds(held) || width(held.bounds) !== rows) return false;
  const sought = storedValues(inputOn(plan, other), key[other], planning);
  if (!sought?.bounds) return false;
  return (
    compareScalars(held.bounds.min, sought.bounds.min) <= 0 &&
    compareScalars(sought.bounds.max, held.bounds.max) <= 0 &&
    matchesOnce(plan, side, planning)
  );
}

/** The plan's number of rows, if it has every row ever stored in the table that the key comes from. Otherwise 0. */
function wholeTableRows(plan: Plan, key: Expr, planning: Planning): number {
  if (key.kind !== 'column') return 0;
  if (plan.kind === 'join') {
    const side = originOf(plan.inputs[0], key.id) ? 'left' : 'right';
    const rows = wholeTableRows(inputOn(plan, side), key, planning);
    return rows > 0 && isLookup(plan, opposite(side), planning) ? rows : 0;
  }
  if (plan.kind !== 'scan' || plan.filters.length > 0) return 0;
  const { liveRows, storedRows } = planning.statistics(plan.table);
  return liveRows === storedRows ? storedRows : 0;
}

/** The stored column that all the expression's values come from, if it has no NULL and gains none on the way. */
function storedValues(plan: Plan, expr: Expr, planning: Planning): ColumnStatistics | undefined {
  const origin = expr.kind === 'column' ? originOf(plan, expr.id) : undefined;
  if (origin?.node.kind !== 'scan' || !origin.definition || origin.padded) return undefined;
  const statistics = planning.statistics(origin.node.table).column(origin.definition);
  return statistics.nullCount === 0 ? statistics : undefined;
}

/** The width of bounds past 2^53 is only approximate. */
function hasSafeBounds({ bounds }: ColumnStatistics): boolean {
  return Number.isSafeInteger(bounds?.min) && Number.isSafeInteger(bounds?.max);
}
