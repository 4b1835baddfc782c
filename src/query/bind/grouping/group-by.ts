import type { Expr } from '../../expr/expr.js';
import type { Expression, Select } from '../../parse/ast.js';
import { nodesIn } from '../../parse/walk.js';
import { ambiguous } from '../namespace.js';
import { outputsReferredTo } from '../relational/ordering.js';
import { namesOf, type Output } from '../relational/select-list.js';
import { bindExpression } from '../scalar/expressions.js';
import type { Scope } from '../scope.js';
import { isAggregate, type SelectAggregation } from './aggregates.js';
import { GroupingSets, isGroupingCall } from './grouping-sets.js';

/** Gives the key of each output that GROUP BY refers to. */
export function bindGroupBy(
  { groupBy = [], groupingSets }: Select,
  outputs: readonly Output[],
  aggregation: SelectAggregation,
  scope: Scope,
): Map<Output, Expr> {
  scope.clause = 'GROUP BY';
  const grouped = groupBy === 'all' ? unaggregated(outputs, scope) : outputsGroupedBy(groupBy, outputs, scope);
  const values = new Map<Output, Expr>();
  for (const output of grouped) {
    if (values.has(output)) continue;
    const expr = output.node ? bindExpression(output.node, scope) : output.expr;
    values.set(output, expr);
    const needs = scope.takeAttachments();
    if (needs.length === 0) continue;
    aggregation.attachments.push(...needs);
    // A subquery gets new columns each time it is bound, so only its text shows that an output repeats this key.
    for (const other of [...outputs, ...grouped]) if (syntaxOf(other) === syntaxOf(output)) values.set(other, expr);
  }
  const keys = grouped.map((output) => values.get(output) as Expr);
  if (groupingSets) aggregation.useSets(new GroupingSets(groupingSets, keys, scope));
  const keyOutputs = new Map<Output, Expr>();
  for (const [output, expr] of values) {
    const isConstant = expr.kind === 'constant' && !groupingSets;
    // GROUP BY ALL skips constants. With any key, an aggregate over no rows would give no row instead of one.
    if (isConstant && groupBy === 'all') continue;
    const key = aggregation.addKey(expr, expr.kind === 'column' ? expr.name : output.name);
    keyOutputs.set(output, isConstant ? expr : key);
  }
  aggregation.attachments.push(...scope.takeAttachments());
  return keyOutputs;
}

/** A name means an input column first, and an output second. */
function outputsGroupedBy(nodes: readonly Expression[], outputs: readonly Output[], scope: Scope): Output[] {
  const names = namesOf(outputs);
  return nodes.map((node) => {
    const places = isInput(node, scope) ? [] : outputsReferredTo(node, names, 'GROUP BY');
    if (places.length > 1 && node.kind === 'column') throw ambiguous(node);
    return outputs[places[0]] ?? { name: 'key', node };
  });
}

function isInput(node: Expression, scope: Scope): boolean {
  return node.kind === 'column' && !node.table && scope.namespace.find(node.name.toLowerCase()).length > 0;
}

/** The keys of GROUP BY ALL: the outputs that read a column, and that are not computed from groups. */
function unaggregated(outputs: readonly Output[], scope: Scope): Output[] {
  const aggregated = new Set<string>();
  const needsGroups = (node: Expression): boolean =>
    node.kind === 'call'
      ? node.over !== undefined || isAggregate(node.name) || isGroupingCall(node.name)
      : node.kind === 'column' && !node.table && !isInput(node, scope) && aggregated.has(node.name.toLowerCase());
  return outputs.filter(({ name, node }) => {
    if (!node) return true;
    const nodes = nodesIn(node);
    if (!nodes.some(needsGroups)) return nodes.some((part) => part.kind === 'column' || 'query' in part);
    aggregated.add(name.toLowerCase());
    return false;
  });
}

function syntaxOf({ node }: Output): string {
  return JSON.stringify(node, (key, value) => (key === 'position' || key === 'quoted' ? undefined : value));
}
