import { BitloomError } from '../../../core/errors.js';
import type { Store } from '../../../table/store.js';

/**
 * Waits for the jobs that rewrite a column in a new type. Until one ends, values are rounded to the old type, so the
 * statements that follow its ALTER must not run before then. Other callers' reads and writes go on.
 */
export async function awaitTypeChanges(
  store: Store,
  closing: AbortSignal,
  ids: readonly number[],
  signal?: AbortSignal,
): Promise<void> {
  const stop = signal ? AbortSignal.any([signal, closing]) : closing;
  try {
    await store.waitForJobs({ ids, signal: stop });
  } catch (error) {
    if (!stop.aborted) throw error;
    const message = `the wait for job ${ids.join(', ')} was cancelled, but not the job: see SHOW ALTER TABLE COLUMN`;
    throw new BitloomError('cancelled', message, {}, { cause: error });
  }
  const undone = store.jobs().find(({ id, state }) => state === 'CANCELLED' && ids.includes(id));
  if (undone)
    throw new BitloomError('cancelled', `job ${undone.id} (${undone.description}) was undone: ${undone.message}`);
}
