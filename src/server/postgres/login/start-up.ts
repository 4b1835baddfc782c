// From a new socket to a client that has proved it knows the password.
import type { SecureContext } from 'node:tls';
import { FatalError, protocolViolation } from '../../errors.js';
import type { Client } from '../../service.js';
import { BodyReader, decodeClientText } from '../wire/body-reader.js';
import type { Channel } from '../wire/channel.js';
import { MECHANISM, type Scram } from './scram.js';

export interface Login extends Client {
  readonly kind: 'login';
  readonly settings: readonly Setting[];
}

export interface CancelRequest {
  readonly kind: 'cancel';
  readonly id: number;
  readonly secret: number;
}

type Setting = readonly [name: string, value: string];

const VERSION = 3 << 16;
const CANCEL_REQUEST = 80_877_102;
const SSL_REQUEST = 80_877_103;
const GSS_REQUEST = 80_877_104;
const PROTOCOL_OPTION = '_pq_.';

export async function readStartUp(channel: Channel, tls: SecureContext | undefined): Promise<Login | CancelRequest> {
  const unasked = new Set([SSL_REQUEST, GSS_REQUEST]);
  for (;;) {
    const reader = new BodyReader((await channel.receive(false)).body);
    const code = reader.uint32();
    // Most clients send this in the clear even when their session is encrypted.
    if (code === CANCEL_REQUEST) return { kind: 'cancel', id: reader.int32(), secret: reader.int32() };
    if (unasked.delete(code)) {
      channel.negotiate(code === SSL_REQUEST ? tls : undefined);
      continue;
    }
    if (code >>> 16 !== VERSION >>> 16) {
      throw new FatalError(
        'unsupported',
        `protocol ${code >>> 16}.${code & 0xffff} is not supported; use 3.0`,
        '0A000',
      );
    }
    if (tls && !channel.encrypted) throw new FatalError('invalid', 'this server requires TLS', '28000');
    const parameters = readParameters(reader);
    const extensions = [...parameters.keys()].filter((name) => name.startsWith(PROTOCOL_OPTION));
    if (code !== VERSION || extensions.length > 0) channel.replies.negotiateVersion(VERSION, extensions);
    for (const name of extensions) parameters.delete(name);
    channel.framer.typed = true;
    return loginOf(parameters);
  }
}

/** Whether the client knows the password. It learns nothing until `inTurn` has run the check. */
export async function authenticate(
  channel: Channel,
  scram: Scram,
  inTurn: (isRight: () => boolean) => Promise<boolean>,
): Promise<boolean> {
  const { replies } = channel;
  replies.authentication('sasl', `${MECHANISM}\0\0`);
  const first = new BodyReader(await passwordMessage(channel));
  const clientFirst = first.string() === MECHANISM && first.value();
  if (!clientFirst) throw protocolViolation(`only ${MECHANISM} is offered`);
  const challenge = scram.challenge(decodeClientText(clientFirst));
  replies.authentication('saslContinue', challenge.message);
  const proof = challenge.verify(decodeClientText(await passwordMessage(channel)));
  if (!(await inTurn(() => proof !== undefined)) || proof === undefined) return false;
  replies.authentication('saslFinal', proof);
  replies.authentication('ok');
  return true;
}

async function passwordMessage(channel: Channel): Promise<Buffer> {
  const { type, body } = await channel.receive(false);
  if (type !== 'p') throw protocolViolation('a password message was expected');
  return body;
}

function readParameters(reader: BodyReader): Map<string, string> {
  const parameters = new Map<string, string>();
  for (let name = reader.string(); name !== ''; name = reader.string()) parameters.set(name, reader.string());
  reader.end();
  return parameters;
}

function loginOf(parameters: ReadonlyMap<string, string>): Login {
  const { user, database, options = '', ...named } = Object.fromEntries(parameters);
  if (!user) throw new FatalError('invalid', 'the start-up packet names no user', '28000');
  return {
    kind: 'login',
    user,
    database: database || user,
    settings: [...settingsIn(options), ...Object.entries(named)],
  };
}

/** Reads `-c name=value --name=value`, where a backslash keeps a space within a word. */
function settingsIn(options: string): Setting[] {
  const words = (options.match(/(?:\\.|\S)+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, '$1'));
  const settings: Setting[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] === '-c' ? `-c${words[++at] ?? ''}` : words[at];
    const [, name, value] = /^-[c-]([^=]+)=(.*)$/s.exec(word) ?? [];
    if (!name) throw new FatalError('invalid', 'the start-up options must be of the form -c name=value', '42601');
    settings.push([name.replaceAll('-', '_'), value]);
  }
  return settings;
}
