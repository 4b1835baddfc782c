// Subqueries in expressions. Each becomes a join attached to the rows that the expression is computed on.

import { BitloomError } from '../../../core/errors.js';
import { BIGINT, BOOLEAN, type SqlType } from '../../../core/values/types.js';
import type { Comparison } from '../../../core/values/value-set.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNull } from '../../expr/predicates.js';
import { allOf, anyOf, constant, FALSE, UNKNOWN } from '../../expr/trees.js';
import type { AggregateCall, AggregateName, JoinType } from '../../logical/plan.js';
import type { Expression, QueryExpression } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import type { BoundQuery, PlanBuilder } from '../binding.js';
import { SelectAggregation } from '../grouping/aggregates.js';
import { collectArray } from '../grouping/collecting.js';
import { isArray } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { comparison } from '../scalar/comparisons.js';
import { meet } from '../scalar/literals.js';
import { bindRow, checkRowWidths } from '../scalar/predicates.js';
import type { Scope } from '../scope.js';
import { ReusableQuery } from './reusable-query.js';

/**
 * How the answer of EXISTS or IN is used. 'value' needs all three truth values, and 'truth' only whether it is true.
 * 'keep' and 'drop' are whole terms of WHERE, plain and negated: a semi or anti join then filters the rows itself.
 */
export type Use = 'value' | 'truth' | 'keep' | 'drop';

class Subquery extends ReusableQuery {
  constructor(
    query: QueryExpression,
    readonly scope: Scope,
  ) {
    super(query, scope.inner());
  }

  readColumn(): { column: ColumnExpr; build: PlanBuilder } {
    const { columns, build } = this.readOnce();
    if (columns.length === 1) return { column: columns[0], build };
    throw new BitloomError('syntax', `this subquery must give one column, not ${columns.length}`);
  }

  attach(type: JoinType, build: PlanBuilder, conditions: readonly Expr[] = [], mark?: ColumnExpr): void {
    this.scope.attachments.push({ kind: 'join', type, build, conditions, correlated: this.correlated, mark });
  }

  /** Whether a row meets the conditions, as seen by the rows that the join lets through. Never NULL. */
  exists(build: PlanBuilder, conditions: readonly Expr[], use: Use): Expr {
    if (use === 'keep' || use === 'drop') {
      this.attach(use === 'keep' ? 'semi' : 'anti', build, conditions);
      return constant(Number(use === 'keep'), BOOLEAN);
    }
    const mark = this.scope.binding.newColumn('exists', BOOLEAN, true);
    this.attach('mark', build, conditions, mark);
    return mark;
  }
}

export function bindScalarSubquery(query: QueryExpression, scope: Scope): Expr {
  const subquery = new Subquery(query, scope);
  const { column, build } = subquery.readColumn();
  subquery.attach('single', build);
  scope.binding.neverNull.delete(column.id);
  return column;
}

/** The columns of a subquery's one row, which are NULL if it has none. */
export function bindRowSubquery(query: QueryExpression, scope: Scope): readonly Expr[] {
  const subquery = new Subquery(query, scope);
  const { columns, build } = subquery.readOnce();
  subquery.attach('single', build);
  for (const { id } of columns) scope.binding.neverNull.delete(id);
  return columns;
}

export function bindArraySubquery(query: QueryExpression, scope: Scope): Expr {
  const subquery = new Subquery(query, scope);
  const { column, build } = subquery.readColumn();
  if (isArray(column)) throw unsupported(query, 'arrays of arrays');
  const aggregation = new SelectAggregation(scope);
  subquery.attach('single', () => aggregation.build(build()));
  return collectArray(column, aggregation);
}

export function bindExists(query: QueryExpression, scope: Scope, use: Use = 'value'): Expr {
  const subquery = new Subquery(query, scope);
  return subquery.exists(subquery.readOnce().build, [], use);
}

