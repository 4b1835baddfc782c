import { BitloomError } from '../../../core/errors.js';
import { isFloat, sameType } from '../../../core/values/types.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { type ColumnSet, orElse, readsAny, renaming } from '../../expr/trees.js';
import { outputColumns, outputIds } from '../../logical/columns.js';
import { aggregate, extend, join, passThrough, project } from '../../logical/nodes.js';
import type { Aggregate, Computed, Filter, Join, JoinKey, Plan, Previous, Recursive } from '../../logical/plan.js';
import { expressionsOf, mapExpressions, mapInputs, nodesOf } from '../../logical/traverse.js';
import { asJoinKey, sameValues } from '../join-keys.js';
import type { Planning } from '../planning.js';
import { correlateOnSigns } from './keep-signs.js';
import { numberRows } from './numbered-limits.js';
import { reusable, shouldRepeat } from './reuse.js';

// The general way to remove a dependent join (Neumann and Kemper's): run the subquery once for all the distinct
// values of the outer columns, the domain, and join the outer rows back on those values.

export function dependsOn(plan: Plan, outer: ColumnSet): boolean {
  if (plan.kind === 'shared') return false;
  return (
    expressionsOf(plan).some((expr) => readsAny(expr, outer)) || plan.inputs.some((input) => dependsOn(input, outer))
  );
}

export function joinThroughDomain(dependent: Join, read: readonly ColumnExpr[], planning: Planning): Plan {
  const { plan, outer } = correlateOnSigns(dependent, read, planning);
  const [left] = plan.inputs;
  const source = sourceOfValues(left, outer);
  const isRepeated = shouldRepeat(source);
  const { original, again } = reusable(isRepeated ? source : left, planning);
  const newDomain = (): PlanWithDomain => {
    const reader = again();
    const rename = renaming(outputColumns(original), outputColumns(reader));
    const domain = outer.map((column) => planning.newColumn(column));
    return {
      plan: aggregate(
        reader,
        domain.map((column, i) => ({ column, expr: rename(outer[i]) })),
      ),
      domain,
    };
  };
  const right = new DomainBinder(outer, newDomain, planning).bind(plan.inputs[1]);
  return {
    ...plan,
    inputs: [isRepeated ? left : original, right.plan],
    conditions: [...plan.conditions, ...sameValues(outer, right.domain)],
  };
}

/** Looks under the nodes that only add columns, such as the joins of earlier subqueries: the values are the same. */
function sourceOfValues(plan: Plan, columns: readonly ColumnExpr[]): Plan {
  const keepsRows = plan.kind === 'join' && (plan.type === 'left' || plan.type === 'single' || plan.type === 'mark');
  if (!keepsRows && plan.kind !== 'project') return plan;
  const below = outputIds(plan.inputs[0]);
  return columns.every(({ id }) => below.has(id)) ? sourceOfValues(plan.inputs[0], columns) : plan;
}

/** Joins each left row to its group. A row with none gets what the calls give for no rows: NULL, or 0 for a count. */
export function withEmptyGroups(left: Plan, groups: Aggregate, conditions: readonly Expr[], planning: Planning): Plan {
  const calls = groups.calls.map((call) => ({ ...call, column: planning.newColumn(call.column) }));
  const results = calls.map(({ name, column }, i) => ({
    column: groups.calls[i].column,
    expr: name === 'count' ? orElse(column, 0) : column,
  }));
  const joined = join('left', left, { ...groups, calls }, conditions);
  return project(joined, [...outputColumns(left).map(passThrough), ...results]);
}

/** A subplan's rows for every value of the outer columns, with the columns that say which value each belongs to. */
interface PlanWithDomain {
  readonly plan: Plan;
  readonly domain: readonly ColumnExpr[];
}

class DomainBinder {
  private readonly outer: readonly ColumnExpr[];
  private readonly outerIds: ColumnSet;
  private readonly newDomain: () => PlanWithDomain;
  private readonly planning: Planning;
  /** The recursions whose steps are being bound. Their previous rows already say which value they belong to. */
  private readonly recursions: readonly number[];

  constructor(
    outer: readonly ColumnExpr[],
    newDomain: () => PlanWithDomain,
    planning: Planning,
    recursions: readonly number[] = [],
  ) {
    this.recursions = recursions;
    this.outer = outer;
    this.outerIds = new Set(outer.map(({ id }) => id));
    this.newDomain = newDomain;
    this.planning = planning;
  }

  bind(plan: Plan): PlanWithDomain {
    if (!this.varies(plan)) {
      const values = this.newDomain();
      return { ...values, plan: join('inner', values.plan, plan, []) };
    }
    switch (plan.kind) {
      case 'join':
        return this.bindJoin(plan);
      case 'limit':
        return this.bind(numberRows(plan, this.planning));
      case 'recursive':
        return this.bindRecursive(plan);
      case 'previous':
        return this.bindPrevious(plan);
      case 'shared':
        throw new BitloomError(
          'unsupported',
          'a correlated recursive query whose step reuses a subquery of its rows is not supported',
        );
      case 'union': {
        const inputs = plan.inputs.map((input) => this.bind(input));
        const domain = this.newColumns();
        const sources = plan.sources.map((columns, i) => [...columns, ...inputs[i].domain]);
        const columns = [...plan.columns, ...domain];
        return { plan: { ...plan, inputs: inputs.map((input) => input.plan), sources, columns }, domain };
      }
      default:
        return this.bindUnary(plan);
    }
  }

