import { lz4, roaring } from '../../core/system/addons.js';
import type { TableSchema } from '../catalog.js';
import type { DatabaseState } from '../state/database-state.js';
import { openJobs } from '../state/job-records.js';

/**
 * Throws unless segments of this table can be written. Rows in the log and jobs become segments only after their commit,
 * when it is too late to refuse them.
 */
export function checkAddonsFor({ indexes }: TableSchema): void {
  lz4();
  if (indexes.some(({ kind }) => kind !== 'bloom')) roaring();
}

/** Throws unless every unfinished job can run. One that started and failed would be cancelled, and its index dropped. */
export function checkAddonsForJobs(state: DatabaseState): void {
  for (const { id, schema } of state.tableStates) if (openJobs(state, id).length > 0) checkAddonsFor(schema);
}
