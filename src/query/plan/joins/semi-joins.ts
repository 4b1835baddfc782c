import { partition } from '../../../core/partition.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { readsAny, readsOnly, renaming } from '../../expr/trees.js';
import type { Aggregate, Join, Plan } from '../../logical/plan.js';
import { expressionsOf } from '../../logical/traverse.js';
import { splitKeys } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { inputOn, isLookup, opposite, type Side } from '../properties/lookups.js';
import { isUniqueOn, matchesOnce } from '../properties/uniqueness.js';
import { ignoresRepeats } from '../rewrite/redundant-grouping.js';
import { columnsOfParts, type JoinPart, type Region } from './region.js';

/** Under DISTINCT, a part that the grouping does not read only has to have a match, however many it has. */
export function reduceToSemiJoins(plan: Aggregate, region: Region, planning: Planning): Region {
  if (!ignoresRepeats(plan)) return region;
  const read = expressionsOf(plan);
  for (const part of region.parts) {
    if (part.attachment || read.some((expr) => readsAny(expr, part.columns))) continue;
    for (const partner of region.parts) {
      const reduced = partner !== part && !partner.attachment && asSemiJoin(region, part, partner, planning);
      if (reduced) return reduceToSemiJoins(plan, reduced, planning);
    }
  }
  return region;
}

/** Possible if all else that reads the part can read an equal column of its partner instead. */
function asSemiJoin(
  { parts, predicates }: Region,
  part: JoinPart,
  partner: JoinPart,
  planning: Planning,
): Region | undefined {
  const pair = columnsOfParts([part, partner]);
  const [conditions, others] = partition(predicates, (term) => readsAny(term, part.columns) && readsOnly(term, pair));
  const { keys } = splitKeys(conditions, partner.columns, part.columns);
  // A part that matches once multiplies nothing, and as an inner join it has more places to go.
  if (
    keys.length === 0 ||
    isUniqueOn(
      part.plan,
      keys.map(({ right }) => right),
      planning,
    )
  )
    return undefined;
  const equal = keys.filter(({ left, right }) => right.kind === 'column' && left.type.kind === right.type.kind);
  const rename = renaming(
    equal.map(({ right }) => right as ColumnExpr),
    equal.map(({ left }) => left),
  );
  const readers: Expr[] = [...others, ...parts.flatMap(({ attachment }) => attachment?.conditions ?? [])];
  if (readers.some((term) => readsAny(rename(term), part.columns))) return undefined;
  const reattach = (other: JoinPart): JoinPart => {
    if (other === part) return { ...part, attachment: { type: 'semi', conditions } };
    const { attachment } = other;
    return attachment
      ? { ...other, attachment: { ...attachment, conditions: attachment.conditions.map(rename) } }
      : other;
  };
  return { parts: parts.map(reattach), predicates: others.map(rename) };
}

/** A join to a side that gives no column, and neither drops nor repeats a row, does nothing. */
export function dropIdleJoin(plan: Join, unread: Side, planning: Planning): Plan {
  return isLookup(plan, unread, planning) ? inputOn(plan, opposite(unread)) : plan;
}

/** An inner join to such a side, if it may drop rows, only filters. */
export function asFilteringJoin(plan: Join, unread: Side, planning: Planning): Plan {
  const simpler = dropIdleJoin(plan, unread, planning);
  if (simpler !== plan || plan.type !== 'inner' || unread === 'left') return simpler;
  return plan.keys.length > 0 && matchesOnce(plan, 'right', planning) ? { ...plan, type: 'semi' } : plan;
}
