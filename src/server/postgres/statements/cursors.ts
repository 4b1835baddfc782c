// DECLARE, FETCH and MOVE. A cursor is a named portal, whose rows are produced only as they are fetched.
import { BitloomError, type CallOptions, type Directive } from '../../../api/index.js';
import { NO_ROWS, type ResultRows } from '../../../api/results/result-column.js';
import { type Answer, finished, type ResultShape } from './action.js';
import { Portal } from './portal.js';
import type { ClientStatement } from './statement.js';

type Fetch = Extract<Directive, { kind: 'fetch' | 'move' }>;

/** A cursor WITH HOLD. It outlives the errors of other statements, so it cannot share their signal. */
export class HeldCursor extends Portal {
  /** Until the transaction that declared it commits, it ends with that transaction like any other. */
  committed = false;
  private readonly controller = new AbortController();

  constructor(statement: ClientStatement, parameters: readonly unknown[]) {
    super(statement, parameters, []);
  }

  override shape(options: CallOptions): Promise<ResultShape> {
    return this.stoppedBy(options.signal, () => super.shape({ ...options, signal: this.controller.signal }));
  }

  override take(max: number, signal: AbortSignal | undefined): Promise<ResultRows> {
    return this.stoppedBy(signal, () => super.take(max, signal));
  }

  private async stoppedBy<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    const stop = (): void => this.controller.abort(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener('abort', stop);
    try {
      const result = await work();
      signal?.throwIfAborted();
      return result;
    } catch (error) {
      // Its rows are cut short, so it is closed with the other portals.
      this.committed = false;
      throw error;
    } finally {
      signal?.removeEventListener('abort', stop);
    }
  }
}

export async function fetchFrom(portal: Portal, fetch: Fetch, options: CallOptions): Promise<Answer> {
  const { kind, name, direction, count } = fetch;
  if (!portal.statement.isQuery)
    throw new BitloomError('invalid', `portal "${name}" is not of a query`, { sqlState: '55000' });
  const { columns, labels } = await portal.shape(options);
  const distance = direction === 'absolute' ? count - portal.position : count;
  if (distance === 0 && kind === 'move') return finished('MOVE', Math.min(portal.position, 1));
  if (distance <= 0) {
    const message = `cursor "${name}" only moves forward, and has already given ${portal.position} rows`;
    throw new BitloomError('unsupported', message, { sqlState: '55000' });
  }
  // ABSOLUTE and RELATIVE give only the row that they arrive at.
  let left = direction === 'forward' ? distance : 1;
  await skip(portal, distance === left ? 0 : distance - left, options.signal);
  if (kind === 'move') return finished('MOVE', await skip(portal, left, options.signal));
  return {
    ...finished('FETCH'),
    columns,
    labels,
    async take(max, signal) {
      const rows = left > 0 ? await portal.take(Math.min(max, left), signal) : NO_ROWS;
      left -= rows.length;
      return rows;
    },
  };
}

/** Gives the number of rows passed over, which is less than `count` at the end. */
async function skip(portal: Portal, count: number, signal: AbortSignal | undefined): Promise<number> {
  let skipped = 0;
  while (skipped < count) {
    signal?.throwIfAborted();
    const { length } = await portal.take(count - skipped, signal);
    if (length === 0) break;
    skipped += length;
  }
  return skipped;
}
