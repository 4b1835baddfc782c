// Walks the syntax of one expression. A subquery has its own names and aggregates, so none is entered.

import type { Expression } from './ast.js';

/** A copy in which each outermost node that `change` gives something for is replaced by that. */
export function replaceNodes(root: Expression, change: (node: Expression) => Expression | undefined): Expression {
  const visit = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(visit);
    if (typeof part !== 'object' || part === null) return part;
    const changed = 'kind' in part && change(part as Expression);
    if (changed) return changed;
    if ('query' in part || 'value' in part) return part;
    return Object.fromEntries(Object.entries(part).map(([name, child]) => [name, visit(child)]));
  };
  return visit(root) as Expression;
}

/** The expression and all those inside it. */
export function nodesIn(root: Expression): Expression[] {
  const nodes: Expression[] = [];
  replaceNodes(root, (node) => void nodes.push(node));
  return nodes;
}
