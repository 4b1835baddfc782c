// Syntax trees for the queries that the engine and its API make themselves. No SQL text is ever assembled.
import type { Expression, QualifiedName, Select, Star } from '../parse/ast.js';

export const COUNT_ROWS: Expression = { kind: 'call', name: 'count', args: [], star: true };
export const ALL_COLUMNS: Star = { kind: 'star' };

export function columnNamed(name: string): Expression {
  return { kind: 'column', name };
}

export function literal(value: unknown): Expression {
  return { kind: 'value', value };
}

export function call(name: string, ...args: Expression[]): Expression {
  return { kind: 'call', name, args };
}

/** A name as the API takes it: bare, or 'schema.table'. */
export function tableNamed(name: string): QualifiedName {
  return { name, mayHoldSchema: true };
}

export function selectFrom(
  table: string | QualifiedName,
  items: readonly (Expression | Star)[],
  where?: Expression,
): Select {
  return {
    kind: 'select',
    items: items.map((expression) => ({ expression })),
    from: { kind: 'table', table: typeof table === 'string' ? tableNamed(table) : table },
    where,
  };
}
