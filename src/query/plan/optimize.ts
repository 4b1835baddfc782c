import type { ThreadContext } from '../../core/threads/tasks.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { simplifyFilters } from '../expr/simplify.js';
import { column, isCostly } from '../expr/trees.js';
import { sourceOf } from '../logical/columns.js';
import { aggregate, project } from '../logical/nodes.js';
import type { Plan, Query } from '../logical/plan.js';
import { nodesOf } from '../logical/traverse.js';
import type { PlanSettings } from '../settings.js';
import { chooseByCost } from './choose.js';
import { leastWork } from './estimate/workload.js';
import { lookUpAfterTop } from './joins/late-lookups.js';
import { asFilteringJoin, dropIdleJoin } from './joins/semi-joins.js';
import { Planning } from './planning.js';
import { decorrelate } from './rewrite/decorrelate.js';
import { expandAggregates, needsExpanding } from './rewrite/expand-aggregates.js';
import { pushLimits } from './rewrite/limits.js';
import { lookUpBeforeExpanding } from './rewrite/look-up-before-expanding.js';
import { mergeProjections } from './rewrite/merge-projections.js';
import { narrowGroupKeys } from './rewrite/narrow-keys.js';
import { pruneColumns } from './rewrite/prune-columns.js';
import { intoScan, pushFilters } from './rewrite/push-filters.js';
import { readOnce } from './rewrite/read-once.js';
import { dropRedundantDistinct } from './rewrite/redundant-grouping.js';
import { inlineShared } from './rewrite/reuse.js';
import { groupWindows } from './rewrite/window-groupings.js';

export interface OptimizeOptions {
  readonly context: ThreadContext;
  readonly settings: PlanSettings;
  /** The plan will be shown, so it needs estimates even where no choice rests on them. */
  readonly explain?: boolean;
  /**
   * Called with a low estimate of the query's nanoseconds before the slow half of planning, so that workers can start
   * early.
   */
  readonly anticipate?: (cost: () => number) => void;
}

/** What the bound query holds. A pass with nothing to work on is skipped, which keeps simple queries quick to plan. */
interface Features {
  shared: boolean;
  subqueries: boolean;
  joins: boolean;
  expandedCalls: boolean;
  groups: boolean;
  order: boolean;
  windows: boolean;
  expansions: boolean;
}

interface OptimizerPass {
  readonly name: string;
  readonly needs?: keyof Features;
  run(query: Query, planning: Planning, features: Features): Query;
}

function onPlan(rewrite: (plan: Plan, planning: Planning) => Plan): OptimizerPass['run'] {
  return ({ plan, columns }, planning) => ({ plan: rewrite(plan, planning), columns });
}

function pruning(rule: typeof dropIdleJoin): OptimizerPass['run'] {
  return (query, planning) => pruneColumns(query, (plan, side) => rule(plan, side, planning));
}

function readingOnce(query: Query, planning: Planning): Query {
  const plan = readOnce(query.plan, planning);
  return plan === query.plan ? query : pruneColumns({ ...query, plan }, (join) => join);
}

/** These look at no more of the data than its footers. */
const REWRITES: readonly OptimizerPass[] = [
  { name: 'inline shared subplans', needs: 'shared', run: onPlan(inlineShared) },
  // Before decorrelation, so that a subquery is run only for the outer rows that pass the other filters.
  { name: 'push filters', run: onPlan(pushFilters) },
  { name: 'decorrelate', needs: 'subqueries', run: onPlan(decorrelate) },
  { name: 'push subquery filters', needs: 'subqueries', run: onPlan(pushFilters) },
  { name: 'push limits', needs: 'order', run: onPlan(pushLimits) },
  // Before they are grouped, so that no grouping is made for a window that nothing reads.
  { name: 'prune windows', needs: 'windows', run: pruning(dropIdleJoin) },
  { name: 'expand aggregates', needs: 'expandedCalls', run: onPlan(expandAggregates) },
  { name: 'key the joins of aggregates', needs: 'expandedCalls', run: onPlan(pushFilters) },
  { name: 'group windows', needs: 'windows', run: onPlan(groupWindows) },
  { name: 'key the joins of windows', needs: 'windows', run: onPlan(pushFilters) },
  { name: 'drop redundant DISTINCT', needs: 'groups', run: onPlan(dropRedundantDistinct) },
  { name: 'look into JSON before expanding', needs: 'expansions', run: onPlan(lookUpBeforeExpanding) },
  { name: 'prune columns', run: pruning(dropIdleJoin) },
  { name: 'merge projections', run: mergeProjections },
  { name: 'narrow group keys', needs: 'groups', run: onPlan(narrowGroupKeys) },
  { name: 'read once what a subquery reads again', needs: 'joins', run: readingOnce },
];

