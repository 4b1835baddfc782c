import type { ColumnId } from '../expr/expr.js';
import { addColumns } from '../expr/trees.js';
import { hasPercentiles } from '../logical/aggregate-calls.js';
import type { Aggregate, Plan, Query } from '../logical/plan.js';
import { expressionsOf, nodesOf, SharedInputs } from '../logical/traverse.js';
import { estimateNode, estimateScan } from './estimate/rows.js';
import { aggregateEarly } from './joins/early-aggregation.js';
import { JoinGraph } from './joins/graph.js';
import { shrinkRegion } from './joins/large-regions.js';
import { orderJoins } from './joins/order.js';
import { flattenRegion, isRearrangeable, isRegion, type Region } from './joins/region.js';
import { reduceToSemiJoins } from './joins/semi-joins.js';
import type { Planning } from './planning.js';
import { groupBeforeFiltering } from './rewrite/filtered-calls.js';
import { countBeforePercentiles } from './rewrite/ordered-aggregates.js';
import { simplifyGrouping } from './rewrite/redundant-grouping.js';

/** Makes the choices that depend on the data, from the scans up, and leaves an estimate on every node. */
export function chooseByCost(query: Query, hasJoins: boolean, planning: Planning): Plan {
  return new Chooser(query, hasJoins, planning).visit(query.plan);
}

class Chooser {
  private readonly planning: Planning;
  /** Only the order of joins is worth the time that looking at the data takes. */
  private readonly hasJoins: boolean;
  /** The columns that some node above a scan reads. */
  private readonly carried = new Set<ColumnId>();
  private readonly sharedInputs = new SharedInputs();

  constructor({ plan, columns }: Query, hasJoins: boolean, planning: Planning) {
    this.planning = planning;
    this.hasJoins = hasJoins;
    if (!hasJoins) return;
    addColumns(this.carried, columns);
    for (const node of nodesOf(plan)) if (node.kind !== 'scan') addColumns(this.carried, expressionsOf(node));
  }

  readonly visit = (plan: Plan): Plan => {
    const { planning } = this;
    if (plan.kind === 'scan') return estimateScan(plan, this.hasJoins, planning);
    if (plan.kind === 'join' || isRegion(plan)) return this.order(new JoinGraph(this.regionOf(plan), planning));
    if (plan.kind !== 'aggregate') return estimateNode(this.sharedInputs.map(plan, this.visit), planning);
    const grouped = isRegion(plan.inputs[0]) ? this.groupJoins(plan) : this.sharedInputs.map(plan, this.visit);
    const simplified = (hasPercentiles(grouped) ? countBeforePercentiles : simplifyGrouping)(grouped, planning);
    return estimateNode(
      simplified.kind === 'aggregate' ? groupBeforeFiltering(simplified, planning) : simplified,
      planning,
    );
  };

  private readonly order = (graph: JoinGraph): Plan => orderJoins(graph, this.carried, this.planning);

  private regionOf(plan: Plan): Region {
    return shrinkRegion(flattenRegion(plan, this.visit), (group) => this.order(new JoinGraph(group, this.planning)));
  }

  private groupJoins(plan: Aggregate): Aggregate {
    const { planning } = this;
    const written = this.regionOf(plan.inputs[0]);
    if (!isRearrangeable(written)) return { ...plan, inputs: [this.order(new JoinGraph(written, planning))] };
    const region = reduceToSemiJoins(plan, written, planning);
    const graph = new JoinGraph(region, planning);
    const early = aggregateEarly(plan, region, graph, this.order, planning);
    if (!early) return { ...plan, inputs: [this.order(graph)] };
    return { ...plan, inputs: [this.order(new JoinGraph(early.region, planning))], calls: early.calls };
  }
}
