import type { Expr } from '../../expr/expr.js';
import type { Expression, SelectItem } from '../../parse/ast.js';
import { findOne, NameIndex } from '../namespace.js';
import type { Scope } from '../scope.js';
import { starColumns } from './stars.js';

/** One output of a SELECT, once `*` is expanded. */
export type Output =
  | { readonly name: string; readonly node: Expression; readonly aliasPosition?: number }
  | { readonly name: string; readonly node?: undefined; readonly expr: Expr };

export function expandSelectList(items: readonly SelectItem[], scope: Scope): Output[] {
  const { resolutions } = scope.surroundings;
  const outputs: Output[] = [];
  for (const { expression: node, alias, position } of items) {
    if (node.kind !== 'star') {
      if (alias === undefined) resolutions?.unaliased.add(node);
      outputs.push({ name: alias ?? nameOf(node, scope) ?? '?column?', node, aliasPosition: position });
      continue;
    }
    const columns = starColumns(node, scope);
    if (node.position !== undefined) resolutions?.stars.set(node, columns);
    for (const { name, expr, replacement } of columns)
      outputs.push(
        replacement ? { name, node: replacement.expression } : { name, expr: scope.read(expr, node.position) },
      );
  }
  return outputs;
}

/** PostgreSQL's choice of name. A column keeps the spelling that it was defined with. */
export function nameOf(node: Expression, scope?: Scope): string | undefined {
  switch (node.kind) {
    case 'column': {
      const namespace = node.table ? scope?.sourceCalled(node.table) : scope?.namespace;
      return (namespace && findOne(namespace, node)?.name) ?? node.name;
    }
    case 'call':
      // An operator is parsed as a call, and gives no name.
      return /^[-#?@<&]/.test(node.name) ? undefined : node.name;
    case 'field':
      return node.name;
    case 'cast':
      return nameOf(node.operand, scope) ?? node.type.name;
    case 'subscript':
      return nameOf(node.operand, scope);
    case 'list':
      return 'array';
    case 'array':
    case 'case':
    case 'exists':
      return node.kind;
    case 'subquery': {
      if (node.query.kind !== 'select') return undefined;
      const [{ alias, expression }] = node.query.items;
      return alias ?? (expression.kind === 'star' ? undefined : nameOf(expression));
    }
    default:
      return undefined;
  }
}

export function namesOf(outputs: readonly Output[]): NameIndex {
  return new NameIndex(outputs.map(({ name }) => name));
}
