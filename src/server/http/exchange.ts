import { once } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { BitloomError, type Session } from '../../api/index.js';
import { Alarm } from '../alarm.js';
import { clientGone, statementTimedOut } from '../errors.js';
import type { Service } from '../service.js';
import { parseJsonBody } from './parse-json.js';
import { readBody } from './read-body.js';

const CLIENT = { user: 'bitloom', database: 'bitloom' };
/** An answer is held back up to this size, so that most errors can still get their own status. */
const HELD_BYTES = 64 * 1024;

/** A signal is slow to make and to use for the first time, so an unused one passes to the connection's next request. */
const spareControllers = new WeakMap<Socket, AbortController>();

type Part = string | Uint8Array;

/** One request: its session, its time limits, and its bytes in and out. */
export class Exchange {
  readonly session: Session;
  readonly signal: AbortSignal;
  readonly service: Service;
  readonly timeLimit: Alarm;
  private readonly request: IncomingMessage;
  private readonly socket: Socket;
  private readonly response: ServerResponse;
  private readonly controller: AbortController;
  private readonly patience: Alarm;
  private readonly started = performance.now();

  constructor(service: Service, request: IncomingMessage, response: ServerResponse) {
    const { statementTimeout, clientTimeout } = service.limits;
    this.service = service;
    this.request = request;
    this.socket = request.socket;
    this.response = response;
    this.session = service.openSession(CLIENT);
    this.controller = spareControllers.get(this.socket) ?? new AbortController();
    spareControllers.delete(this.socket);
    this.signal = this.controller.signal;
    this.timeLimit = new Alarm(statementTimeout, () => this.controller.abort(statementTimedOut(statementTimeout)));
    this.patience = new Alarm(clientTimeout, () => this.drop());
    this.timeLimit.start();
    response.once('close', this.onClose);
  }

  /** The request's body, read only as fast as it is taken. */
  async *chunks(): AsyncGenerator<Buffer> {
    this.patience.start();
    for await (const chunk of this.body()) {
      this.patience.stop();
      yield chunk;
      this.patience.start();
    }
    this.patience.stop();
  }

  /** The request's body, or else `bytes`, which must be a JSON object with no keys but these. */
  async json<Body extends object>(keys: readonly (keyof Body & string)[], bytes?: Buffer): Promise<Body> {
    const body = parseJsonBody(bytes ?? (await this.wholeBody()));
    if (typeof body !== 'object' || body === null || Array.isArray(body)) {
      throw new BitloomError('invalid', 'the body must be a JSON object');
    }
    const unknown = Object.keys(body).find((key) => !keys.includes(key as keyof Body & string));
    if (unknown === undefined) return body as Body;
    throw new BitloomError('invalid', `the body has the key ${JSON.stringify(unknown)}; it takes ${keys.join(', ')}`);
  }

  /** An error after the first bytes have gone breaks the connection, so a part never passes for the whole. */
  async stream(contentType: string, parts: AsyncIterable<Part>, extra: OutgoingHttpHeaders = {}): Promise<void> {
    const { response } = this;
    const headers = { ...extra, 'content-type': contentType };
    const held: Part[] = [];
    let size = 0;
    try {
      for await (const part of parts) {
        held.push(part);
        size += Buffer.byteLength(part);
        if (size < HELD_BYTES) continue;
        if (!response.headersSent) response.writeHead(200, headers);
        await this.write(join(held.splice(0)));
        size = 0;
      }
    } catch (error) {
      if (response.headersSent) this.drop();
      throw error;
    }
    if (!response.headersSent) response.writeHead(200, { ...headers, 'content-length': size });
    response.end(join(held));
  }

  uses(socket: Socket): boolean {
    return this.socket === socket;
  }

  drop(): void {
    this.controller.abort(clientGone());
    this.response.destroy();
  }

  async close(): Promise<void> {
    this.response.off('close', this.onClose);
    this.timeLimit.dispose();
    this.patience.dispose();
    this.service.metrics.statementEnded('http', this.started);
    await this.session.close();
    if (!this.signal.aborted) spareControllers.set(this.socket, this.controller);
  }

  private readonly onClose = (): void => {
    if (!this.response.writableEnded) this.drop();
  };

  private async *body(): AsyncGenerator<Buffer> {
    try {
      // Leaving early must keep the socket, for the error to be sent on.
      yield* this.request.iterator({ destroyOnReturn: false });
    } catch {
      throw clientGone();
    }
  }

  private async wholeBody(): Promise<Buffer> {
    this.patience.start();
    const body = await readBody(this.request, this.service.limits.maxMessageSize);
    this.patience.stop();
    return body;
  }

  private async write(part: Part): Promise<void> {
    if (this.response.write(part)) return;
    this.patience.start();
    await once(this.response, 'drain', { signal: this.signal }).catch(() => {
      throw this.signal.reason ?? clientGone();
    });
    this.patience.stop();
  }
}

/** Text stays text, which Node encodes as it writes, together with the headers. */
function join(parts: readonly Part[]): Part {
  if (parts.every((part) => typeof part === 'string')) return parts.join('');
  return Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
}
