import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { BitloomError } from '../../api/index.js';
import { Arrivals } from '../arrivals.js';
import { tooManyConnections } from '../errors.js';
import type { Service } from '../service.js';

const LABELS = { protocol: 'http' };

/** Decides which requests get in. Only a connection that has shown the token counts towards `maxConnections`. */
export class Admission {
  readonly arrivals: Arrivals<Socket>;
  private readonly service: Service;
  private readonly token: Buffer;
  /** Sockets as they were accepted, by their ends: with TLS, a request names another object. */
  private readonly accepted = new Map<string, Socket>();
  private readonly members = new Set<Socket>();
  /** Sockets whose last token was right. They do not wait behind other sockets from the same address. */
  private readonly trusted = new WeakSet<Socket>();
  private readonly waiting = new WeakSet<Socket>();

  constructor(service: Service) {
    this.service = service;
    this.token = Buffer.from(service.password);
    this.arrivals = new Arrivals(service.limits.maxConnections, (socket) => {
      service.metrics.refusals.inc({ ...LABELS, reason: 'connections' });
      socket.destroy();
    });
  }

  accept(socket: Socket): void {
    const ends = endsOf(socket);
    this.accepted.set(ends, socket);
    this.arrivals.add(socket);
    socket.once('close', () => {
      if (this.accepted.get(ends) === socket) this.accepted.delete(ends);
      this.arrivals.delete(socket);
      this.members.delete(socket);
    });
  }

  /** Throws or rejects unless the request may go on. The usual request needs no promise. */
  admit({ socket, headers }: IncomingMessage, formToken?: string): Promise<void> | undefined {
    const [, bearer = ''] = /^Bearer +(.*)$/i.exec(headers.authorization ?? '') ?? [];
    // Node gives a header's bytes as Latin-1.
    const given = formToken === undefined ? Buffer.from(bearer, 'latin1') : Buffer.from(formToken);
    // With no token, it is no guess.
    if (given.length === 0) throw this.refusal();
    const isRight = isToken(given, this.token);
    if (isRight && this.trusted.has(socket)) return undefined;
    this.trusted.delete(socket);
    return this.logIn(socket, isRight);
  }

  private async logIn(socket: Socket, isRight: boolean): Promise<void> {
    const { loginGate, limits, metrics } = this.service;
    const verdict = loginGate.checkNow(socket.remoteAddress, () => isRight) ?? (await this.awaitTurn(socket, isRight));
    const accepted = this.accepted.get(endsOf(socket));
    if (!verdict || !accepted) throw this.refusal();
    if (!this.members.has(accepted) && this.members.size >= limits.maxConnections) {
      metrics.refusals.inc({ ...LABELS, reason: 'connections' });
      throw tooManyConnections(limits.maxConnections);
    }
    this.arrivals.delete(accepted);
    this.members.add(accepted);
    this.trusted.add(socket);
  }

  /** A connection has one place in the queue, however many requests it sends ahead. */
  private async awaitTurn(socket: Socket, isRight: boolean): Promise<boolean> {
    if (this.waiting.has(socket))
      throw new BitloomError('limit', 'a login on this connection is waiting its turn', { sqlState: '53300' });
    const gone = new AbortController();
    const leave = (): void => gone.abort();
    this.waiting.add(socket.once('close', leave));
    try {
      return await this.service.loginGate.check(socket.remoteAddress, () => isRight, gone.signal);
    } finally {
      this.waiting.delete(socket.off('close', leave));
    }
  }

  private refusal(): BitloomError {
    this.service.metrics.refusals.inc({ ...LABELS, reason: 'password' });
    return new BitloomError('invalid', 'send the password as "Authorization: Bearer <password>"', {
      sqlState: '28P01',
    });
  }
}

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}

/** Compares as many bytes whatever is given, so that a wrong length takes as long as a wrong byte. */
function isToken(given: Buffer, token: Buffer): boolean {
  const sameLength = given.length === token.length;
  return timingSafeEqual(sameLength ? given : token, token) && sameLength;
}
