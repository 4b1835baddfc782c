import { TEXT } from '../../core/values/types.js';
import { valueAt } from '../../core/vectors/vector.js';
import { PivotValuesWanted } from '../bind/bind.js';
import type { StatementScope } from './scope.js';

/**
 * A PIVOT with no IN list cannot be bound until its values are read, from the statement's own snapshot. So `work` is
 * started again for each such list, and must bind before it changes anything.
 */
export function withPivotValues<T>(scope: StatementScope, work: () => T | Promise<T>): T | Promise<T> {
  const again = (error: unknown): Promise<T> => {
    if (!(error instanceof PivotValuesWanted)) throw error;
    return findValues(error, scope).then(() => withPivotValues(scope, work));
  };
  try {
    const result = work();
    return result instanceof Promise ? result.catch(again) : result;
  } catch (error) {
    return again(error);
  }
}

async function findValues({ axis, query }: PivotValuesWanted, scope: StatementScope): Promise<void> {
  const { batches } = await scope.collect(query);
  const rows = batches.flatMap(({ length, columns }) =>
    Array.from({ length }, (_, row) => columns.map((column) => String(valueAt(column, row, TEXT)))),
  );
  scope.pivotValues.set(axis, rows);
}
