import type { ColumnExpr, ColumnId } from '../../expr/expr.js';
import { addColumns } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import type { Join, Plan, Query, Shared } from '../../logical/plan.js';
import { expressionsOf, mapInputs, nodesOf, transformUp } from '../../logical/traverse.js';

/** May put something simpler in the place of a join, one of whose sides gives no column that is read above it. */
export type UnreadSideRule = (plan: Join, side: 'left' | 'right') => Plan;

/** Removes the columns, and the aggregate calls, that nothing reads. */
export function pruneColumns({ plan, columns }: Query, onUnreadSide: UnreadSideRule): Query {
  const pruner = new Pruner(onUnreadSide);
  return { plan: pruner.pruneAll(plan, addColumns(new Set(), columns)), columns };
}

class Pruner {
  private readonly onUnreadSide: UnreadSideRule;
  /** By shared id: the columns of its input that some reader wants. */
  private sharedDemand: Map<number, Set<ColumnId>> | undefined;

  constructor(onUnreadSide: UnreadSideRule) {
    this.onUnreadSide = onUnreadSide;
  }

  pruneAll(root: Plan, wanted: Set<ColumnId>): Plan {
    const pruned = this.prune(root, wanted);
    if (!this.sharedDemand) return pruned;
    // Outer shared inputs go first, since they may hold readers of inner ones.
    const inputs = new Map<number, Plan>();
    for (const node of nodesOf(root))
      if (node.kind === 'shared' && !inputs.has(node.id)) inputs.set(node.id, node.inputs[0]);
    for (const [id, input] of [...inputs].reverse())
      inputs.set(id, this.prune(input, this.sharedDemand.get(id) ?? new Set()));
    const relink = (plan: Plan): Plan =>
      transformUp(plan, (node) =>
        node.kind === 'shared' ? this.narrowShared(node, inputs.get(node.id) as Plan) : node,
      );
    for (const [id, input] of inputs) inputs.set(id, relink(input));
    return relink(pruned);
  }

  private prune(original: Plan, wanted: ReadonlySet<ColumnId>): Plan {
    if (original.kind === 'join') {
      const simpler = this.withoutUnreadSide(original, wanted);
      if (simpler !== original) return this.prune(simpler, wanted);
    }
    if (original.kind === 'window' && !wanted.has(original.column.id)) return this.prune(original.inputs[0], wanted);
    if (original.kind === 'shared') return this.noteDemand(original, wanted);
    const plan = narrow(original, wanted);
    if (plan.inputs.length === 0) return plan;
    const passesColumns = plan.kind !== 'project' && plan.kind !== 'aggregate';
    const read = addColumns(new Set(passesColumns ? wanted : undefined), expressionsOf(plan));
    return mapInputs(plan, (input) => this.prune(input, read));
  }

  private withoutUnreadSide(plan: Join, wanted: ReadonlySet<ColumnId>): Plan {
    if (plan.mark) return wanted.has(plan.mark.id) ? plan : plan.inputs[0];
    const isUnread = (input: Plan): boolean => !outputColumns(input).some(({ id }) => wanted.has(id));
    const simpler = isUnread(plan.inputs[1]) ? this.onUnreadSide(plan, 'right') : plan;
    return simpler === plan && isUnread(plan.inputs[0]) ? this.onUnreadSide(plan, 'left') : simpler;
  }

  private noteDemand(plan: Shared, wanted: ReadonlySet<ColumnId>): Plan {
    this.sharedDemand ??= new Map();
    const read = plan.sources.filter((_, i) => wanted.has(plan.columns[i].id));
    this.sharedDemand.set(plan.id, addColumns(this.sharedDemand.get(plan.id) ?? new Set(), read));
    return plan;
  }

  /** All readers keep the same sources, since the rows are stored once for them all. */
  private narrowShared(plan: Shared, input: Plan): Shared {
    const isRead = (_: ColumnExpr, i: number): boolean =>
      this.sharedDemand?.get(plan.id)?.has(plan.sources[i].id) === true;
    return { ...plan, inputs: [input], columns: plan.columns.filter(isRead), sources: plan.sources.filter(isRead) };
  }
}

/** Drops the node's own unwanted columns. */
function narrow(plan: Plan, wanted: ReadonlySet<ColumnId>): Plan {
  const isWanted = ({ column }: { readonly column: ColumnExpr }): boolean => wanted.has(column.id);
  switch (plan.kind) {
    case 'scan': {
      const tested = addColumns(new Set(), plan.filters);
      const columns = plan.columns.filter((item) => isWanted(item) || tested.has(item.column.id));
      return columns.length === plan.columns.length ? plan : { ...plan, columns };
    }
    case 'files':
      return { ...plan, columns: plan.columns.filter(isWanted) };
    case 'project':
      return { ...plan, outputs: plan.outputs.filter(isWanted) };
    case 'aggregate':
      return plan.calls.every(isWanted) ? plan : { ...plan, calls: plan.calls.filter(isWanted) };
    case 'union': {
      const isRead = (_: ColumnExpr, i: number): boolean => wanted.has(plan.columns[i].id);
      return {
        ...plan,
        columns: plan.columns.filter(isRead),
        sources: plan.sources.map((columns) => columns.filter(isRead)),
      };
    }
    default:
      return plan;
  }
}