/** `operand <operator> ANY (query)`: true if a row passes, else NULL if a row's test is NULL, else false. */
export function bindAnySubquery(
  operand: Expression,
  operator: Comparison,
  query: QueryExpression,
  scope: Scope,
  use: Use = 'value',
): Expr {
  const operands = bindRow(operand, scope);
  const subquery = new Subquery(query, scope);
  const { columns } = subquery.readOnce();
  checkRowWidths(operands.length, columns.length);
  const row = operands.map((item, i) => meet(item, columns[i].type));
  const mayBeNull = [...row, ...columns].some((expr) => !scope.binding.isNeverNull(expr));
  const needsNull = mayBeNull && (use === 'value' || use === 'drop');
  const left = row.map((item) => scope.reusable(item, needsNull || operator !== '=' ? 3 : 1));
  if (operator !== '=') {
    if (left.length > 1) throw unsupported(operand, 'ANY or ALL on rows, other than IN and NOT IN');
    const summary = new Summary(subquery, subquery.readOnce());
    return threeValued(passesExtreme(left[0], operator, summary), needsNull ? meetsNull(left[0], summary) : FALSE);
  }
  const rows = needsNull ? subquery.read() : subquery.readOnce();
  const found = subquery.exists(
    rows.build,
    left.map((item, i) => comparison(item, '=', rows.columns[i])),
    use,
  );
  if (!needsNull) return found;
  return threeValued(
    found,
    left.length > 1 ? mayMatchRow(left, subquery) : meetsNull(left[0], new Summary(subquery, subquery.read())),
  );
}

function threeValued(passes: Expr, unknown: Expr): Expr {
  return unknown === FALSE ? passes : anyOf([passes, allOf([unknown, UNKNOWN])]);
}

/** Aggregates over a one-column subquery. They answer in one row what would otherwise take a loop over its rows. */
class Summary {
  private readonly calls: AggregateCall[] = [];
  private readonly value: ColumnExpr;

  constructor(
    private readonly subquery: Subquery,
    { columns, build }: BoundQuery,
  ) {
    this.value = columns[0];
    subquery.attach('single', () => ({ kind: 'aggregate', inputs: [build()], keys: [], calls: this.calls }));
  }

  rows(): Expr {
    return this.add('count', null, BIGINT);
  }

  values(): Expr {
    return this.add('count', this.value, BIGINT);
  }

  /** The least or the greatest value, in the form that `comparedAs` gives. */
  extreme(name: 'min' | 'max'): Expr {
    const key = comparedAs(this.value);
    return this.add(name, key, key.type);
  }

  private add(name: AggregateName, argument: Expr | null, type: SqlType): Expr {
    const column = this.subquery.scope.binding.newColumn(name, type);
    this.calls.push({ column, name, argument, distinct: false });
    return column;
  }
}

/** If any value passes an inequality, the least or the greatest does. */
function passesExtreme(left: Expr, operator: Comparison, summary: Summary): Expr {
  const ends = operator === '<>' ? (['min', 'max'] as const) : ([operator[0] === '<' ? 'max' : 'min'] as const);
  const passes = anyOf(ends.map((end) => comparison(comparedAs(left), operator, summary.extreme(end))));
  return { kind: 'coalesce', type: BOOLEAN, args: [passes, FALSE] };
}

/** Whether the test of some row has a NULL on either side. */
function meetsNull(left: Expr, summary: Summary): Expr {
  const rows = summary.rows();
  return anyOf([
    comparison(summary.values(), '<', rows),
    allOf([isNull(left), comparison(rows, '>', constant(0, BIGINT))]),
  ]);
}

/** Whether some row could equal `left`: it agrees with it in every column where neither is NULL. */
function mayMatchRow(left: readonly Expr[], subquery: Subquery): Expr {
  const { binding } = subquery.scope;
  const { columns, build } = subquery.read();
  const conditions = left.map((item, i) => {
    const nullable = [item, columns[i]].filter((side) => !binding.isNeverNull(side));
    return anyOf([comparison(item, '=', columns[i]), ...nullable.map(isNull)]);
  });
  return subquery.exists(build, conditions, 'truth');
}
