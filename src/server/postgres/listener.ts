import { randomInt } from 'node:crypto';
import { createServer, type Socket, type Server as SocketServer } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { FatalError, shuttingDown, sqlStateOf } from '../errors.js';
import { LOGIN_MILLISECONDS } from '../limits.js';
import type { Listener, Service } from '../service.js';
import { Channel } from './channel.js';
import { Connection } from './connection.js';
import { Scram } from './scram.js';
import { authenticate, type Login, readStartUp } from './start-up.js';

const KEEP_ALIVE_MILLISECONDS = 60_000;
/** The least room, beyond `maxConnections`, for clients that are logging in, or that only want to cancel a statement. */
const MIN_ARRIVALS = 256;
const LABELS = { protocol: 'postgres' };

export class PostgresListener implements Listener {
  readonly sockets: SocketServer;
  private readonly service: Service;
  private readonly scram: Scram;
  private readonly tls: SecureContext | undefined;
  /** Each client's channel, and when the server will be done with it. */
  private readonly visits = new Map<Channel, Promise<void>>();
  /** Those that have not logged in, oldest first. */
  private readonly arrivals = new Set<Channel>();
  private readonly connections = new Map<number, { readonly connection: Connection; readonly secret: number }>();
  private readonly maxArrivals: number;
  private lastId = 0;

  constructor(service: Service) {
    this.service = service;
    this.scram = new Scram(service.password);
    this.tls = service.tls && createSecureContext(service.tls);
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MILLISECONDS };
    this.sockets = createServer(options, (socket) => this.accept(socket));
    // A pool may open all of its connections at once.
    this.maxArrivals = Math.max(MIN_ARRIVALS, service.limits.maxConnections);
    this.sockets.maxConnections = service.limits.maxConnections + 2 * this.maxArrivals;
  }

  async drain(): Promise<void> {
    this.sockets.close();
    for (const channel of this.arrivals) channel.fail(shuttingDown());
    for (const { connection } of this.connections.values()) connection.drain();
    await Promise.all(this.visits.values());
  }

  terminate(): void {
    for (const channel of this.visits.keys()) channel.fail(shuttingDown());
  }

  private accept(socket: Socket): void {
    // Silent sockets make way, or they could keep out every client that has the password.
    if (this.arrivals.size >= this.maxArrivals) {
      const [oldest] = this.arrivals;
      this.arrivals.delete(oldest);
      oldest.fail(new FatalError('limit', 'too many clients are logging in', '53300'));
    }
    const channel = new Channel(socket, this.service.limits.clientTimeout);
    this.visits.set(channel, this.visit(channel));
  }

  private async visit(channel: Channel): Promise<void> {
    try {
      const login = await this.logIn(channel);
      if (login) await this.converse(channel, login);
    } catch (thrown) {
      const error = this.service.present(thrown);
      channel.replies.error(new FatalError(error.code, error.message, sqlStateOf(error)));
    } finally {
      channel.close();
      this.visits.delete(channel);
    }
  }

  /** Gives nothing for a client that came only to cancel a statement. */
  private async logIn(channel: Channel): Promise<Login | undefined> {
    const tooSlow = (): void => channel.fail(new FatalError('cancelled', 'the login took too long', '08006'));
    const deadline = setTimeout(tooSlow, LOGIN_MILLISECONDS);
    this.arrivals.add(channel);
    try {
      const request = await readStartUp(channel, this.tls);
      if (request.kind === 'cancel') {
        const target = this.connections.get(request.id);
        if (target?.secret === request.secret) target.connection.cancel();
        return undefined;
      }
      if (await authenticate(channel, this.scram)) return request;
      this.service.metrics.refusals.inc({ ...LABELS, reason: 'password' });
      throw new FatalError('invalid', 'password authentication failed', '28P01');
    } finally {
      clearTimeout(deadline);
      this.arrivals.delete(channel);
    }
  }

  private async converse(channel: Channel, login: Login): Promise<void> {
    const { limits, metrics } = this.service;
    if (this.connections.size >= limits.maxConnections) {
      metrics.refusals.inc({ ...LABELS, reason: 'connections' });
      throw new FatalError(
        'limit',
        `the server already has its limit of ${limits.maxConnections} connections`,
        '53300',
      );
    }
    channel.framer.maxSize = limits.maxMessageSize;
    const id = this.unusedId();
    const secret = randomInt(-(2 ** 31), 2 ** 31);
    const connection = new Connection(channel, this.service, login);
    this.connections.set(id, { connection, secret });
    metrics.connections.inc(LABELS);
    try {
      await connection.run(id, secret);
    } finally {
      this.connections.delete(id);
      metrics.connections.dec(LABELS);
    }
  }

  private unusedId(): number {
    do this.lastId = (this.lastId % (2 ** 31 - 1)) + 1;
    while (this.connections.has(this.lastId));
    return this.lastId;
  }
}
