import type { ThreadContext } from '../../core/threads/tasks.js';
import { isFloat } from '../../core/values/types.js';
import type { Expr } from '../expr/expr.js';
import { sameExpression } from '../expr/identity.js';
import type { Computed, Plan, Scan, Shared } from '../logical/plan.js';
import { expressionsOf } from '../logical/traverse.js';
import type { PlanSettings } from '../settings.js';
import { FilterPasses } from './index-aggregate.js';
import { type Needs, needing, type Operator, type ScanOperator } from './operators.js';
import { lowerSort } from './sorts.js';
import { withSummary } from './summaries.js';

/** Turns logical plans into physical ones. Counts and groupings that have one filter share its pass. */
export class Lowering {
  private readonly context: ThreadContext;
  private readonly passes: FilterPasses;
  private readonly stored: { has(plan: Plan): boolean } | undefined;
  private sharedInputs: Map<Plan, Operator> | undefined;

  /** `stored` has the nodes whose rows are in temporary files. */
  constructor(context: ThreadContext, settings: PlanSettings, stored?: Lowering['stored']) {
    this.context = context;
    this.passes = new FilterPasses(context, settings);
    this.stored = stored;
  }

  lower(plan: Plan, needs: Needs): Operator {
    if (this.stored?.has(plan)) return { kind: 'stored', plan, inputs: [], needs };
    switch (plan.kind) {
      case 'scan':
        return lowerScan(plan, needs);
      case 'files':
        return { kind: 'files', plan, inputs: [], needs, filters: [] };
      case 'filter': {
        const { filters } = plan;
        const input = this.lower(plan.inputs[0], needing(needs, filters));
        return { kind: 'filter', plan, inputs: [underFilters(input, filters)], needs };
      }
      case 'project': {
        const outputs = plan.outputs.filter(({ column }) => needs.has(column.id));
        return { kind: 'project', plan, inputs: [this.lowerFor(plan.inputs[0], outputs)], needs, outputs };
      }
      case 'union': {
        const outputs = plan.sources.map((sources) =>
          plan.columns.flatMap((column, place) => (needs.has(column.id) ? { column, expr: sources[place] } : [])),
        );
        const inputs = plan.inputs.map((input, i) => this.lowerFor(input, outputs[i]));
        return { kind: 'union', plan, inputs, needs, outputs };
      }
      case 'aggregate': {
        const input = this.lower(plan.inputs[0], needing([], expressionsOf(plan)));
        const counting = this.passes.lower(plan, input, needs);
        return counting ?? { kind: 'aggregate', plan, inputs: [withSummary(input, plan, this.context)], needs };
      }
      case 'sort':
        return lowerSort(plan, this.lower(plan.inputs[0], needing(needs, expressionsOf(plan))), needs);
      case 'shared':
        return { kind: 'shared', plan, inputs: [this.lowerShared(plan)], needs };
      default: {
        const read = needing(needs, expressionsOf(plan));
        const inputs = plan.inputs.map((input) => this.lower(input, read));
        return { kind: plan.kind, plan, inputs, needs } as unknown as Operator;
      }
    }
  }

  private lowerFor(input: Plan, outputs: readonly Computed[]): Operator {
    const exprs = outputs.map(({ expr }) => expr);
    return this.lower(input, needing([], exprs));
  }

  private lowerShared({ inputs: [input], sources }: Shared): Operator {
    this.sharedInputs ??= new Map();
    const lowered = this.sharedInputs.get(input) ?? this.lower(input, needing([], sources));
    this.sharedInputs.set(input, lowered);
    return lowered;
  }
}

/** Tells an operator of the filters directly above it, if it can then skip rows. The filters still run. */
function underFilters(input: Operator, filters: readonly Expr[]): Operator {
  if (input.kind === 'files') return { ...input, filters };
  if (input.kind !== 'window' || (input.plan.name !== 'row_number' && input.plan.name !== 'rank')) return input;
  const bounds = filters.map((term) =>
    term.kind === 'within' && sameExpression(term.args[0], input.plan.column) ? term.set.at(-1)?.high : undefined,
  );
  const lastRank = bounds.find((bound) => typeof bound === 'number');
  return lastRank !== undefined && lastRank >= 1 ? { ...input, lastRank } : input;
}

function lowerScan(plan: Scan, needs: Needs): ScanOperator {
  const { columns, filters } = plan;
  const [only] = columns;
  // An index holds -0 as 0, so it cannot stand in for the rows of a float column.
  const filtersItself =
    columns.length === 1 && only.source !== 'rowId' && filters.length > 0 && !isFloat(only.column.type);
  const summary = filtersItself ? ({ kind: 'rows', column: only.column.id } as const) : undefined;
  return { kind: 'scan', plan, inputs: [], needs, columns, filters, summary };
}