const CHOICES: readonly OptimizerPass[] = [
  {
    name: 'choose by cost',
    run: (query, planning, { joins }) => ({ ...query, plan: chooseByCost(query, joins, planning) }),
  },
  { name: 'merge the projections that groupings became', needs: 'groups', run: mergeProjections },
  { name: 'look up after a top N', needs: 'order', run: onPlan(lookUpAfterTop) },
  { name: 'turn joins into filters', needs: 'joins', run: pruning(asFilteringJoin) },
];

/** Rewrites a bound query into the form that the executor runs. The result holds only for the snapshot it reads. */
export function optimize(query: Query, { context, settings, explain, anticipate }: OptimizeOptions): Query {
  const total = explain ? undefined : asPlainTotal(query.plan);
  if (total) return withoutRenaming(total, query.columns);
  const planning = new Planning(context, settings);
  const features = featuresOf(query.plan);
  const apply = (current: Query, { needs, run }: OptimizerPass): Query =>
    !needs || features[needs] ? run(current, planning, features) : current;
  const rewritten = REWRITES.reduce(apply, query);
  anticipate?.(() => leastWork(rewritten.plan, planning));
  return CHOICES.reduce(apply, rewritten);
}

/**
 * A short cut for aggregates over one table whose filters only compare columns with constants. It gives the finished
 * plan at once, since an index may answer in less time than the other passes would take to find nothing to do.
 */
function asPlainTotal(plan: Plan): Plan | undefined {
  if (plan.kind === 'project') {
    const total = plan.inputs[0].kind === 'aggregate' ? asPlainTotal(plan.inputs[0]) : undefined;
    return total && project(total, plan.outputs);
  }
  if (plan.kind !== 'aggregate' || plan.keys.length > 0 || plan.calls.some(needsExpanding)) return undefined;
  // Whether an expression is worth tabulating depends on an estimate of the rows.
  if (plan.calls.some(({ argument }) => argument && isCostly(argument))) return undefined;
  const [input] = plan.inputs;
  if (input.kind === 'scan') return plan;
  if (input.kind !== 'filter' || input.inputs[0].kind !== 'scan' || !input.filters.every(isPlainTest)) return undefined;
  return aggregate(intoScan(input.inputs[0], simplifyFilters(input.filters)), [], plan.calls);
}

/** What `mergeProjections` would make of a plain total. */
function withoutRenaming(plan: Plan, columns: Query['columns']): Query {
  if (plan.kind !== 'project' || plan.outputs.some(({ expr }) => expr.kind !== 'column')) return { plan, columns };
  const sources = columns.map((each) => column((sourceOf(plan, each) as ColumnExpr).id, each.name, each.type));
  return { plan: plan.inputs[0], columns: sources };
}

function isPlainTest(expr: Expr): boolean {
  const { kind } = expr;
  if (kind === 'and' || kind === 'or' || kind === 'not') return expr.args.every(isPlainTest);
  return (kind === 'within' || kind === 'isNull') && expr.args[0].kind === 'column';
}

function featuresOf(root: Plan): Features {
  const features = {
    shared: false,
    subqueries: false,
    joins: false,
    expandedCalls: false,
    groups: false,
    order: false,
    windows: false,
    expansions: false,
  };
  for (const plan of nodesOf(root)) {
    features.shared ||= plan.kind === 'shared';
    features.expansions ||= plan.kind === 'expand';
    features.windows ||=
      plan.kind === 'window' ||
      (plan.kind === 'aggregate' && plan.calls.some(({ name }) => name === 'first' || name === 'mode'));
    features.joins ||= plan.kind === 'join' || features.windows;
    features.subqueries ||= plan.kind === 'join' && plan.dependent === true;
    features.expandedCalls ||= plan.kind === 'aggregate' && plan.calls.some(needsExpanding);
    features.groups ||=
      features.subqueries ||
      features.expandedCalls ||
      features.windows ||
      (plan.kind === 'aggregate' && plan.keys.length > 0);
    features.order ||= plan.kind === 'sort';
  }
  return features;
}
