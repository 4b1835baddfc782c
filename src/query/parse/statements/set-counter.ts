import type { Call, Expression, QueryExpression, SetCounter, Star } from '../ast.js';

const castTo = (name: string, operand: Expression): Expression => ({
  kind: 'cast',
  operand,
  type: { name, modifiers: [] },
  orNull: false,
});

/** `SELECT setval(pg_get_serial_sequence(table, column), value [, isUsed])` writes, so it is a statement of its own. */
export function asSetCounter(query: QueryExpression): SetCounter | undefined {
  if (query.kind !== 'select' || query.items.length !== 1) return undefined;
  const [{ expression: call, alias = 'setval' }] = query.items;
  if (!isPlainCall(call, 'setval') || call.args.length < 2 || call.args.length > 3) return undefined;
  const [sequence, value, isUsed = { kind: 'value', value: true } as const] = call.args;
  if (!isPlainCall(sequence, 'pg_get_serial_sequence') || sequence.args.length !== 2) return undefined;
  const args = [
    ...sequence.args.map((name) => castTo('text', name)),
    castTo('bigint', value),
    castTo('boolean', isUsed),
  ];
  return { kind: 'setCounter', alias, query: { ...query, items: args.map((expression) => ({ expression })) } };
}

function isPlainCall(node: Expression | Star, name: string): node is Call {
  return node.kind === 'call' && node.name === name && !(node.over || node.filter || node.distinct || node.orderBy);
}
