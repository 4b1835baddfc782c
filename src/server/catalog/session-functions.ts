// A connection carries out the calls of these that are sure to run just once. Here they get a type, and the rest are refused.

import type { SessionFunction, VirtualFunction } from '../../api/index.js';
import { define } from './function-definition.js';

const LOCK_KEY = 'key BIGINT, second? INT';

const DECLARATIONS: Readonly<Record<SessionFunction, readonly [signature: string, type: string]>> = {
  set_config: ['name TEXT, value TEXT, is_local BOOL', 'text'],
  pg_advisory_lock: [LOCK_KEY, 'text'],
  pg_try_advisory_lock: [LOCK_KEY, 'boolean'],
  pg_advisory_xact_lock: [LOCK_KEY, 'text'],
  pg_try_advisory_xact_lock: [LOCK_KEY, 'boolean'],
  pg_advisory_unlock: [LOCK_KEY, 'boolean'],
  pg_advisory_unlock_all: ['', 'text'],
};

export const SESSION_FUNCTIONS: Readonly<Record<string, VirtualFunction>> = Object.fromEntries(
  Object.entries(DECLARATIONS).map(([name, [signature, type]]) => {
    const message = `${name} is supported only as an item of a SELECT with no other clause, over the PostgreSQL protocol`;
    return [name, define(signature, `raise_error('${message}', '0A000')::${type}`)];
  }),
);
