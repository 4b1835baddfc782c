// The binder cannot wait. So it gives up when it meets a file that it has not seen, or a PIVOT with no IN list, and the
// statement starts again once what was missing has been read. A statement that has neither pays nothing.

import { TEXT } from '../../core/values/types.js';
import { valueAt } from '../../core/vectors/vector.js';
import { PivotValuesWanted } from '../bind/bind.js';
import type { StatementScope } from './scope.js';

/**
 * Runs `work` until it lacks nothing, so `work` must bind before it changes anything. `supervise` wraps each step that
 * may bind or plan.
 */
export async function runRebinding<T>(
  scope: StatementScope,
  work: () => T | Promise<T>,
  supervise: <Result>(step: () => Result) => Result,
): Promise<T> {
  for (let failure: unknown; ; ) {
    try {
      if (failure instanceof PivotValuesWanted) await supervise(findValues.bind(null, failure, scope));
      return await supervise(work);
    } catch (error) {
      failure = error;
      if (!(error instanceof PivotValuesWanted)) await scope.files.recoverFrom(error);
    }
  }
}

/** The values come from the statement's own snapshot. */
async function findValues({ axis, query }: PivotValuesWanted, scope: StatementScope): Promise<void> {
  const { batches } = await scope.collect(query);
  const rows = batches.flatMap(({ length, columns }) =>
    Array.from({ length }, (_, row) => columns.map((column) => String(valueAt(column, row, TEXT)))),
  );
  scope.pivotValues.set(axis, rows);
}
