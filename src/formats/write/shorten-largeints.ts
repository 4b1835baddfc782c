import type { Borrowed } from '../../core/memory/borrowed.js';
import type { Loan } from '../../core/memory/loan.js';
import type { Field } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import { SHORT_LARGEINT } from '../binary/declared-types.js';

/** Just under 10^38, since bounds this large are rounded. */
const MAX_SHORT_LARGEINT = 9.99e37;

/**
 * Runs `write` with a 128-bit type for each LARGEINT column whose bounds allow one. A query knows its bounds only once
 * it has started, so the first batch is read ahead.
 */
export async function* withShortLargeints<T>(
  fields: readonly Field[],
  loan: Loan,
  write: (fields: readonly Field[], loan: Loan) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const rest = (async function* (): AsyncGenerator<Borrowed<Batch>> {
    yield* loan.batches;
  })();
  const first = await rest.next();
  async function* batches(): AsyncGenerator<Borrowed<Batch>> {
    if (!first.done) yield first.value;
    yield* rest;
  }
  const shortened = fields.map((field, column) => {
    const bounds = field.type.kind === 'largeint' && loan.boundsOf?.(column);
    const fits = bounds && Math.max(-bounds.min, bounds.max) <= MAX_SHORT_LARGEINT;
    return fits ? { ...field, type: SHORT_LARGEINT } : field;
  });
  try {
    yield* write(shortened, { batches: batches(), giveBack: (rows) => loan.giveBack?.(rows) });
  } finally {
    await rest.return(undefined);
  }
}
