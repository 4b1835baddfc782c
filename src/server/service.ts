import type { Server as SocketServer } from 'node:net';
import { BitloomError, type Database, type Session, type SessionOptions } from '../api/index.js';
import { serverSchemas } from './catalog/schemas.js';
import { DEFAULT_LIMITS, type Limits } from './limits.js';
import { LoginGate } from './login-gate.js';
import { Metrics } from './metrics.js';
import type { Certificate, ServerOptions } from './options.js';

/** Who a client says it is. One password admits every name. */
export interface Client {
  readonly user: string;
  readonly database: string;
  /** Absent where the protocol has none. */
  cursors?(): readonly OpenCursor[];
}

export interface OpenCursor {
  readonly name: string;
  readonly sql: string;
  readonly hold: boolean;
  /** In milliseconds since 1970. */
  readonly created: number;
}

/** One protocol's side of the server. */
export interface Listener {
  readonly sockets: SocketServer;
  /** Lets work under way finish and takes no more. Resolves when every client's session has closed. */
  drain(): Promise<void>;
  /** Stops the work that is left. */
  terminate(): void;
}

/** What the connections of both protocols share. */
export class Service {
  readonly db: Database;
  readonly password: string;
  readonly tls: Certificate | undefined;
  readonly page: ServerOptions['page'];
  readonly limits: Limits;
  readonly loginGate: LoginGate;
  readonly metrics: Metrics;
  readonly onFault: ServerOptions['onFault'];
  private readonly readOnly: boolean | undefined;

  constructor(db: Database, options: ServerOptions) {
    this.db = db;
    this.password = options.password;
    this.tls = options.tls;
    this.page = options.page;
    this.readOnly = options.readOnly;
    this.limits = { ...DEFAULT_LIMITS, ...options.limits };
    this.loginGate = new LoginGate(this.limits.loginPause);
    this.metrics = new Metrics(db, this.loginGate);
    this.onFault = options.onFault;
  }

  /** Every client's session is made here, with its virtual tables. */
  openSession(client: Client, settings?: SessionOptions['settings']): Session {
    return this.db.session({ readOnly: this.readOnly, fileAccess: false, settings, schemas: serverSchemas(client) });
  }

  requireAcceptable(sql: string): void {
    const { maxSqlSize } = this.limits;
    if (sql.length <= maxSqlSize) return;
    throw new BitloomError(
      'limit',
      `the SQL is over the server's limit of ${maxSqlSize} characters; send rows by COPY or a load`,
    );
  }

  /** The error as a client may see it. */
  present(error: unknown): BitloomError {
    if (error instanceof BitloomError && error.code !== 'internal') return error;
    this.onFault(error instanceof BitloomError ? (error.cause ?? error) : error);
    return new BitloomError('internal', "an internal error occurred; the server's log has the details");
  }
}
