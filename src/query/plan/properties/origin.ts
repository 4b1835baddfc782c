import type { ValueSet } from '../../../core/values/value-set.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { neverGivesNull } from '../../expr/nulls.js';
import { addedColumns, withId } from '../../logical/columns.js';
import type { Computed, Join, Plan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';

/** Where a column's values are first read or computed. */
export interface Origin {
  readonly node: Plan;
  /** The column's id at that node. */
  readonly id: ColumnId;
  /** For a scan's column. */
  readonly definition?: ColumnDefinition;
  /** For a projection's output or a group key: its value, over the node's input. */
  readonly expr?: Expr;
  /** An outer join on the way may add NULLs. */
  readonly padded?: boolean;
  /** A limit, a window, an expansion or a shared node on the way stops join filters. */
  readonly sealed?: boolean;
}

/** How many computed columns deep an analysis looks. Each level can multiply its work. */
export const MAX_COMPUTED_DEPTH = 2;

/** Follows a column down through the nodes that only pass it on. Undefined if the plan does not have it. */
export function originOf(plan: Plan, id: ColumnId): Origin | undefined {
  switch (plan.kind) {
    case 'scan': {
      const source = withId(plan.columns, id)?.source;
      return source && { node: plan, id, definition: source === 'rowId' ? undefined : source };
    }
    case 'values':
    case 'union':
    case 'recursive':
    case 'previous':
      return plan.columns.some((column) => column.id === id) ? { node: plan, id } : undefined;
    case 'files':
      return withId(plan.columns, id) && { node: plan, id };
    case 'series':
      return plan.column.id === id ? { node: plan, id } : undefined;
    case 'project':
      return originAmong(plan, plan.outputs, id);
    case 'aggregate':
      return withId(plan.calls, id) ? { node: plan, id } : originAmong(plan, plan.keys, id);
    case 'filter':
    case 'sort':
      return originOf(plan.inputs[0], id);
    case 'window':
    case 'expand':
      return addedColumns(plan).some((column) => column.id === id)
        ? { node: plan, id }
        : flag(originOf(plan.inputs[0], id), 'sealed');
    case 'limit':
      return flag(originOf(plan.inputs[0], id), 'sealed');
    case 'shared': {
      const source = plan.sources[plan.columns.findIndex((column) => column.id === id)];
      return source && flag(originOf(plan.inputs[0], source.id), 'sealed');
    }
    case 'join': {
      if (plan.mark?.id === id) return { node: plan, id };
      const left = originOf(plan.inputs[0], id);
      if (left) return plan.type === 'full' ? flag(left, 'padded') : left;
      const right = originOf(plan.inputs[1], id);
      return plan.type === 'inner' ? right : flag(right, 'padded');
    }
  }
}

function originAmong(node: Plan, outputs: readonly Computed[], id: ColumnId): Origin | undefined {
  const expr = withId(outputs, id)?.expr;
  if (expr?.kind === 'column') return originOf(node.inputs[0] as Plan, expr.id);
  return expr && { node, id, expr };
}

function flag(origin: Origin | undefined, name: 'padded' | 'sealed'): Origin | undefined {
  return origin && { ...origin, [name]: true };
}

/** The stored column that a join's one key reads on both sides, if there is one. */
export function selfJoinColumn({ keys, inputs }: Join): ColumnDefinition | undefined {
  if (keys.length !== 1) return undefined;
  const [left, right] = [keys[0].left, keys[0].right].map(
    (key, side) => key.kind === 'column' && originOf(inputs[side], key.id)?.definition,
  );
  return left && left === right ? left : undefined;
}

/** The set that a scan's filter confines the column to, if there is one. */
export function filteredValues({ node, id }: Origin): ValueSet | undefined {
  if (node.kind !== 'scan') return undefined;
  for (const filter of node.filters) {
    if (filter.kind === 'within' && filter.args[0].kind === 'column' && filter.args[0].id === id) return filter.set;
  }
  return undefined;
}

/** Whether it is proved, for the snapshot being read, that no row of the plan makes the expression NULL. */
export function isNeverNull(expr: Expr, plan: Plan, planning: Planning, depth = 0): boolean {
  return neverGivesNull(expr, ({ id }) => holdsNoNull(originOf(plan, id), planning, depth));
}

function holdsNoNull(origin: Origin | undefined, planning: Planning, depth: number): boolean {
  if (!origin || origin.padded) return false;
  const { node, definition } = origin;
  if (origin.expr)
    return depth < MAX_COMPUTED_DEPTH && isNeverNull(origin.expr, node.inputs[0] as Plan, planning, depth + 1);
  if (node.kind !== 'scan') return node.kind === 'series';
  if (!definition?.nullable || filteredValues(origin)) return true;
  return planning.statistics(node.table).column(definition).nullCount === 0;
}
