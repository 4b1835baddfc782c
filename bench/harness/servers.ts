// Bitloom and PostgreSQL as servers on loopback, and pgbench as their client.
import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import pg from 'pg';
import { type Dataset, fingerprint } from './dataset.js';
import { cached, DATA_FOLDER } from './folders.js';

const HOST = '127.0.0.1';
const USER = 'postgres';
/** Where Debian's postgresql-15 puts its programs. */
const POSTGRES_BIN = process.env.BITLOOM_POSTGRES_BIN ?? '/usr/lib/postgresql/15/bin';
/** The table stays in memory and bitmaps stay exact. JIT would only slow such short queries. */
const POSTGRES_SETTINGS = [
  'shared_buffers=2GB',
  'work_mem=64MB',
  'random_page_cost=1.1',
  'jit=off',
  'max_wal_size=4GB',
];

export class RunningServer {
  private readonly agent = new Agent({ keepAlive: true });

  constructor(
    private readonly child: ChildProcess,
    private readonly password: string,
    private readonly pgPort: number,
    private readonly httpPort?: number,
  ) {}

  async connect(): Promise<pg.Client> {
    const client = new pg.Client({ host: HOST, port: this.pgPort, user: USER, password: this.password });
    await client.connect();
    return client;
  }

  /** A GET, or with a body a POST. */
  async http(path: string, body?: string, accept = '*/*'): Promise<string> {
    const headers = { authorization: `Bearer ${this.password}`, accept };
    const response = await fetch(`http://${HOST}:${this.httpPort}${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body,
    });
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  }

  /** A POST by `node:http`, on a connection that is kept alive. */
  post(path: string, body: string): Promise<string> {
    const headers = { authorization: `Bearer ${this.password}` };
    const options = { host: HOST, port: this.httpPort, path, method: 'POST', headers, agent: this.agent };
    return new Promise((resolve, reject) => {
      const call = request(options, (response) => {
        let text = '';
        response.setEncoding('utf8').on('error', reject);
        response.on('data', (part: string) => {
          text += part;
        });
        response.on('end', () => (response.statusCode === 200 ? resolve(text) : reject(new Error(text))));
      });
      call.on('error', reject).end(body);
    });
  }

  /** Runs one of PostgreSQL's client programs, and gives what it printed. */
  async client(program: string, args: readonly string[], input = ''): Promise<string> {
    const env = { ...process.env, PGHOST: HOST, PGPORT: `${this.pgPort}`, PGUSER: USER, PGPASSWORD: this.password };
    const running = promisify(execFile)(join(POSTGRES_BIN, program), args, { env });
    running.child.stdin?.end(input);
    return (await running).stdout;
  }

  /** Microseconds of the clock for each transaction, over all clients. */
  async pgbench(script: string, clients: number, seconds: number): Promise<number> {
    const args = ['--no-vacuum', '--protocol=prepared', '--file=-', `--client=${clients}`, `--time=${seconds}`];
    return 1e6 / Number(/^tps = (\S+)/m.exec(await this.client('pgbench', args, `${script};\n`))?.[1]);
  }

  async stop(): Promise<void> {
    this.agent.destroy();
    // To both servers, this means to roll back and stop cleanly.
    if (this.child.kill('SIGINT')) await once(this.child, 'exit');
  }
}

/** What a server has logged, once that matches `ready`. */
function logUntil(child: ChildProcess, ready: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    let log = '';
    child.once('error', reject).once('close', () => reject(new Error(`a server did not start:\n${log}`)));
    if (!child.stderr) return;
    createInterface(child.stderr).on('line', (line) => {
      log += `${line}\n`;
      if (ready.test(line)) resolve(log);
    });
  });
}

export async function startBitloom(path: string, ...options: readonly string[]): Promise<RunningServer> {
  const password = randomUUID();
  const args = ['dist/cli.js', 'serve', path, '--pg-port=0', '--http-port=0', ...options];
  const child = spawn(process.execPath, args, { env: { ...process.env, BITLOOM_PASSWORD: password } });
  const log = await logUntil(child, /http:/);
  const [pgPort, httpPort] = Array.from(log.matchAll(/:(\d+)$/gm), ([, port]) => Number(port));
  return new RunningServer(child, password, pgPort, httpPort);
}

/** PostgreSQL with a dataset of .tbl files, and a B-tree for each of `indexes`, such as 'lineitem (l_tax)'. */
export async function startPostgres(dataset: Dataset, indexes: readonly string[]): Promise<RunningServer> {
  const name = `postgres-${fingerprint([dataset.tables, indexes])}`;
  return runPostgres(
    await cached(join(DATA_FOLDER, dataset.name, name), (path) => makeCluster(path, dataset, indexes)),
  );
}

/** PostgreSQL refuses to run as root. */
function account(): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

async function makeCluster(folder: string, dataset: Dataset, indexes: readonly string[]): Promise<void> {
  const { uid = -1, gid = -1 } = account();
  const passwordFile = join(folder, 'password');
  mkdirSync(folder);
  writeFileSync(passwordFile, randomUUID(), { mode: 0o600 });
  for (const path of [folder, passwordFile]) chownSync(path, uid, gid);
  const args = [
    'data',
    `--username=${USER}`,
    '--pwfile=password',
    '--auth=scram-sha-256',
    '--locale=C',
    '--encoding=UTF8',
  ];
  execFileSync(join(POSTGRES_BIN, 'initdb'), args, { ...account(), cwd: folder });
  const server = await runPostgres(folder);
  try {
    const run = (sql: string): Promise<string> => server.client('psql', ['--no-psqlrc', '--command', sql]);
    for (const table of dataset.tables) {
      await run(`CREATE TABLE ${table.name} ${table.definition}`);
      // Each line of a .tbl file ends in a delimiter, and so in an empty field.
      await run(`ALTER TABLE ${table.name} ADD COLUMN line_end TEXT`);
      await run(`\\copy ${table.name} FROM '${(await table.file()).replaceAll("'", "''")}' (DELIMITER '|', NULL '')`);
    }
    for (const index of indexes) await run(`CREATE INDEX ON ${index}`);
    await run('VACUUM ANALYZE');
  } finally {
    await server.stop();
  }
}

async function runPostgres(folder: string): Promise<RunningServer> {
  const port = await freePort();
  const settings = [...POSTGRES_SETTINGS, `listen_addresses=${HOST}`, `port=${port}`, 'unix_socket_directories='];
  const args = ['-D', 'data', ...settings.map((setting) => `--${setting}`)];
  const child = spawn(join(POSTGRES_BIN, 'postgres'), args, { ...account(), cwd: folder });
  await logUntil(child, /ready to accept connections/);
  return new RunningServer(child, readFileSync(join(folder, 'password'), 'utf8'), port);
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
