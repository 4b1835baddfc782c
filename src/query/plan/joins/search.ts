import { spend } from '../../../core/threads/work-meter.js';
import type { ColumnId } from '../../expr/expr.js';
import type { JoinType } from '../../logical/plan.js';
import type { Planning } from '../planning.js';
import { CostModel, type JoinBranch, type JoinTree } from './cost.js';
import { isSubset, type JoinGraph, type PartSet, type Predicate } from './graph.js';

/** Up to this many parts every order is priced. The work grows as 3^n. */
const MAX_EXHAUSTIVE_PARTS = 10;

/** Nanoseconds to price one join. */
const COMBINE_COST = 500;

/** The cheapest way found to join all the graph's parts. */
export function searchJoinOrder(graph: JoinGraph, carried: ReadonlySet<ColumnId>, planning: Planning): JoinTree {
  const search = new OrderSearch(graph, new CostModel(graph, planning), carried);
  return (graph.parts.length <= MAX_EXHAUSTIVE_PARTS ? search.exhaustive() : undefined) ?? search.greedy();
}

/** The predicates that can first be tested when the two sets are joined. */
export function predicatesBetween(graph: JoinGraph, left: PartSet, right: PartSet): Predicate[] {
  return graph.predicates.filter(({ parts }) => isSubset(parts, left | right) && parts & left && parts & right);
}

function isKeyBetween({ sides }: Predicate, left: PartSet, right: PartSet): boolean {
  if (!sides?.[0] || !sides[1]) return false;
  return (
    (isSubset(sides[0], left) && isSubset(sides[1], right)) || (isSubset(sides[1], left) && isSubset(sides[0], right))
  );
}

class OrderSearch {
  private readonly graph: JoinGraph;
  private readonly costs: CostModel;
  private readonly leaves: readonly JoinTree[];

  constructor(graph: JoinGraph, costs: CostModel, carried: ReadonlySet<ColumnId>) {
    this.graph = graph;
    this.costs = costs;
    this.leaves = graph.parts.map((_, part) => costs.leaf(part, carried));
  }

  /** Dynamic programming over connected sets of parts. Undefined if a cross product is needed. */
  exhaustive(): JoinTree | undefined {
    const best = new Array<JoinTree | undefined>(this.graph.all + 1).fill(undefined);
    for (const leaf of this.leaves) best[leaf.set] = leaf;
    for (let set = 3; set <= this.graph.all; set++) {
      const rest = set & (set - 1);
      for (let half = rest; half > 0; half = (half - 1) & rest) {
        const a = best[set ^ half];
        const b = best[half];
        const joined = a && b && this.combine(a, b, false);
        if (joined && !(joined.cost >= (best[set]?.cost as number))) best[set] = joined;
      }
    }
    return best[this.graph.all];
  }

  /** Makes the join with the smallest result, again and again. */
  greedy(): JoinTree {
    let trees = this.leaves;
    while (trees.length > 1) {
      const joined = this.smallestJoin(trees, false) ?? (this.smallestJoin(trees, true) as JoinBranch);
      trees = [...trees.filter(({ set }) => !(set & joined.set)), joined];
    }
    return trees[0];
  }

  private smallestJoin(trees: readonly JoinTree[], allowProduct: boolean): JoinBranch | undefined {
    let smallest: JoinBranch | undefined;
    for (let i = 0; i < trees.length; i++) {
      for (let j = i + 1; j < trees.length; j++) {
        const joined = this.combine(trees[i], trees[j], allowProduct);
        if (joined && (!smallest || joined.rows < smallest.rows)) smallest = joined;
      }
    }
    return smallest;
  }

  private isUnattached({ part }: JoinTree): boolean {
    return part !== undefined && this.graph.attached[part] !== undefined;
  }

  /** The cheaper way to join two trees, if they may be joined. */
  private combine(a: JoinTree, b: JoinTree, allowProduct: boolean): JoinBranch | undefined {
    spend(COMBINE_COST);
    if (this.isUnattached(a)) return this.isUnattached(b) ? undefined : this.attach(b, a);
    if (this.isUnattached(b)) return this.attach(a, b);
    const classes: number[] = [];
    for (let place = 0; place < this.graph.classes.length; place++) {
      const { memberParts } = this.graph.classes[place];
      if (memberParts & a.set && memberParts & b.set) classes.push(place);
    }
    const predicates = predicatesBetween(this.graph, a.set, b.set);
    if (classes.length === 0 && predicates.length === 0 && !allowProduct) return undefined;
    return this.cheaperBuild('inner', a, b, classes, predicates);
  }

  private attach(left: JoinTree, right: JoinTree): JoinBranch | undefined {
    const part = right.part as number;
    const [attached, type] = [this.graph.attached[part], this.graph.parts[part].attachment?.type];
    if (!attached || !type || !isSubset(attached.requires, left.set)) return undefined;
    if (!attached.classes.every(({ memberParts }) => memberParts & left.set)) return undefined;
    const classes = attached.classes.map((keyClass) => this.graph.classes.indexOf(keyClass));
    return this.cheaperBuild(type, left, right, classes, attached.predicates);
  }

  private cheaperBuild(
    type: JoinType,
    left: JoinTree,
    right: JoinTree,
    classes: readonly number[],
    predicates: readonly Predicate[],
  ): JoinBranch {
    const set = left.set | right.set;
    const rows = this.graph.rows(set);
    const payload = left.payload + (type === 'semi' || type === 'anti' ? 0 : right.payload);
    const isHashed = classes.length > 0 || predicates.some((predicate) => isKeyBetween(predicate, left.set, right.set));
    const hasResidual = predicates.length > 0;
    const priced = (build: JoinBranch['build']): JoinBranch => {
      const branch = {
        set,
        part: undefined,
        rows,
        cost: 0,
        payload,
        type,
        left,
        right,
        build,
        classes,
        isHashed,
        hasResidual,
      };
      branch.cost = this.costs.price(branch);
      return branch;
    };
    const hashingRight = priced('right');
    if (type === 'mark' || type === 'single') return hashingRight;
    const hashingLeft = priced('left');
    return hashingLeft.cost < hashingRight.cost ? hashingLeft : hashingRight;
  }
}
