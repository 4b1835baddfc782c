// Carries out the functions that change a connection: `set_config` and the advisory locks.

import {
  BitloomError,
  type CallOptions,
  type Directive,
  type LockRequest,
  type Session,
  type SessionFunction,
} from '../../api/index.js';
import type { TextRow } from './statements/action.js';

type Steps = (Directive & { readonly kind: 'sessionCalls' })['steps'];
type Implementation = (session: Session, args: TextRow, options: CallOptions) => Promise<string | null>;

/** What a function with no result shows. */
const VOID = '';

/** A key of two parts never equals a key of one. */
function onKey(run: (session: Session, key: string, options: CallOptions) => Promise<string>): Implementation {
  return async (session, args, options) => (args.includes(null) ? null : run(session, args.join(), options));
}

function lock(request: LockRequest): Implementation {
  return onKey(async (session, key, options) => {
    const isTaken = await session.advisoryLock(key, request, options);
    return request.wait ? VOID : String(isTaken);
  });
}

const IMPLEMENTATIONS: Readonly<Record<SessionFunction, Implementation>> = {
  async set_config(session, [name, value, local]) {
    if (name === null) throw new BitloomError('data', "set_config needs a setting's name", { sqlState: '22004' });
    session.set(name, value, { local: local === 'true' });
    return session.setting(name);
  },
  pg_advisory_lock: lock({ life: 'session', wait: true }),
  pg_try_advisory_lock: lock({ life: 'session', wait: false }),
  pg_advisory_xact_lock: lock({ life: 'transaction', wait: true }),
  pg_try_advisory_xact_lock: lock({ life: 'transaction', wait: false }),
  pg_advisory_unlock: onKey(async (session, key) => String(await session.advisoryUnlock(key))),
  pg_advisory_unlock_all: (session) => session.advisoryUnlock().then(() => VOID),
};

/** Such a lock must also cover the statements that are sent after it, as a change must be undone with them. */
export function locksForTransaction(steps: Steps): boolean {
  return steps.some(({ call }) => call?.endsWith('_xact_lock'));
}

/** Outside a transaction the statement gets its own, which is how long a local setting or lock then lasts. */
export async function runSessionCalls(
  steps: Steps,
  session: Session,
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<TextRow> {
  const run = (): Promise<TextRow> => runInOrder(steps, session, parameters, options);
  if (session.transactionStatus !== 'idle') return run();
  await session.query('BEGIN');
  try {
    const row = await run();
    await session.query('COMMIT');
    return row;
  } catch (error) {
    await session.query('ROLLBACK');
    throw error;
  }
}

/** Items are evaluated from left to right, and each sees what those before it did. */
async function runInOrder(
  steps: Steps,
  session: Session,
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<TextRow> {
  const row: (string | null)[] = [];
  for (const { call, values, isShown } of steps) {
    const rows = values ? (await values.query(parameters, options)).textRows() : [[]];
    if (rows.length !== 1)
      throw new BitloomError('unsupported', 'set_config and advisory locks are not supported beside a set of rows');
    const value = call ? await IMPLEMENTATIONS[call](session, rows[0], options) : rows[0][0];
    if (isShown) row.push(value);
  }
  return row;
}
