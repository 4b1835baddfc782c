import { BitloomError, type Session } from '../../api/index.js';
import { FatalError, shuttingDown } from '../errors.js';
import type { Service } from '../service.js';
import { Conversation } from './conversation.js';
import type { Login } from './login/start-up.js';
import { SettingReporter, startingSettings } from './session-settings.js';
import type { Channel } from './wire/channel.js';
import type { WireMessage } from './wire/framer.js';
import { FUNCTION_CALL, parseRequest, QUERY, SYNC, TERMINATE } from './wire/requests.js';

/** A logged-in client: its session, the loop over its messages, and recovery from errors. */
export class ClientConnection {
  private readonly channel: Channel;
  private readonly service: Service;
  private readonly login: Login;
  private readonly session: Session;
  private readonly conversation: Conversation;
  private readonly settings: SettingReporter;
  /** After an error in an extended query, messages are passed over until Sync. */
  private skipping = false;
  /** Between ReadyForQuery and the next message. */
  private ready = false;
  private draining = false;

  constructor(channel: Channel, service: Service, login: Login) {
    this.channel = channel;
    this.service = service;
    this.login = login;
    const client = { ...login, cursors: () => this.conversation.cursors() };
    this.session = service.openSession(client, startingSettings(login));
    this.conversation = new Conversation(channel, service, this.session);
    this.settings = new SettingReporter(this.session, channel.replies);
    channel.onFailure = (failure) => this.conversation.interrupt(failure);
  }

  /** Returns when the client says goodbye, and throws what else ends the connection. Either way it rolls back. */
  async run(id: number, secret: number): Promise<void> {
    const { channel } = this;
    try {
      this.settings.start(this.login);
      channel.replies.backendKey(id, secret);
      this.sendReady();
      for (;;) {
        const frame = channel.poll() ?? (await channel.receive(this.conversation.holdsNothing));
        if (frame.type === TERMINATE) return;
        await this.handle(frame);
      }
    } finally {
      this.conversation.dispose();
      await this.session.close();
    }
  }

  cancel(): void {
    if (!this.ready) this.conversation.interrupt(new BitloomError('cancelled', 'the client cancelled the statement'));
  }

  /** Ends the connection as soon as it is between transactions. */
  drain(): void {
    this.draining = true;
    if (this.ready && this.session.transactionStatus === 'idle') this.channel.fail(shuttingDown());
  }

  private async handle(frame: WireMessage): Promise<void> {
    const { type } = frame;
    if (this.skipping && type !== SYNC) return;
    const endsCycle = type === SYNC || type === QUERY || type === FUNCTION_CALL;
    try {
      const request = parseRequest(frame);
      // What is left of a COPY that has already failed.
      if (request.kind === 'copyData' || request.kind === 'copyDone' || request.kind === 'copyFail') return;
      this.ready = false;
      await this.conversation.answer(request, frame.body.length);
    } catch (error) {
      await this.recover(error, endsCycle);
    }
    if (endsCycle) this.sendReady();
  }

  private async recover(thrown: unknown, endsCycle: boolean): Promise<void> {
    const { channel, service, conversation } = this;
    const error = channel.failure ?? service.present(thrown);
    if (error instanceof FatalError) throw error;
    service.metrics.errors.inc({ protocol: 'postgres', code: error.code });
    channel.replies.error(error, conversation.positionOf(error));
    await conversation.abandon();
    this.skipping = !endsCycle;
  }

  private sendReady(): void {
    this.skipping = false;
    this.ready = true;
    this.conversation.renewSignal();
    this.settings.reportChanges();
    this.channel.replies.readyForQuery(this.session.transactionStatus);
    this.channel.flushSoon();
    if (this.draining) this.drain();
  }
}
