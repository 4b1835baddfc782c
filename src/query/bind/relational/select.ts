import { BIGINT, type SqlType } from '../../../core/values/types.js';
import { setOfComparison } from '../../../core/values/value-set.js';
import type { Expr } from '../../expr/expr.js';
import { exprKey, sameExpression } from '../../expr/identity.js';
import { within } from '../../expr/predicates.js';
import { filter, ONE_ROW, passThrough, project } from '../../logical/nodes.js';
import type { Computed, Plan, SortKey } from '../../logical/plan.js';
import type { Expression, Select } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { attachAll } from '../attachments.js';
import type { Binding, BoundQuery } from '../binding.js';
import { SelectAggregation } from '../grouping/aggregates.js';
import { bindGroupBy } from '../grouping/group-by.js';
import { bindHaving } from '../grouping/having.js';
import { ambiguous, type NameIndex } from '../namespace.js';
import type { Operand } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import { meet } from '../scalar/literals.js';
import { castQuotient } from '../scalar/quotients.js';
import { bindShown } from '../scalar/sql-functions.js';
import { Scope, type Surroundings } from '../scope.js';
import { defineWindows } from '../windows/named-windows.js';
import { bindQualify } from '../windows/qualify.js';
import { bindCondition } from './conditions.js';
import { distinctRows } from './distinct.js';
import { bindFrom } from './from.js';
import { orderItems, outputsReferredTo, sorted, sortKey } from './ordering.js';
import { OutputAliases } from './output-aliases.js';
import type { BoundFrom } from './relations.js';
import { expandSelectList, namesOf } from './select-list.js';

/** Binds the clauses in the order in which they take effect, ORDER BY included. */
export function bindSelect(
  select: Select,
  surroundings: Surroundings,
  storedAs?: readonly SqlType[],
  from: BoundFrom | undefined = select.from && bindFrom(select.from, surroundings),
): BoundQuery {
  const scope = new Scope(surroundings, 'WHERE', from?.namespace);
  scope.windows = select.windows && defineWindows(select.windows);
  const outputs = expandSelectList(select.items, scope);
  const aliases = new OutputAliases(outputs, scope);
  const where = bindCondition(select.where, scope);
  const whereNeeds = scope.takeAttachments();

  const aggregation = new SelectAggregation(scope);
  const keyOutputs = select.groupBy && bindGroupBy(select, outputs, aggregation, scope);

  scope.aggregation = aggregation;
  scope.clause = 'HAVING';
  let having = select.having ? bindHaving(select.having, outputs, keyOutputs, aggregation, scope) : [];
  let havingNeeds = scope.takeAttachments();

  scope.clause = 'SELECT';
  const operands = aliases.bindAll(
    (output): Operand => keyOutputs?.get(output) ?? (output.node ? bindShown(output.node, scope) : output.expr),
  );
  // A literal's parameter learns no type here, since a UNION or an INSERT may yet give it one.
  let computed = operands.map((operand, i): Computed => {
    const expr = operand.kind === 'untyped' ? meet({ ...operand, onTyped: undefined }, undefined) : operand;
    return { column: scope.columnFor(expr, outputs[i].name), expr };
  });

  let qualify = select.qualify ? bindQualify(select.qualify, namesOf(outputs), computed, scope) : [];

  scope.clause = 'ORDER BY';
  const placesOf = (nodes: readonly Expression[], clause: string): number[] =>
    nodes.length === 0 ? [] : bindOutputReferences(nodes, clause, namesOf(outputs), computed, select, scope);
  const orderBy = orderItems(select, outputs.length);
  const sortPlaces = placesOf(
    orderBy.map(({ expression }) => expression),
    'ORDER BY',
  );
  const onPlaces = select.distinctOn && placesOf(select.distinctOn, 'DISTINCT ON');
  // A quotient is cast here, while its exact operands are still known. ORDER BY uses the uncast value, so both are
  // output.
  const outputPlaces = operands.map((operand, i) => {
    const type = select.distinct || select.distinctOn ? undefined : storedAs?.[i];
    const expr = type && castQuotient('cast', operand, type, scope);
    return expr ? computed.push({ column: scope.columnFor(expr, outputs[i].name), expr }) - 1 : i;
  });
  let outputNeeds = scope.takeAttachments();

  const hasGroupBy = select.groupBy === 'all' ? aggregation.keys.length > 0 : select.groupBy !== undefined;
  const isGrouped = hasGroupBy || select.having !== undefined || aggregation.calls.length > 0;
  if (isGrouped) {
    having = having.map((term) => aggregation.lift(term));
    qualify = qualify.map((term) => aggregation.lift(term));
    havingNeeds = havingNeeds.map((attachment) => aggregation.liftAttachment(attachment));
    outputNeeds = outputNeeds.map((attachment) => aggregation.liftAttachment(attachment));
    computed = computed.map((output) => aggregation.liftOutput(output));
  }

  const projected = computed.map(({ column }) => column);
  const distinct = select.distinct ? distinctRows(projected, scope.binding) : undefined;
  const results = distinct?.columns ?? projected;
  const columns = outputPlaces.map((place) => results[place]);
  const sortKeys = orderBy.map((item, i): SortKey => sortKey(results[sortPlaces[i]], item));
  const partition = onPlaces?.map((place) => comparedAs(results[place]));
  const keepFirst = partition && firstOfEach(partition, sortKeys, scope.binding);
  return {
    columns,
    literals: operands.map((operand) => (operand.kind === 'untyped' ? operand : undefined)),
    build() {
      let plan = filter(attachAll(from ? from.build() : ONE_ROW, whereNeeds), where);
      if (isGrouped) plan = filter(attachAll(aggregation.build(plan), havingNeeds), having);
      plan = project(filter(attachAll(plan, outputNeeds), qualify), computed);
      if (keepFirst) plan = keepFirst(plan);
      plan = sorted(distinct ? distinct.of(plan) : plan, sortKeys);
      return keepFirst || computed.length > columns.length ? project(plan, columns.map(passThrough)) : plan;
    },
  };
}

