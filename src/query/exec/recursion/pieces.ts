// A LIMIT may be all that ends a recursive query, so it takes the rows a piece at a time.

import { streamedPlace } from '../../physical/feed.js';
import type { Operator, RecursiveOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import { Overflow } from '../spill/overflow.js';

/**
 * The recursive node that feeds the operator row by row, so that the operator can be run on one piece of it at a time.
 */
export function recursiveFeedOf(operator: Operator): RecursiveOperator | undefined {
  if (operator.kind === 'recursive') return operator;
  const inputs: readonly Operator[] = operator.inputs;
  if (operator.kind === 'join' && operator.plan.type === 'inner')
    return recursiveFeedOf(inputs[0]) ?? recursiveFeedOf(inputs[1]);
  const followsLeft = operator.kind === 'expand' || (operator.kind === 'join' && operator.plan.type !== 'full');
  const place = followsLeft ? 0 : streamedPlace(operator);
  return place < 0 ? undefined : recursiveFeedOf(inputs[place]);
}

/**
 * Opens `top` once for each piece of the recursive node's rows. Pieces double in size, so the plan's other inputs are
 * run only a few times. `mayRestart` says whether the caller will spill a node that overflows.
 */
export async function* openInPieces(
  executor: Executor,
  top: Operator,
  feed: RecursiveOperator,
  firstRows: number,
  mayRestart: boolean,
): AsyncGenerator<OpenPipeline> {
  const { Recursion } = await import('./recursion.js');
  const recursion = new Recursion(executor, feed);
  try {
    for (let rows = firstRows; !recursion.isOver; rows *= 2) {
      executor.pieces.set(feed.plan, await recursion.take(rows));
      yield* await executor.open(top, []);
    }
  } catch (error) {
    throw error instanceof Overflow && !mayRestart ? error.error : error;
  } finally {
    executor.pieces.delete(feed.plan);
    recursion.close();
  }
}
