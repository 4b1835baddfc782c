import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

const HOST = '127.0.0.1';
const SSL_REQUEST_BYTES = 8;

/** A statement that a client sent, and how many rows went back for it. */
export interface Exchange {
  readonly sql: string;
  rows: number;
}

/** Calls `onMessage` for each of the protocol's typed messages in a stream of chunks. */
function framer(onMessage: (type: string, body: Buffer) => void): (chunk: Buffer) => void {
  let pending: Buffer = Buffer.alloc(0);
  return (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 5) {
      // The messages that open a connection have no type, and start with the high byte of their length.
      const start = pending[0] === 0 ? 0 : 1;
      const end = start + pending.readInt32BE(start);
      if (pending.length < end) return;
      if (start === 1) onMessage(String.fromCharCode(pending[0]), pending.subarray(5, end));
      pending = pending.subarray(end);
    }
  };
}

/** A `bitloom serve` process behind a relay that notes what crosses the wire. */
export class WatchedServer {
  exchanges: Exchange[] = [];
  onRow: ((exchange: Exchange) => void) | undefined;
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private readonly relay: Server;

  private constructor(child: ChildProcess, port: number) {
    this.child = child;
    this.exited = once(child, 'exit');
    this.relay = createServer({ noDelay: true }, (client) =>
      this.join(client, connect({ port, host: HOST, noDelay: true })),
    );
  }

  static async start(cli: string, database: string): Promise<WatchedServer> {
    const args = [cli, 'serve', database, '--read-only', '--pg-port', '0', '--threads', '1'];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'pipe'] });
    process.on('exit', () => child.kill('SIGKILL'));
    const [line] = await once(createInterface(child.stderr), 'line');
    if (!line.startsWith('Listening')) throw new Error(line);
    child.stderr.pipe(process.stderr);
    const server = new WatchedServer(child, Number(line.split(':').at(-1)));
    await once(server.relay.listen(0, HOST), 'listening');
    return server;
  }

  get address(): string {
    return `${HOST}:${(this.relay.address() as AddressInfo).port}`;
  }

  async kill(): Promise<void> {
    this.relay.close();
    this.child.kill('SIGKILL');
    await this.exited;
  }

  private join(client: Socket, server: Socket): void {
    let current: Exchange = { sql: '', rows: 0 };
    const readRequests = framer((type, body) => {
      // Parse holds a name and then the text.
      const sql = type === 'P' ? body.toString().split('\0')[1] : '';
      if (sql === '') return;
      current = { sql, rows: 0 };
      this.exchanges.push(current);
    });
    const readReplies = framer((type) => {
      if (type !== 'D') return;
      current.rows++;
      this.onRow?.(current);
    });
    client.on('data', readRequests);
    // The answer to a request for TLS is one bare byte.
    server.on('data', (chunk) => client.bytesRead > SSL_REQUEST_BYTES && readReplies(chunk));
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      from.pipe(to);
      from.on('error', () => to.destroy());
    }
  }
}