  /** Whether the rows differ from one outer value to another. */
  private varies(plan: Plan): boolean {
    if (dependsOn(plan, this.outerIds)) return true;
    const { recursions } = this;
    return (
      recursions.length > 0 && nodesOf(plan).some((node) => node.kind === 'previous' && recursions.includes(node.id))
    );
  }

  /** All the values recurse together. A step's domain is the values that still have rows, so each stops in its turn. */
  private bindRecursive(plan: Recursive): PlanWithDomain {
    const { planning } = this;
    const { id } = plan;
    const unfinished = (): PlanWithDomain => {
      const columns = plan.columns.map((column) => planning.newColumn(column));
      const previous = this.bindPrevious({ kind: 'previous', inputs: [], id, columns });
      const domain = this.newColumns();
      const keys = domain.map((column, i) => ({ column, expr: previous.domain[i] }));
      return { plan: aggregate(previous.plan, keys), domain };
    };
    const start = this.bind(plan.inputs[0]);
    const step = new DomainBinder(this.outer, unfinished, planning, [...this.recursions, id]).bind(plan.inputs[1]);
    const domain = this.newColumns();
    const sources = [start, step].map((side, i) => [...plan.sources[i], ...side.domain]);
    return {
      plan: { ...plan, inputs: [start.plan, step.plan], sources, columns: [...plan.columns, ...domain] },
      domain,
    };
  }

  private bindPrevious(plan: Previous): PlanWithDomain {
    const domain = this.newColumns();
    return { plan: { ...plan, columns: [...plan.columns, ...domain] }, domain };
  }

  private bindUnary(original: Plan): PlanWithDomain {
    const input = this.bind(original.inputs[0] as Plan);
    const { domain } = input;
    const plan = mapExpressions(
      mapInputs(original, () => input.plan),
      renaming(this.outer, domain),
    );
    if (plan.kind === 'project')
      return { plan: { ...plan, outputs: [...plan.outputs, ...domain.map(passThrough)] }, domain };
    if (plan.kind === 'window') return { plan: { ...plan, partition: [...domain, ...plan.partition] }, domain };
    if (plan.kind === 'filter') return this.withEqualColumns(plan, domain);
    if (plan.kind !== 'aggregate') return { plan, domain };
    const keys = this.newColumns();
    const groups = { ...plan, keys: [...plan.keys, ...keys.map((column, i) => ({ column, expr: domain[i] }))] };
    if (plan.keys.length > 0) return { plan: groups, domain: keys };
    const all = this.newDomain();
    return { ...all, plan: withEmptyGroups(all.plan, groups, sameValues(all.domain, keys), this.planning) };
  }

  /**
   * A column of the subquery that the filter equates with one of the domain takes its place. The join to the domain then
   * only filters, and what follows can sort or group by a table's codes.
   */
  private withEqualColumns(plan: Filter, domain: readonly ColumnExpr[]): PlanWithDomain {
    const domainIds = new Set(domain.map(({ id }) => id));
    const own = new Set([...outputIds(plan)].filter((id) => !domainIds.has(id)));
    const keys = plan.filters.flatMap((term) => asJoinKey(term, domainIds, own) ?? []);
    const outputs = domain.map((value): Computed => {
      // Equal floats may differ in the sign of zero.
      const isSame = ({ left, right }: JoinKey): boolean =>
        sameExpression(left, value) &&
        right.kind === 'column' &&
        sameType(right.type, value.type) &&
        !isFloat(value.type);
      const equal = keys.find(isSame)?.right;
      return equal ? { column: this.planning.newColumn(value), expr: equal } : passThrough(value);
    });
    const added = outputs.filter(({ column }) => !domainIds.has(column.id));
    return { plan: added.length > 0 ? extend(plan, added) : plan, domain: outputs.map(({ column }) => column) };
  }

  private bindJoin(plan: Join): PlanWithDomain {
    const left = this.bind(plan.inputs[0]);
    const right = plan.type === 'full' || this.varies(plan.inputs[1]) ? this.bind(plan.inputs[1]) : undefined;
    const { keys, conditions } = mapExpressions(plan, renaming(this.outer, left.domain)) as Join;
    const joined: Join = {
      ...plan,
      inputs: [left.plan, right?.plan ?? plan.inputs[1]],
      keys,
      conditions: [...conditions, ...(right ? sameValues(left.domain, right.domain) : [])],
    };
    if (!right || plan.type !== 'full') return { plan: joined, domain: left.domain };
    const domain = this.newColumns();
    const either = (column: ColumnExpr, i: number): Computed => ({
      column,
      expr: { kind: 'coalesce', type: column.type, args: [left.domain[i], right.domain[i]] },
    });
    return { plan: extend(joined, domain.map(either)), domain };
  }

  private newColumns(): ColumnExpr[] {
    return this.outer.map((column) => this.planning.newColumn(column));
  }
}
