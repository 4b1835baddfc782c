/** Times are in milliseconds. */
export interface Limits {
  /** For each protocol. */
  readonly maxConnections: number;
  /** The largest PostgreSQL message or JSON request, in bytes. */
  readonly maxMessageSize: number;
  /** The longest SQL text, in characters. Binding takes up to 200 times its size, on the thread that all clients share. */
  readonly maxSqlSize: number;
  /** A client can lower this for itself, but not raise it. Zero sets no limit. */
  readonly statementTimeout: number;
  /** How long the server waits for a client that holds a transaction, a result or half a message. */
  readonly clientTimeout: number;
  /** How long work under way may go on once the server is closing. */
  readonly drainTimeout: number;
  /** How long each failure holds up the logins from an address that keeps failing. */
  readonly loginPause: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxConnections: 200,
  maxMessageSize: 16 * 2 ** 20,
  maxSqlSize: 4 * 2 ** 20,
  statementTimeout: 600_000,
  clientTimeout: 60_000,
  drainTimeout: 20_000,
  loginPause: 250,
};

/** How long a new socket has to show that its client knows the password. */
export const LOGIN_MILLISECONDS = 10_000;

export const DEFAULT_HOST = '127.0.0.1';
