import { spend } from '../../core/threads/work-meter.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { mapOperands, operandsOf } from './aggregate-calls.js';
import type { Computed, Plan, WindowCall } from './plan.js';

/** Nanoseconds that a pass spends on a node. */
const VISIT_COST = 2000;

export function mapInputs<P extends Plan>(plan: P, change: (input: Plan, place: number) => Plan): P {
  spend(VISIT_COST);
  if (plan.inputs.length === 0) return plan;
  const inputs = (plan.inputs as readonly Plan[]).map(change);
  return inputs.every((input, i) => input === plan.inputs[i]) ? plan : { ...plan, inputs };
}

/** Rewrites each node after its inputs. The input of `shared` nodes is rewritten once for them all. */
export function transformUp(root: Plan, change: (plan: Plan) => Plan): Plan {
  const sharedInputs = new SharedInputs();
  const visit = (plan: Plan): Plan => change(sharedInputs.map(plan, visit));
  return visit(root);
}

/** Keeps a rewrite from splitting the one input that several `shared` nodes have. */
export class SharedInputs {
  private rewritten: Map<number, Plan> | undefined;

  /** As `mapInputs`. */
  map<P extends Plan>(plan: P, change: (input: Plan) => Plan): P {
    if (plan.kind !== 'shared') return mapInputs(plan, change);
    this.rewritten ??= new Map();
    const input = this.rewritten.get(plan.id) ?? change(plan.inputs[0]);
    this.rewritten.set(plan.id, input);
    return mapInputs(plan, () => input);
  }
}

/** Every node, inputs first. A shared input is listed once. */
export function nodesOf(root: Plan): Plan[] {
  const nodes: Plan[] = [];
  const sharedIds = new Set<number>();
  const visit = (plan: Plan): void => {
    spend(VISIT_COST);
    const isListed = plan.kind === 'shared' && sharedIds.has(plan.id);
    if (plan.kind === 'shared') sharedIds.add(plan.id);
    if (!isListed) (plan.inputs as readonly Plan[]).forEach(visit);
    nodes.push(plan);
  };
  visit(root);
  return nodes;
}

/** Whether the plan reads the previous rows of a recursive node above it, and so can run only within a step. */
export function needsStep(plan: Plan): boolean {
  const nodes = nodesOf(plan);
  const own = new Set(nodes.flatMap((node) => (node.kind === 'recursive' ? node.id : [])));
  return nodes.some((node) => node.kind === 'previous' && !own.has(node.id));
}

/** What the node itself evaluates, or reads from its inputs. */
export function expressionsOf(plan: Plan): readonly Expr[] {
  switch (plan.kind) {
    case 'values':
    case 'previous':
    case 'series':
    case 'files':
    case 'limit':
      return [];
    case 'scan':
    case 'filter':
      return plan.filters;
    case 'project':
      return plan.outputs.map(({ expr }) => expr);
    case 'aggregate':
      return [...plan.keys.map(({ expr }) => expr), ...plan.calls.flatMap(operandsOf)];
    case 'join':
      return [...plan.keys.map(({ left }) => left), ...plan.keys.map(({ right }) => right), ...plan.conditions];
    case 'sort':
      return plan.keys.map(({ expr }) => expr);
    case 'window':
      return windowExpressions(plan);
    case 'expand':
      return [plan.over];
    case 'union':
    case 'recursive':
      return plan.sources.flat();
    case 'shared':
      return plan.sources;
  }
}

/** Changes what `expressionsOf` lists. The sources of a union or a shared node must stay columns. */
export function mapExpressions(plan: Plan, change: (expr: Expr) => Expr): Plan {
  const computed = ({ column, expr }: Computed): Computed => ({ column, expr: change(expr) });
  const source = (column: ColumnExpr): ColumnExpr => change(column) as ColumnExpr;
  switch (plan.kind) {
    case 'values':
    case 'previous':
    case 'series':
    case 'files':
    case 'limit':
      return plan;
    case 'scan':
    case 'filter':
      return { ...plan, filters: plan.filters.map((filter) => change(filter)) };
    case 'project':
      return { ...plan, outputs: plan.outputs.map(computed) };
    case 'aggregate': {
      const calls = plan.calls.map((call) => mapOperands(call, change));
      return { ...plan, keys: plan.keys.map(computed), calls };
    }
    case 'join': {
      const keys = plan.keys.map((key) => ({ ...key, left: change(key.left), right: change(key.right) }));
      return { ...plan, keys, conditions: plan.conditions.map((condition) => change(condition)) };
    }
    case 'sort':
      return { ...plan, keys: plan.keys.map((key) => ({ ...key, expr: change(key.expr) })) };
    case 'window':
      return mapWindow(plan, change);
    case 'expand':
      return { ...plan, over: change(plan.over) };
    case 'union':
    case 'recursive':
      return { ...plan, sources: plan.sources.map((columns) => columns.map(source)) };
    case 'shared':
      return { ...plan, sources: plan.sources.map(source) };
  }
}

/** Changes the columns that the node defines. */
export function mapDefinitions(plan: Plan, change: (column: ColumnExpr) => ColumnExpr): Plan {
  const define = <T extends { readonly column: ColumnExpr }>(item: T): T => ({ ...item, column: change(item.column) });
  switch (plan.kind) {
    case 'filter':
    case 'sort':
    case 'limit':
      return plan;
    case 'scan':
      return { ...plan, columns: plan.columns.map(define) };
    case 'files':
      return { ...plan, columns: plan.columns.map(define) };
    case 'values':
    case 'previous':
    case 'union':
    case 'recursive':
    case 'shared':
      return { ...plan, columns: plan.columns.map((column) => change(column)) };
    case 'series':
    case 'window':
      return define(plan);
    case 'expand':
      return { ...define(plan), element: plan.element && change(plan.element) };
    case 'project':
      return { ...plan, outputs: plan.outputs.map(define) };
    case 'aggregate':
      return { ...plan, keys: plan.keys.map(define), calls: plan.calls.map(define) };
    case 'join':
      return plan.mark ? { ...plan, mark: change(plan.mark) } : plan;
  }
}

export function windowExpressions({ args, partition, order, limits = [] }: WindowCall): Expr[] {
  return [...args, ...limits.flat(), ...partition, ...order.map(({ expr }) => expr)];
}

export function mapWindow<W extends WindowCall>(window: W, change: (expr: Expr) => Expr): W {
  return {
    ...window,
    args: window.args.map((arg) => change(arg)),
    ...(window.limits && { limits: window.limits.map((pair) => pair.map((expr) => change(expr))) }),
    partition: window.partition.map((key) => change(key)),
    order: window.order.map((key) => ({ ...key, expr: change(key.expr) })),
  };
}
