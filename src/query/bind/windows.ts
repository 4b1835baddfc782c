import { BIGINT } from '../../core/types.js';
import type { Expr } from '../expr/expr.js';
import { exprKey } from '../expr/identity.js';
import { isVolatile } from '../expr/volatility.js';
import type { WindowCall, WindowName } from '../logical/plan.js';
import { windowExpressions } from '../logical/traverse.js';
import type { Call, WindowSpec } from '../parse/ast.js';
import { errorAt, unsupported } from '../parse/errors.js';
import { multipliesRows } from './attachments.js';
import { bindExpression } from './expressions.js';
import { sortKey } from './ordering.js';
import type { Scope } from './scope.js';

export const RANKING_NAMES: readonly WindowName[] = ['row_number', 'rank', 'dense_rank'];

export function bindWindowCall(call: Call, { partitionBy, orderBy }: WindowSpec, scope: Scope): Expr {
  const name = RANKING_NAMES.find((each) => each === call.name);
  if (!name) throw unsupported(call, `window functions other than ${RANKING_NAMES.join(', ')}`);
  if (call.args.length > 0 || call.star || call.filter)
    throw errorAt(call, 'invalid', `${name} takes no arguments`, '42883');
  const { clause, binding } = scope;
  if (clause !== 'SELECT' && clause !== 'ORDER BY') {
    throw errorAt(call, 'invalid', `a window function is not allowed in ${clause}`, '42P20');
  }
  if (scope.attachments.some(multipliesRows))
    throw unsupported(call, 'a window function beside a function that gives rows');
  scope.clause = 'a window';
  const partition = partitionBy.map((node) => bindExpression(node, scope));
  const order = orderBy.map((item) => sortKey(bindExpression(item.expression, scope), item));
  scope.clause = clause;

  const window = { column: binding.newColumn(name, BIGINT, true), name, args: [], partition, order };
  const isRepeatable = !windowExpressions(window).some(isVolatile);
  const known = scope.attachments
    .filter((each) => each.kind === 'window')
    .find((each) => keyOf(each) === keyOf(window));
  if (known && isRepeatable) return known.column;
  binding.countSubquery();
  scope.attachments.push({ kind: 'window', ...window });
  return window.column;
}

function keyOf({ name, partition, order }: WindowCall): string {
  return JSON.stringify([name, partition.map(exprKey), order.map((key) => ({ ...key, expr: exprKey(key.expr) }))]);
}
