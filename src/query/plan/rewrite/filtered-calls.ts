import { isFloat } from '../../../core/values/types.js';
import { canFail, isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { columnsIn, constant, renaming } from '../../expr/trees.js';
import { canAlwaysSum } from '../../logical/aggregate-calls.js';
import { aggregate } from '../../logical/nodes.js';
import type { Aggregate, AggregateCall } from '../../logical/plan.js';
import { expressionsOf } from '../../logical/traverse.js';
import { withRows } from '../estimate/rows.js';
import { countGroups, estimateValues, rowsOf } from '../estimate/values.js';
import { isDecomposable } from '../joins/early-aggregation.js';
import type { Planning } from '../planning.js';

/** The first grouping must divide the rows by this much, for the second to cost next to nothing. */
const MIN_REDUCTION = 16;

/** A call, and apart from it the test of its FILTER. */
interface Unfiltered {
  readonly call: AggregateCall;
  readonly test?: Expr;
}

/**
 * Calls that differ only in their FILTER, as a PIVOT's do, each test every row. If the tests read columns of few values,
 * the rows are first grouped by those too, with one call for them all, and only the groups are tested.
 */
export function groupBeforeFiltering(plan: Aggregate, planning: Planning): Aggregate {
  const { keys, calls } = plan;
  const [input] = plan.inputs;
  if (keys.length === 0 || !calls.every(isDecomposable)) return plan;
  const parts = calls.map(withoutFilter);
  const tested = [...columnsIn(parts.flatMap(({ test }) => test ?? [])).values()];
  // A grouping takes 0 and -0 for one value, and a test may not.
  if (tested.length === 0 || tested.some(({ type }) => isFloat(type))) return plan;
  if (new Set(parts.map(({ call }) => identityOf(call))).size === calls.length) return plan;
  if (expressionsOf(plan).some(isVolatile)) return plan;
  const finer = [...keys.map(({ expr }) => expr), ...tested];
  const groups = countGroups(
    finer.map((expr) => estimateValues(expr, input, planning)),
    rowsOf(input),
  );
  if (groups * MIN_REDUCTION > rowsOf(input)) return plan;

  const templates = [...keys.map(({ column }) => column), ...tested];
  const columns = templates.map((column) => planning.newColumn(column));
  const onGroups = renaming(tested, columns.slice(keys.length));
  const partials = new Map<string, AggregateCall>();
  const combining = parts.map(({ call, test }): AggregateCall => {
    const partial = partials.get(identityOf(call)) ?? { ...call, column: planning.newColumn(call.column) };
    partials.set(identityOf(call), partial);
    const isCount = call.name === 'count';
    const argument = test ? onlyIf(onGroups(test), partial.column, isCount ? 0 : null) : partial.column;
    return { ...call, name: isCount ? 'sum' : call.name, argument };
  });
  const first = aggregate(
    input,
    finer.map((expr, i) => ({ column: columns[i], expr })),
    [...partials.values()],
  );
  return aggregate(
    withRows(first, groups),
    keys.map(({ column }, i) => ({ column, expr: columns[i] })),
    combining,
  );
}

/**
 * Splits an aggregate of `CASE WHEN test THEN value END` into the test and an aggregate of the value. A call is left
 * whole if the test may guard against an error: the value can fail, or the other rows could overflow its sum.
 */
function withoutFilter(call: AggregateCall): Unfiltered {
  const { argument, name, column } = call;
  if (argument?.kind !== 'case' || argument.args.length !== 3) return { call };
  const [test, value, otherwise] = argument.args;
  const canOverflow = name === 'sum' && !canAlwaysSum(value.type);
  if (otherwise.kind !== 'constant' || otherwise.value !== null || canFail(value) || canOverflow) return { call };
  return { call: { column, name, argument: value, distinct: false }, test };
}

function identityOf({ name, argument }: AggregateCall): string {
  return `${name} ${argument && exprKey(argument)}`;
}

function onlyIf(test: Expr, value: ColumnExpr, otherwise: number | null): Expr {
  return { kind: 'case', type: value.type, args: [test, value, constant(otherwise, value.type)] };
}