/** Gives each node's place in `computed`, to which it is added if it is no output. A name means an output first. */
function bindOutputReferences(
  nodes: readonly Expression[],
  clause: string,
  names: NameIndex,
  computed: Computed[],
  select: Select,
  scope: Scope,
): number[] {
  let places: Map<string, number> | undefined;
  return nodes.map((expression) => {
    const [first, ...others] = outputsReferredTo(expression, names, clause);
    if (first !== undefined) {
      const agree = others.every((place) => sameExpression(computed[place].expr, computed[first].expr));
      if (!agree && expression.kind === 'column') throw ambiguous(expression);
      return first;
    }
    const expr = bindExpression(expression, scope);
    places ??= new Map(computed.map((output, place) => [exprKey(output.expr), place]));
    const key = exprKey(expr);
    const place = places.get(key) ?? places.get(exprKey(scope.aggregation?.keyFor(expr) ?? expr));
    if (place !== undefined) return place;
    if (select.distinct)
      throw errorAt(expression, 'invalid', 'with SELECT DISTINCT, ORDER BY can use only the outputs', '42P10');
    places.set(key, computed.length);
    return computed.push({ column: scope.columnFor(expr, 'order'), expr }) - 1;
  });
}

/** DISTINCT ON numbers the rows of each partition, and keeps the first. */
function firstOfEach(partition: readonly Expr[], order: readonly SortKey[], binding: Binding): (input: Plan) => Plan {
  const column = binding.newColumn('row_number', BIGINT, true);
  const isFirst = within(column, setOfComparison('=', 1));
  return (input) =>
    filter({ kind: 'window', inputs: [input], column, name: 'row_number', args: [], partition, order }, [isFirst]);
}
