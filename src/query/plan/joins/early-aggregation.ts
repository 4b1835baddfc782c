import { partition } from '../../../core/partition.js';
import { canFail, isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNullWithout } from '../../expr/nulls.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';
import { type ColumnSet, columnsIn, orElse, readsAny, readsOnly } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, passThrough } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall, Plan } from '../../logical/plan.js';
import { expressionsOf } from '../../logical/traverse.js';
import { withRows } from '../estimate/rows.js';
import { countGroups, rowsOf } from '../estimate/values.js';
import type { Planning } from '../planning.js';
import { determinedBy } from '../properties/uniqueness.js';
import { JoinGraph } from './graph.js';
import { columnsOfParts, type JoinPart, newPart, type Region } from './region.js';

/** Grouping first wastes work on the rows that the remaining joins would drop, so they must keep this share. */
const MIN_SURVIVING_SHARE = 0.5;
/** Grouping twice pays when the first grouping divides the rows by this much. */
const MIN_REDUCTION = 4;

export interface EarlyAggregation {
  /** With one grouped part in the place of some of the original ones. */
  readonly region: Region;
  /** The calls of the final grouping, which combine the early grouping's results. */
  readonly calls: readonly AggregateCall[];
}

/** Groups some of the parts before the others are joined to them, where that is legal and looks cheaper. */
export function aggregateEarly(
  plan: Aggregate,
  region: Region,
  graph: JoinGraph,
  order: (graph: JoinGraph) => Plan,
  planning: Planning,
): EarlyAggregation | undefined {
  const args = plan.calls.flatMap(({ argument }) => argument ?? []);
  if (
    plan.keys.length === 0 ||
    !plan.calls.every(isDecomposable) ||
    args.some(canFail) ||
    expressionsOf(plan).some(isVolatile)
  ) {
    return undefined;
  }
  for (const { parts, determined } of candidates(plan, region, args, planning)) {
    const split = splitRegion(plan, region, parts, args);
    if (!split) continue;
    const { inner, outer, keys } = split;
    const innerGraph = new JoinGraph(inner, planning);
    const rows = innerGraph.rows(innerGraph.all);
    const groups = countGroups(keys.map(innerGraph.valuesOf), rows);
    const isLastGrouping = keys.every(({ id }) => determined?.has(id));
    if (graph.rows(graph.all) < rows * MIN_SURVIVING_SHARE || (!isLastGrouping && groups * MIN_REDUCTION > rows))
      continue;

    const attachment = parts.length === 1 ? parts[0].attachment : undefined;
    const partials = plan.calls.map((call) => ({ ...call, column: planning.newColumn(call.column) }));
    const grouped = withRows(aggregate(order(innerGraph), keys.map(passThrough), partials), groups);
    return {
      region: { ...outer, parts: [...outer.parts, newPart(grouped, attachment)] },
      calls: plan.calls.map((call, i) => combining(call, partials[i].column, attachment !== undefined)),
    };
  }
  return undefined;
}

export function isDecomposable({ name }: AggregateCall): boolean {
  return name === 'count' || name === 'sum' || name === 'min' || name === 'max';
}

/** A row that a left join pads counts once for `count(*)`, and not at all for any other count. */
function combining(call: AggregateCall, partial: ColumnExpr, isPadded: boolean): AggregateCall {
  if (call.name !== 'count') return { ...call, argument: partial };
  return { ...call, name: 'sum', argument: isPadded ? orElse(partial, call.argument ? 0 : 1) : partial };
}

interface Candidate {
  readonly parts: readonly JoinPart[];
  /** What the group keys determine, when the other parts only describe each group and may leave no grouping to do. */
  readonly determined?: ColumnSet;
}

function* candidates(
  plan: Aggregate,
  { parts }: Region,
  args: readonly Expr[],
  planning: Planning,
): Generator<Candidate> {
  const isMeasured = ({ columns }: JoinPart): boolean => args.some((arg) => readsAny(arg, columns));
  if (plan.keys.length > 1) {
    const known = determinedBy(
      plan.inputs[0],
      plan.keys.map(({ expr }) => expr),
      planning,
    ).columns;
    const describes = (part: JoinPart): boolean =>
      !isMeasured(part) && outputColumns(part.plan).every(({ id }) => known.has(id));
    const [described, core] = partition(parts, describes);
    const describedKeys = plan.keys.filter(({ expr }) => readsAny(expr, columnsOfParts(described)));
    if (describedKeys.length > 1) yield { parts: core, determined: known };
  }
  const largest = parts.reduce((best, part) => (rowsOf(part.plan) > rowsOf(best.plan) ? part : best));
  yield { parts: [largest] };
}

interface Split {
  readonly inner: Region;
  readonly outer: Region;
  /** The columns of `inner` that the rest of the query reads, other than through the calls. */
  readonly keys: readonly ColumnExpr[];
}

function splitRegion(
  plan: Aggregate,
  region: Region,
  parts: readonly JoinPart[],
  args: readonly Expr[],
): Split | undefined {
  const columns = columnsOfParts(parts);
  if (parts.length === 0 || !args.every((arg) => readsOnly(arg, columns))) return undefined;
  const conditionsOf = (some: readonly JoinPart[]): Expr[] =>
    some.flatMap(({ attachment }) => attachment?.conditions ?? []);
  const isPadded = parts.length === 1 && parts[0].attachment?.type === 'left';
  const isLegal = isPadded
    ? args.every((arg) => isNullWithout(arg, columns))
    : parts.some(({ attachment }) => !attachment) && conditionsOf(parts).every((term) => readsOnly(term, columns));
  if (!isLegal) return undefined;

  const others = region.parts.filter((part) => !parts.includes(part));
  const [within, across] = partition(region.predicates, (term) => !isPadded && readsOnly(term, columns));
  const later = [...plan.keys.map(({ expr }) => expr), ...across, ...conditionsOf(isPadded ? region.parts : others)];
  if (later.some(tellsZerosApart)) return undefined;
  const keys = [...columnsIn(later).values()].filter(({ id }) => columns.has(id));
  if (keys.length === 0) return undefined;
  const inner = { parts: isPadded ? [newPart(parts[0].plan)] : parts, predicates: within };
  return { inner, outer: { parts: others, predicates: across }, keys };
}
