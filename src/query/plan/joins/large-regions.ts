import { partition } from '../../../core/partition.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import type { Plan } from '../../logical/plan.js';
import { type JoinPart, newPart, type Region } from './region.js';

/** The search holds sets of parts as the bits of a small integer. */
const MAX_PARTS = 30;

/** Joins connected groups of a region's parts, with `order`, until few enough parts are left for one search. */
export function shrinkRegion(region: Region, order: (group: Region) => Plan): Region {
  let { parts, predicates } = region;
  while (parts.length > MAX_PARTS) {
    const partsIn = partsReader(parts);
    const group = connectedGroup({ parts, predicates }, partsIn);
    const [inside, outside] = partition(predicates, (term) => partsIn([term]).every((part) => group.has(part)));
    const [joined, rest] = partition(parts, (part) => group.has(part));
    parts = [newPart(order({ parts: joined, predicates: inside })), ...rest];
    predicates = outside;
  }
  return { parts, predicates };
}

type PartsReader = (exprs: readonly Expr[]) => JoinPart[];

function partsReader(parts: readonly JoinPart[]): PartsReader {
  const owners = new Map<ColumnId, JoinPart>();
  for (const part of parts) for (const id of part.columns) owners.set(id, part);
  return (exprs) => [...new Set([...columnsIn(exprs).keys()].flatMap((id) => owners.get(id) ?? []))];
}

/** Grows from the first inner part: along equalities if it can, and by a cross product only if it must. */
function connectedGroup({ parts, predicates }: Region, partsIn: PartsReader): Set<JoinPart> {
  const group = new Set<JoinPart>();
  const [equalities, otherLinks] = partition(
    predicates,
    (term) => term.kind === 'compare' && term.operator === '=',
  ).map((terms) => terms.map((term) => partsIn([term])).filter((link) => link.length > 1));
  const linkedBy = (links: readonly JoinPart[][]): JoinPart | undefined => {
    for (const link of links) {
      const missing = link.filter((part) => !group.has(part));
      if (missing.length === 1 && !missing[0].attachment) return missing[0];
    }
    return undefined;
  };
  const required = new Map(parts.map((part) => [part, partsIn(part.attachment?.conditions ?? [])]));
  const canAttach = (part: JoinPart): boolean =>
    part.attachment !== undefined && required.get(part)?.every((other) => other === part || group.has(other)) === true;
  const firstLeft = (test: (part: JoinPart) => boolean): JoinPart | undefined =>
    parts.find((part) => !group.has(part) && test(part));
  const isInner = ({ attachment }: JoinPart): boolean => !attachment;

  group.add(firstLeft(isInner) as JoinPart);
  while (group.size < MAX_PARTS) {
    // One of these always finds a part: once all inner parts are in, the first attached part left reads only earlier
    // parts.
    group.add((linkedBy(equalities) ?? firstLeft(canAttach) ?? linkedBy(otherLinks) ?? firstLeft(isInner)) as JoinPart);
  }
  return group;
}
