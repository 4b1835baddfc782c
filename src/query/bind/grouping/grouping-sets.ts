// ROLLUP, CUBE and GROUPING SETS are one grouping. Each row is repeated for each set, with the set's number as a further
// key, and with NULL for the keys that the set leaves out.

import { BIGINT, INT } from '../../../core/values/types.js';
import { setOfValues } from '../../../core/values/value-set.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { exprKey } from '../../expr/identity.js';
import { within } from '../../expr/predicates.js';
import { constant, orElse } from '../../expr/trees.js';
import { outputColumns } from '../../logical/columns.js';
import { aggregate, join, passThrough, project } from '../../logical/nodes.js';
import type { Aggregate, Computed, Plan } from '../../logical/plan.js';
import type { Call, GroupingSetList } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { readyRows } from '../relational/values.js';
import { comparison } from '../scalar/comparisons.js';
import { bindExpression } from '../scalar/expressions.js';
import { checkArgumentCount, refuseAggregateSyntax } from '../scalar/functions.js';
import type { Scope } from '../scope.js';
import { type RolledUp, rollUp } from './roll-up.js';

/** Each argument is one bit of an INT. */
const MAX_GROUPING_ARGUMENTS = 31;

export class GroupingSets {
  /** The number of a group's set. */
  private readonly setOfGroup: ColumnExpr;
  /** The key that tells the sets' groups apart. */
  readonly setKey: Computed;
  /** The number of a repeated row's set. */
  private readonly setOfRow: ColumnExpr;
  /** Each holds its keys' `exprKey`. */
  private readonly sets: readonly ReadonlySet<string>[];
  /** The keys as they are before any is made NULL. */
  private readonly values: Expr[] = [];

  constructor(
    { sets, distinct }: GroupingSetList,
    keys: readonly Expr[],
    private readonly scope: Scope,
  ) {
    scope.binding.hasGroupingSets = true;
    const spellings = keys.map(exprKey);
    // A key that is written twice is known by its first place.
    const firstPlaces = new Map(spellings.map((spelling, place) => [spelling, place] as const).reverse());
    const identity = (set: readonly number[]): string =>
      [...new Set(set.map((place) => firstPlaces.get(spellings[place])))].sort().join();
    const kept = distinct ? [...new Map(sets.map((set) => [identity(set), set])).values()] : sets;
    this.sets = kept.map((set) => new Set(set.map((place) => spellings[place])));
    this.setOfGroup = scope.binding.newColumn('grouping_set', BIGINT);
    this.setOfRow = scope.binding.newColumn('grouping_set', BIGINT);
    this.setKey = { column: this.setOfGroup, expr: this.setOfRow };
  }

  /** The value of a key in a repeated row. */
  masked(key: Expr): Expr {
    const value = this.scope.reusable(key, 2);
    this.values.push(value);
    return this.ifGrouped(key, this.setOfRow, value, constant(null, key.type));
  }

  /** For a group: `bit` if its set leaves the key out, and otherwise 0. */
  bitOf(key: Expr, bit: number): Expr {
    return this.ifGrouped(key, this.setOfGroup, constant(0, INT), constant(bit, INT));
  }

  /** `group` gives the grouping of the rows that it is handed. */
  build(rows: Plan, group: (repeated: Plan) => Aggregate): Plan {
    // A join passes the copies on as it makes them, so they need not fit in memory.
    const numbers: Plan = { kind: 'series', inputs: [], column: this.setOfRow, count: this.sets.length };
    const repeat = (input: Plan): Plan => join('inner', input, numbers, []);
    const repeated = repeat(rows);
    const grouping = group(repeated);
    const rolledUp =
      grouping.inputs[0] === repeated ? rollUp(grouping, rows, this.values, repeat, this.scope.binding) : undefined;
    return this.withEmptyTotals(rolledUp ?? { grouping, outputs: outputColumns(grouping).map(passThrough) }, grouping);
  }

  private ifGrouped(key: Expr, set: ColumnExpr, result: Expr, otherwise: Expr): Expr {
    const spelling = exprKey(key);
    const numbers = this.numbersOf((keys) => keys.has(spelling));
    if (numbers.length === this.sets.length) return result;
    return { kind: 'case', type: result.type, args: [within(set, setOfValues(numbers)), result, otherwise] };
  }

  private numbersOf(test: (keys: ReadonlySet<string>) => boolean): number[] {
    return this.sets.flatMap((keys, number) => (test(keys) ? number : []));
  }

  /** A set of no keys has a group even if there are no rows. Its counts are 0, and all else is NULL. */
  private withEmptyTotals({ grouping, outputs }: RolledUp, { calls }: Aggregate): Plan {
    const totals = this.numbersOf(({ size }) => size === 0).map((number) => [number]);
    if (totals.length === 0) return project(grouping, outputs);
    const { binding } = this.scope;
    const wanted = readyRows(totals, [this.setOfGroup], binding);
    const counts = new Set(calls.flatMap(({ name, column }) => (name === 'count' ? column.id : [])));
    const padded = new Map<number, ColumnExpr>();
    const renamed = <Output extends { readonly column: ColumnExpr }>(output: Output): Output => {
      const { id, name, type } = output.column;
      if (!counts.has(id) && id !== this.setOfGroup.id) return output;
      const column = binding.newColumn(name, type);
      padded.set(id, column);
      return { ...output, column };
    };
    const groups = aggregate(grouping.inputs[0], grouping.keys.map(renamed), grouping.calls.map(renamed));
    const numbers = [padded.get(this.setOfGroup.id) as ColumnExpr, wanted.columns[0]];
    return project(
      join('full', groups, wanted.build(), [comparison(numbers[0], '=', numbers[1])]),
      outputs.map(({ column, expr }): Computed => {
        if (column.id === this.setOfGroup.id)
          return { column, expr: { kind: 'coalesce', type: BIGINT, args: numbers } };
        const count = padded.get(column.id);
        return { column, expr: count ? orElse(count, 0) : expr };
      }),
    );
  }
}

export function isGroupingCall(name: string): boolean {
  return name === 'grouping' || name === 'grouping_id';
}

/** A bit for each argument, the last one lowest, that is set if the group's set leaves that key out. */
export function bindGroupingCall(call: Call, scope: Scope): Expr {
  refuseAggregateSyntax(call);
  checkArgumentCount(call, 1, MAX_GROUPING_ARGUMENTS);
  const { aggregation, clause } = scope;
  if (!aggregation) throw errorAt(call, 'invalid', `${call.name} is not allowed in ${clause}`, '42803');
  const bits = call.args.map((node, place) => {
    const key = bindExpression(node, scope);
    if (!aggregation.keyFor(key)) {
      throw errorAt(node, 'invalid', `the arguments of ${call.name} must be keys of GROUP BY`, '42803');
    }
    return aggregation.sets?.bitOf(key, 2 ** (call.args.length - 1 - place)) ?? constant(0, INT);
  });
  return bits.reduce((sum, bit) => ({ kind: 'arithmetic', operator: '+', type: INT, args: [sum, bit] }));
}
