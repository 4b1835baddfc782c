// The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), without channel binding.
import { createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import { protocolViolation } from '../../errors.js';
import { sha256 } from '../../password.js';

export const MECHANISM = 'SCRAM-SHA-256';

const ITERATIONS = 4096;
const KEY_BYTES = 32;
const CLIENT_FIRST = /^([ny],,)(n=[^,]*,r=([\x21-\x2b\x2d-\x7e]+)(?:,.*)?)$/s;
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([^,]*)$/s;

export interface Challenge {
  readonly message: string;
  /** The server's own proof, or undefined if the client's is wrong. */
  verify(clientFinal: string): string | undefined;
}

export class Scram {
  private readonly salt = randomBytes(16);
  private readonly storedKey: Buffer;
  private readonly serverKey: Buffer;

  constructor(password: string) {
    // Clients apply SASLprep, which for printable text is this normal form.
    const salted = pbkdf2Sync(password.normalize('NFKC'), this.salt, ITERATIONS, KEY_BYTES, 'sha256');
    this.storedKey = sha256(hmac(salted, 'Client Key'));
    this.serverKey = hmac(salted, 'Server Key');
  }

  challenge(clientFirst: string): Challenge {
    const [, header, bare, clientNonce] = matched(CLIENT_FIRST, clientFirst);
    const nonce = clientNonce + randomBytes(18).toString('base64');
    const message = `r=${nonce},s=${this.salt.toString('base64')},i=${ITERATIONS}`;
    const verify = (clientFinal: string): string | undefined => {
      const [, withoutProof, binding, echoedNonce, proof] = matched(CLIENT_FINAL, clientFinal);
      if (binding !== btoa(header) || echoedNonce !== nonce) return undefined;
      const transcript = `${bare},${message},${withoutProof}`;
      const signature = hmac(this.storedKey, transcript);
      const clientKey = Buffer.from(proof, 'base64').map((byte, at) => byte ^ signature[at]);
      if (!timingSafeEqual(sha256(clientKey), this.storedKey)) return undefined;
      return `v=${hmac(this.serverKey, transcript).toString('base64')}`;
    };
    return { message, verify };
  }
}

function matched(pattern: RegExp, message: string): RegExpExecArray {
  const match = pattern.exec(message);
  if (!match) throw protocolViolation('the SCRAM message is malformed');
  return match;
}

function hmac(key: Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}
