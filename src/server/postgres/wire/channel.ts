import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type SecureContext, TLSSocket } from 'node:tls';
import { Alarm } from '../../alarm.js';
import { clientGone, clientStalled, type FatalError, protocolViolation } from '../../errors.js';
import { Framer, type WireMessage } from './framer.js';
import { Replies } from './replies.js';

/** All that a client may send in one message before it has logged in. */
const MAX_START_UP_SIZE = 10_000;
const READ_AHEAD_BYTES = 256 * 1024;
const WRITE_BYTES = 64 * 1024;
/** Messages in a row from one client before the others get the thread. */
const MESSAGES_PER_TURN = 32;
/** How long the last message has to reach a client that is being dropped. */
const LINGER_MILLISECONDS = 1000;

/** The channels that have read bytes in this turn of the event loop. */
const arrived: Channel[] = [];

/** Woken together, their statements take each step in turn, which keeps that step's code in the processor's cache. */
function wakeArrived(): void {
  for (const channel of arrived.splice(0)) channel.wake();
}

/** One client's socket, as messages in and out with back-pressure both ways. */
export class Channel {
  readonly framer = new Framer(MAX_START_UP_SIZE);
  readonly replies = new Replies();
  /** Why the connection is over, once it is. */
  failure: FatalError | undefined;
  onFailure: ((failure: FatalError) => void) | undefined;
  private socket: Socket;
  private readonly patience: Alarm;
  private waiters: (() => void)[] = [];
  private streak = 0;
  private flushDue = false;
  private idle = false;

  constructor(socket: Socket, clientTimeout: number) {
    this.socket = this.attach(socket);
    this.patience = new Alarm(clientTimeout, () => this.fail(clientStalled(clientTimeout)));
  }

  get encrypted(): boolean {
    return this.socket instanceof TLSSocket;
  }

  /** Whether enough output has gathered to call `send`. */
  get full(): boolean {
    return this.replies.pending >= WRITE_BYTES || this.socket.writableNeedDrain;
  }

  /** The next message if it is here and nothing is owed to the socket or to other clients. Else call `receive`. */
  poll(): WireMessage | undefined {
    return this.failure || this.full || ++this.streak > MESSAGES_PER_TURN ? undefined : this.framer.take();
  }

  /** Waits for the next message. A client that is `idle` holds nothing, so it may take its time to begin one. */
  async receive(idle: boolean, signal?: AbortSignal): Promise<WireMessage> {
    if (this.full) await this.send(signal);
    if (this.streak > MESSAGES_PER_TURN && this.framer.buffered > 0) await nextTurn();
    this.streak = 0;
    this.idle = idle;
    for (;;) {
      signal?.throwIfAborted();
      if (this.failure) throw this.failure;
      const frame = this.framer.take();
      if (frame) {
        this.patience.stop();
        this.idle = false;
        return frame;
      }
      this.flushSoon();
      if (!idle || this.framer.buffered > 0) this.patience.start();
      this.socket.resume();
      await this.change();
    }
  }

  /** For use between the statements of one message. */
  async yieldIfDue(signal: AbortSignal): Promise<void> {
    if (this.full) await this.send(signal);
    if (++this.streak % MESSAGES_PER_TURN === 0) await nextTurn();
  }

  flush(): void {
    if (this.replies.pending > 0) this.socket.write(this.replies.take());
  }

  /** Flushes once every client that is ready has been served. Writes in a run wake their readers less often. */
  flushSoon(): void {
    if (this.flushDue) return;
    this.flushDue = true;
    setImmediate(this.onFlushDue);
  }

  /** Flushes, and waits while the client is behind. Other clients get a turn even if this one keeps up. */
  async send(signal?: AbortSignal): Promise<void> {
    this.flush();
    await nextTurn();
    for (;;) {
      signal?.throwIfAborted();
      if (this.failure) throw this.failure;
      if (!this.socket.writableNeedDrain) return this.patience.stop();
      this.patience.start();
      await this.change();
    }
  }

  /** Has every wait look at its signal again. */
  readonly wake = (): void => {
    const { waiters } = this;
    this.waiters = [];
    for (const resume of waiters) resume();
  };

  /** Stops the clock on a wait that was given up. */
  excuse(): void {
    this.patience.stop();
  }

  /** Answers a request for encryption: with TLS if there is a `secureContext`, else with a refusal. */
  negotiate(secureContext: SecureContext | undefined): void {
    // Bytes that came in the clear must not pass for encrypted ones.
    if (this.framer.buffered > 0) throw protocolViolation('data followed the request for encryption');
    this.socket.write(secureContext ? 'S' : 'N');
    if (!secureContext) return;
    this.socket.off('data', this.onData);
    this.socket = this.attach(new TLSSocket(this.socket, { isServer: true, secureContext }));
  }

  fail(failure: FatalError): void {
    if (this.failure) return;
    this.failure = failure;
    this.onFailure?.(failure);
    this.wake();
  }

  close(): void {
    this.fail(clientGone());
    this.patience.dispose();
    const { socket } = this;
    if (socket.destroyed) return;
    const linger = setTimeout(() => socket.destroy(), LINGER_MILLISECONDS);
    socket.once('close', () => clearTimeout(linger));
    // Closing with bytes unread would reset the connection, and the client might lose the last message.
    socket.off('data', this.onData).resume().end(this.replies.take());
  }

  private attach(socket: Socket): Socket {
    const gone = (): void => this.fail(clientGone());
    return socket.on('data', this.onData).on('drain', this.wake).on('error', gone).on('end', gone).on('close', gone);
  }

  private readonly onData = (chunk: Buffer): void => {
    this.framer.push(chunk);
    if (this.framer.buffered > READ_AHEAD_BYTES) this.socket.pause();
    if (arrived.push(this) === 1) setImmediate(wakeArrived);
    // Queued behind the waking, so that a short statement is answered in this same turn.
    this.flushSoon();
  };

  private readonly onFlushDue = (): void => {
    this.flushDue = false;
    this.flush();
    if (this.idle) this.replies.shrink();
  };

  private change(): Promise<void> {
    return new Promise((resume) => this.waiters.push(resume));
  }
}
