import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import type { Database } from '../../src/api/index.js';
import type { ServerOptions } from '../../src/server/options.js';
import { type Server, serve } from '../../src/server/server.js';
import { temporaryDatabase } from '../support/databases.js';

export const PASSWORD = 'correct horse';
export const HOST = '127.0.0.1';

/** Never ends by itself, and needs little memory. */
export const ENDLESS_QUERY =
  'SELECT count(*) FROM generate_series(1, 300000) a(x), generate_series(1, 300000) b(y) WHERE (x + y) % 7 = x % 5';
/** More than the sockets' buffers hold. */
export const LARGE_QUERY = "SELECT x, repeat('.', 1000) AS padding FROM generate_series(1, 50000) a(x)";

export class TestServer {
  constructor(
    readonly db: Database,
    readonly server: Server,
  ) {}

  get login() {
    return { host: HOST, port: this.server.pgPort, user: 'ann', database: 'shop', password: PASSWORD };
  }

  /** A `pg` client that lasts for the current test. */
  async connect(config: pg.ClientConfig = {}): Promise<pg.Client> {
    const client = new pg.Client({ ...this.login, ...config });
    // Tests that end a connection see its error through a query.
    client.on('error', () => {});
    await client.connect();
    onTestFinished(() => client.end());
    return client;
  }

  fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = { authorization: `Bearer ${PASSWORD}`, ...init.headers };
    return fetch(`http://${HOST}:${this.server.httpPort}${path}`, { ...init, headers });
  }

  async post(path: string, body: unknown) {
    const response = await this.fetch(path, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, body: JSON.parse(await response.text()) };
  }

  async metric(series: string): Promise<number> {
    const lines = (await (await this.fetch('/metrics')).text()).split('\n');
    return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0);
  }

  async expectConnections(count: number): Promise<void> {
    await expect.poll(() => this.metric('bitloom_connections{protocol="postgres"}'), { timeout: 20_000 }).toBe(count);
  }
}

/** Both protocols on free loopback ports, for the current test, which fails if the server reports a fault of its own. */
export async function startServer(
  setup: string | Database = '',
  options: Partial<ServerOptions> = {},
): Promise<TestServer> {
  const db = typeof setup === 'string' ? await temporaryDatabase(setup, { threads: 2 }) : setup;
  const faults: unknown[] = [];
  const limits = { drainTimeout: 0, loginPause: 0, ...options.limits };
  const onFault = (fault: unknown) => faults.push(fault);
  const server = await serve(db, { password: PASSWORD, pgPort: 0, httpPort: 0, onFault, ...options, limits });
  onTestFinished(async () => {
    await server.close();
    expect(faults).toEqual([]);
  });
  return new TestServer(db, server);
}
