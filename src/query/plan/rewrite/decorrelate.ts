import { partition } from '../../../core/partition.js';
import { canFail } from '../../expr/effects.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { printExpr } from '../../expr/print.js';
import { columnsIn, readsAny, readsOnly } from '../../expr/trees.js';
import { outputColumns, outputIds } from '../../logical/columns.js';
import { filter, join, passThrough, project, testsExistence } from '../../logical/nodes.js';
import type { Aggregate, Join, JoinKey, Plan, Project, Window } from '../../logical/plan.js';
import { expressionsOf, nodesOf, transformUp } from '../../logical/traverse.js';
import { estimateScan } from '../estimate/rows.js';
import { estimateValues } from '../estimate/values.js';
import { asJoinKey, joinConditions, keyCondition } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { originOf } from '../properties/origin.js';
import { hasExactlyOneRow } from '../properties/uniqueness.js';
import { dependsOn, joinThroughDomain, withEmptyGroups } from './domain-join.js';
import { numberRows } from './numbered-limits.js';
import { freeColumns } from './reuse.js';

/** If a subquery's window is wanted for this share of its partitions, finding which costs more than computing them all. */
const MIN_WANTED_SHARE = 1 / 2;

/** Turns every dependent join into an ordinary one, innermost first. */
export function decorrelate(root: Plan, planning: Planning): Plan {
  return transformUp(root, (plan) => (plan.kind === 'join' && plan.dependent ? decorrelateJoin(plan, planning) : plan));
}

function decorrelateJoin({ dependent, ...original }: Join, planning: Planning): Plan {
  const [left] = original.inputs;
  const conditions = joinConditions(original);
  const isExistenceTest = testsExistence(original);
  const right = isExistenceTest ? forExistence(original.inputs[1], conditions) : original.inputs[1];
  const plan: Join = { ...original, inputs: [left, right], keys: [], conditions };
  const free = freeColumns(right);
  const outer = outputColumns(left).filter(({ id }) => free.has(id));
  const puller = new PredicatePuller(left, outer, planning);

  const isScalar = !isExistenceTest && conditions.length === 0 && outer.length > 0 && hasExactlyOneRow(right);
  const scalar = isScalar ? puller.joinOneRow(left, right) : undefined;
  if (scalar) return scalar;
  const pulled = puller.pull(right);
  if (!pulled) return joinThroughDomain(plan, outer, planning);
  return { ...plan, inputs: [left, pulled.plan], conditions: [...conditions, ...pulled.predicates] };
}

/** Strips what cannot change whether there is a row, when the join asks nothing else. */
function forExistence(plan: Plan, conditions: readonly Expr[]): Plan {
  if (conditions.length > 0) return plan;
  const keepsExistence =
    plan.kind === 'project' ||
    plan.kind === 'sort' ||
    (plan.kind === 'aggregate' && plan.keys.length > 0) ||
    (plan.kind === 'limit' && plan.offset === 0 && plan.count !== 0);
  return keepsExistence ? forExistence(plan.inputs[0], conditions) : plan;
}

/** A plan that no longer reads the outer row, and the predicates that its rows must meet to go with one. */
interface Pulled<P extends Plan = Plan> {
  readonly plan: P;
  readonly predicates: readonly Expr[];
}

/** Lifts the predicates that read the outer row to the top of a subquery. Each method gives undefined if it cannot. */
class PredicatePuller {
  private readonly left: Plan;
  private readonly outer: ReadonlySet<ColumnId>;
  private readonly planning: Planning;

  constructor(left: Plan, outer: readonly ColumnExpr[], planning: Planning) {
    this.left = left;
    this.outer = new Set(outer.map(({ id }) => id));
    this.planning = planning;
  }

  /** Projections over an aggregate with no keys. They move above the join, to see the value it has for no rows. */
  joinOneRow(left: Plan, right: Plan): Plan | undefined {
    if (right.kind === 'values') return join('inner', left, right, []);
    if (right.kind === 'project') {
      const joined = this.joinOneRow(left, right.inputs[0]);
      return joined && project(joined, [...outputColumns(left).map(passThrough), ...right.outputs]);
    }
    const pulled = this.pullThroughGroups(right as Aggregate);
    return pulled && withEmptyGroups(left, pulled.plan, pulled.predicates, this.planning);
  }

