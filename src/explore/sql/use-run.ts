import { useEffect, useRef, useState } from 'preact/hooks';
import type { Column } from '../../api/index.js';
import { RequestError, request } from '../shell/client.js';
import type { Statement } from './editor.js';

const ROW_LIMIT = 10_000;
const PREFIXES = { rows: '', plan: 'EXPLAIN (ANALYZE, FORMAT JSON) ' };

export type Goal = keyof typeof PREFIXES;

export interface QueryAnswer {
  readonly command: string;
  readonly columns: readonly Column[];
  readonly rows: readonly Readonly<Record<string, unknown>>[];
  readonly truncated: boolean;
}

export type Run =
  | { readonly state: 'idle' | 'running' | 'cancelled' }
  | { readonly state: 'failed'; readonly error: Error }
  | { readonly state: 'done'; readonly goal: Goal; readonly answer: QueryAnswer; readonly milliseconds: number };

export interface Runner {
  readonly run: Run;
  start(statement: Statement, goal: Goal): Promise<void>;
  cancel(): void;
}

/** One statement at a time. Starting another, cancelling or leaving closes its request, which stops the server's work. */
export function useRun(): Runner {
  const [run, setRun] = useState<Run>({ state: 'idle' });
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);

  async function start({ sql, markError }: Statement, goal: Goal): Promise<void> {
    current.current?.abort();
    if (sql.trim() === '') return setRun({ state: 'idle' });
    current.current = new AbortController();
    const { signal } = current.current;
    const prefix = PREFIXES[goal];
    const started = performance.now();
    setRun({ state: 'running' });
    try {
      const answer = await request<QueryAnswer>('query', { sql: prefix + sql, limit: ROW_LIMIT }, signal);
      if (!signal.aborted) setRun({ state: 'done', goal, answer, milliseconds: performance.now() - started });
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof RequestError)) {
        return setRun({ state: 'failed', error: new Error('The statement failed partway through its rows.') });
      }
      const { position, message } = error.failure;
      if (position !== undefined) markError(Math.max(position - prefix.length, 0), message);
      setRun({ state: 'failed', error });
    }
  }

  function cancel(): void {
    current.current?.abort();
    setRun({ state: 'cancelled' });
  }

  return { run, start, cancel };
}
