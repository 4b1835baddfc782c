import type { ColumnId, Expr } from '../../expr/expr.js';
import { filter } from '../../logical/nodes.js';
import type { Join, JoinKey, Plan } from '../../logical/plan.js';
import { withRows } from '../estimate/rows.js';
import { rowsOf } from '../estimate/values.js';
import { splitKeys } from '../join-keys.js';
import type { Planning } from '../planning.js';
import type { JoinBranch, JoinTree } from './cost.js';
import { isSubset, type JoinGraph, type KeyMember, type PartSet } from './graph.js';
import { columnsOfParts } from './region.js';
import { predicatesBetween, searchJoinOrder } from './search.js';

/** Chooses the order and build sides, and writes them out as a plan. `carried` are the columns read above scans. */
export function orderJoins(graph: JoinGraph, carried: ReadonlySet<ColumnId>, planning: Planning): Plan {
  return planOf(searchJoinOrder(graph, carried, planning), graph);
}

function planOf(tree: JoinTree, graph: JoinGraph): Plan {
  if (tree.part !== undefined) {
    const { plan, attachment } = graph.parts[tree.part];
    return attachment ? plan : filtered(plan, tree.set, tree.set, graph);
  }
  const { left, right, type, build } = tree;
  const attached = right.part === undefined ? undefined : graph.attached[right.part];
  // An inner join is always written with its build side on the right.
  if (type === 'inner' && !attached && build === 'left')
    return planOf({ ...tree, left: right, right: left, build: 'right' }, graph);

  const predicates = attached?.predicates ?? predicatesBetween(graph, left.set, right.set);
  const [leftColumns, rightColumns] = [left, right].map(({ set }) =>
    columnsOfParts(graph.parts.filter((_, part) => set & (1 << part))),
  );
  const { keys, conditions } = splitKeys(
    predicates.map(({ expr }) => expr),
    leftColumns,
    rightColumns,
  );
  const mark = attached && graph.parts[right.part as number].attachment?.mark;
  const joined: Join = {
    kind: 'join',
    type,
    inputs: [planOf(left, graph), planOf(right, graph)],
    keys: [...classKeys(tree, graph), ...keys],
    conditions,
    build,
    ...(mark && { mark }),
  };
  if (!attached) return withRows(joined, tree.rows);
  return filtered(withRows(joined, left.rows * attached.growth), tree.set, right.set, graph);
}

/** Adds the predicates that read the `added` part and nothing outside `set`. */
function filtered(plan: Plan, set: PartSet, added: PartSet, graph: JoinGraph): Plan {
  const filters = graph.predicates.filter(({ parts }) => isSubset(parts, set) && parts & added).map(({ expr }) => expr);
  return filters.length === 0 ? plan : withRows(filter(plan, filters), graph.rows(set));
}

/** Each side's key is taken from its largest part, so that a smaller part may not need to output any column. */
function classKeys({ left, right, classes }: JoinBranch, graph: JoinGraph): JoinKey[] {
  const sizeOf = ({ part }: KeyMember): number => rowsOf(graph.parts[part].plan);
  const keyIn = (candidates: readonly KeyMember[], set: PartSet): Expr =>
    candidates
      .filter(({ part }) => set & (1 << part))
      .reduce((best, next) => (sizeOf(next) > sizeOf(best) ? next : best)).expr;
  return classes.map((place) => {
    const { members, followers, memberParts } = graph.classes[place];
    return {
      left: keyIn(members, left.set),
      right: keyIn(memberParts & right.set ? members : followers, right.set),
      nullsMatch: false,
    };
  });
}