  pull(plan: Plan): Pulled | undefined {
    if (!dependsOn(plan, this.outer)) return { plan, predicates: [] };
    switch (plan.kind) {
      case 'filter': {
        const input = this.pull(plan.inputs[0]);
        const [lifted, kept] = partition(plan.filters, (term) => readsAny(term, this.outer));
        return input && { plan: filter(input.plan, kept), predicates: [...input.predicates, ...lifted] };
      }
      case 'sort':
        return this.pull(plan.inputs[0]);
      case 'project': {
        const input = this.pullFromInput(plan);
        if (!input) return undefined;
        const [read, kept] = [columnsIn(input.predicates), outputIds(plan)];
        const added = outputColumns(input.plan).filter(({ id }) => read.has(id) && !kept.has(id));
        return { ...input, plan: project(input.plan, [...plan.outputs, ...added.map(passThrough)]) };
      }
      case 'aggregate':
        return plan.keys.length > 0 ? this.pullThroughGroups(plan) : undefined;
      case 'limit':
        return this.pull(numberRows(plan, this.planning));
      case 'window':
        return this.pullThroughWindow(plan);
      case 'join':
        return this.pullThroughJoin(plan);
      default:
        return undefined;
    }
  }

  /** A node that the predicates are lifted over also sees the rows that they rule out, so it must not be able to fail. */
  private pullFromInput(plan: Project | Aggregate | Window): Pulled | undefined {
    const input = this.readsOuter(plan) ? undefined : this.pull(plan.inputs[0]);
    return input?.predicates.length && expressionsOf(plan).some(canFail) ? undefined : input;
  }

  /** `inner = outer` picks whole groups once `inner` is a key. No other comparison does. */
  private pullThroughGroups(plan: Aggregate): Pulled<Aggregate> | undefined {
    const input = this.pullFromInput(plan);
    if (!input) return undefined;
    const inner = outputIds(input.plan);
    const keys = [...plan.keys];
    const predicates: Expr[] = [];
    for (const predicate of input.predicates) {
      const key = asJoinKey(predicate, this.outer, inner);
      if (key) {
        const column = this.planning.newColumn({ name: printExpr(key.right), type: key.right.type });
        keys.push({ column, expr: key.right });
        predicates.push(keyCondition({ ...key, right: column }));
      } else if (readsOnly(predicate, this.outer)) predicates.push(predicate);
      else return undefined;
    }
    return { plan: { ...plan, inputs: [input.plan], keys }, predicates };
  }

  /** `inner = outer` picks whole partitions once `inner` is among their keys. All are then computed, wanted or not. */
  private pullThroughWindow(plan: Window): Pulled | undefined {
    // Pulling drops sorts, and a window may see the order of its input.
    if (nodesOf(plan).some(({ kind }) => kind === 'sort')) return undefined;
    const input = this.pullFromInput(plan);
    if (input?.predicates.length !== 1) return undefined;
    const key = asJoinKey(input.predicates[0], this.outer, outputIds(input.plan));
    if (!key || !this.wantsMostValues(key, input.plan)) return undefined;
    return { ...input, plan: { ...plan, inputs: [input.plan], partition: [key.right, ...plan.partition] } };
  }

  /** Whether the outer rows are a table's, and are expected to have most of the values that the subquery's key has. */
  private wantsMostValues(key: JoinKey, inner: Plan): boolean {
    const { left, planning } = this;
    if (left.kind !== 'scan' || key.right.kind !== 'column' || !originOf(inner, key.right.id)?.definition) return false;
    const wanted = estimateValues(key.left, estimateScan(left, true, planning), planning).distinct;
    return wanted >= MIN_WANTED_SHARE * estimateValues(key.right, inner, planning).domain;
  }

  private pullThroughJoin(plan: Join): Pulled | undefined {
    if (plan.type === 'full') return undefined;
    if (plan.type !== 'inner' && (this.readsOuter(plan) || dependsOn(plan.inputs[1], this.outer))) return undefined;
    const [left, right] = plan.inputs.map((input) => this.pull(input));
    if (!left || !right) return undefined;
    const [lifted, conditions] = partition(joinConditions(plan), (term) => readsAny(term, this.outer));
    return {
      plan: { ...plan, inputs: [left.plan, right.plan], keys: [], conditions },
      predicates: [...left.predicates, ...right.predicates, ...lifted],
    };
  }

  private readsOuter(plan: Plan): boolean {
    return expressionsOf(plan).some((expr) => readsAny(expr, this.outer));
  }
}
