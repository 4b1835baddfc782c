import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { DEFAULT_HOST, DEFAULT_LIMITS, type Limits } from '../../server/limits.js';
import {
  addResourceOptions,
  checkedBetween,
  examples,
  parseCount,
  parsePort,
  parseSize,
  type ResourceOptions,
} from '../options.js';
import { reportError } from '../output/errors.js';
import { note } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

interface ServeOptions extends ResourceOptions, Partial<Limits> {
  readonly host: string;
  readonly pgPort?: number;
  readonly httpPort?: number;
  readonly readOnly?: boolean;
  readonly passwordFile?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly insecure?: boolean;
}

const DEFAULT_PORTS = { pgPort: 5433, httpPort: 8080 };
const PASSWORD_FILE = 'server-password';
/** The longest delay that a timer takes. */
const MAX_MILLISECONDS = 2 ** 31 - 1;
/** A string can hold little more than half a gigabyte. */
const MESSAGE_SIZES = { min: 1000, max: 500_000_000 };

function parseConnections(text: string): number {
  return checkedBetween(parseCount(text), 1, Number.MAX_SAFE_INTEGER, 'Give at least 1.');
}

function parseMessageSize(text: string): number {
  return checkedBetween(parseSize(text), MESSAGE_SIZES.min, MESSAGE_SIZES.max, 'Give a size from 1kB to 500MB.');
}

function parseSeconds(text: string): number {
  const milliseconds = /^\d+(\.\d+)?$/.test(text) ? Math.ceil(Number(text) * 1000) : Number.NaN;
  return checkedBetween(milliseconds, 0, MAX_MILLISECONDS, 'Give a number of seconds, under 24 days.');
}

async function findPassword(path: string, { passwordFile }: ServeOptions): Promise<string> {
  const given = process.env.BITLOOM_PASSWORD;
  if (given !== undefined && passwordFile === undefined) return given;
  const file = passwordFile ?? join(path, PASSWORD_FILE);
  const password = await (await import('../../server/password.js')).passwordFromFile(file);
  note(`The password is in ${file}.`);
  return password;
}

async function runServer(path: string, options: ServeOptions, command: Command): Promise<void> {
  const { host, pgPort, httpPort, tlsCert, tlsKey, insecure } = options;
  if (!tlsCert !== !tlsKey) command.error('error: --tls-cert and --tls-key go together');
  const tls = tlsCert && tlsKey ? { cert: await readFile(tlsCert), key: await readFile(tlsKey) } : undefined;
  const ports = pgPort === undefined && httpPort === undefined ? DEFAULT_PORTS : { pgPort, httpPort };
  const { serve } = await import('../../server/server.js');
  await withDatabase(path, { ...options, serving: true }, async (db, signal) => {
    const password = await findPassword(path, options);
    const server = await serve(db, { ...ports, host, password, tls, insecure, limits: options, onFault: reportError });
    const address = server.address.includes(':') ? `[${server.address}]` : server.address;
    if (server.pgPort) note(`Listening on postgresql://${address}:${server.pgPort}`);
    if (server.httpPort) note(`Listening on ${tls ? 'https' : 'http'}://${address}:${server.httpPort}`);
    if (!signal.aborted) await once(signal, 'abort');
    note('Draining.');
    await server.close();
  });
}

export function addServeCommand(program: Command): void {
  const { maxConnections, maxMessageSize, maxSqlSize, statementTimeout, clientTimeout, drainTimeout } = DEFAULT_LIMITS;
  const seconds = (milliseconds: number): string => `(default: ${milliseconds / 1000})`;
  const command = program
    .command('serve')
    .summary('serve a database over the PostgreSQL protocol and HTTP')
    .description(
      `Serves both protocols, on ports ${DEFAULT_PORTS.pgPort} and ${DEFAULT_PORTS.httpPort}, or only those whose port is given. The password is BITLOOM_PASSWORD, or else is generated in <db>/${PASSWORD_FILE}.`,
    )
    .argument('<db>', 'the database directory')
    .option('--host <address>', 'where to listen; beyond loopback it needs TLS or --insecure', DEFAULT_HOST)
    .option('--pg-port <port>', 'the port for the PostgreSQL protocol', parsePort)
    .option('--http-port <port>', 'the port for HTTP', parsePort)
    .option('--read-only', 'refuse writes; works beside a writer')
    .option('--password-file <file>', 'read the password from this file, or generate it there')
    .option('--tls-cert <file>', 'a PEM certificate chain; every connection must then use TLS')
    .option('--tls-key <file>', "the certificate's PEM private key")
    .option('--insecure', 'listen beyond loopback without TLS')
    .option('--max-connections <count>', `for each protocol (default: ${maxConnections})`, parseConnections)
    .option('--max-message-size <size>', `(default: ${maxMessageSize / 2 ** 20}MiB)`, parseMessageSize)
    .option('--max-sql-size <size>', `(default: ${maxSqlSize / 2 ** 20}MiB)`, parseMessageSize)
    .option('--statement-timeout <seconds>', `0 for no limit ${seconds(statementTimeout)}`, parseSeconds)
    .option('--client-timeout <seconds>', `for a client that holds things up ${seconds(clientTimeout)}`, parseSeconds)
    .option('--drain-timeout <seconds>', `for work under way at SIGTERM ${seconds(drainTimeout)}`, parseSeconds)
    .addHelpText(
      'after',
      examples(
        'bitloom serve shop.db --pg-port 5433 --http-port 8080',
        'bitloom serve shop.db --read-only --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem',
      ),
    )
    .action(runServer);
  addResourceOptions(command);
}
