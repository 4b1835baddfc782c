import { randomInt } from 'node:crypto';
import { createServer, type Socket, type Server as SocketServer } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Arrivals } from '../arrivals.js';
import { FatalError, shuttingDown, sqlStateOf, tooManyConnections } from '../errors.js';
import { LOGIN_MILLISECONDS } from '../limits.js';
import type { Listener, Service } from '../service.js';
import { ClientConnection } from './connection.js';
import { Scram } from './login/scram.js';
import { authenticate, type Login, readStartUp } from './login/start-up.js';
import { Channel } from './wire/channel.js';

const KEEP_ALIVE_MILLISECONDS = 60_000;
const LABELS = { protocol: 'postgres' };

export class PostgresListener implements Listener {
  readonly sockets: SocketServer;
  private readonly service: Service;
  private readonly scram: Scram;
  private readonly tls: SecureContext | undefined;
  /** Each client's channel, and when the server will be done with it. */
  private readonly visits = new Map<Channel, Promise<void>>();
  private readonly arrivals: Arrivals<Channel>;
  private readonly connections = new Map<number, { readonly connection: ClientConnection; readonly secret: number }>();
  private lastId = 0;

  constructor(service: Service) {
    this.service = service;
    this.scram = new Scram(service.password);
    this.tls = service.tls && createSecureContext(service.tls);
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MILLISECONDS };
    this.sockets = createServer(options, (socket) => this.accept(socket));
    this.arrivals = new Arrivals(service.limits.maxConnections, (channel) =>
      channel.fail(new FatalError('limit', 'too many clients are logging in', '53300')),
    );
    this.sockets.maxConnections = this.arrivals.maxSockets;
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
    const channel = new Channel(socket, this.service.limits.clientTimeout);
    this.visits.set(channel, this.visit(channel, socket.remoteAddress));
  }

  private async visit(channel: Channel, address: string | undefined): Promise<void> {
    try {
      const login = await this.logIn(channel, address);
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
  private async logIn(channel: Channel, address: string | undefined): Promise<Login | undefined> {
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
      const gone = new AbortController();
      channel.onFailure = (): void => gone.abort();
      const inTurn = (isRight: () => boolean): Promise<boolean> => {
        // The client has done its part, and any wait from here on is the server's.
        clearTimeout(deadline);
        return this.service.loginGate.check(address, isRight, gone.signal);
      };
      if (await authenticate(channel, this.scram, inTurn)) return request;
      if (channel.failure) throw channel.failure;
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
      throw tooManyConnections(limits.maxConnections);
    }
    channel.framer.maxSize = limits.maxMessageSize;
    const id = this.unusedId();
    const secret = randomInt(-(2 ** 31), 2 ** 31);
    const connection = new ClientConnection(channel, this.service, login);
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
