import { isOutOfMemory } from '../../../core/errors.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { concatBatches, totalLength } from '../../../core/vectors/vector-ops.js';
import { bindQuery } from '../../bind/bind.js';
import type { Execution } from '../../exec/execute.js';
import type { Query } from '../../logical/plan.js';
import type { QueryExpression } from '../../parse/ast.js';
import type { StatementScope } from '../scope.js';

const MAX_HELD_ROWS = 10_000;

/**
 * A stream cannot take back rows whose types turn out wrong. So a short result is held until it is whole, and for a
 * longer one the files are first read through.
 */
export async function startStream(query: QueryExpression, scope: StatementScope): Promise<Execution> {
  scope.files.allowGuesses();
  const bound = bindQuery(query, scope);
  if (!scope.files.guessed) return scope.start(bound);
  const batches = await shortResult(bound, scope);
  if (!batches) {
    await scope.files.stopGuessing();
    return scope.start(bindQuery(query, scope));
  }
  const { columns } = bound;
  const batch = concatBatches(
    batches,
    columns.map(({ type }) => type),
  );
  return scope.startPlanned({ plan: { kind: 'values', inputs: [], columns, batch }, columns });
}

async function shortResult({ plan, columns }: Query, scope: StatementScope): Promise<Batch[] | undefined> {
  const limited: Query = { plan: { kind: 'limit', inputs: [plan], count: MAX_HELD_ROWS + 1, offset: 0 }, columns };
  try {
    const batches = await scope.start(limited).collect();
    return totalLength(batches) <= MAX_HELD_ROWS ? batches : undefined;
  } catch (error) {
    if (isOutOfMemory(error)) return undefined;
    throw error;
  }
}
