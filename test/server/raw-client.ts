// The protocol byte by byte, written from PostgreSQL's manual and sharing no code with the server.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { HOST, type TestServer } from './support.js';

export const int16 = (value: number) => Buffer.from([value >> 8, value]);
export const int32 = (value: number) => Buffer.from([value >> 24, value >> 16, value >> 8, value]);
export const string = (text: string) => Buffer.from(`${text}\0`);
const list = (items: Buffer[]) => Buffer.concat([int16(items.length), ...items]);
const value = (given: Buffer | string | null) =>
  given === null ? int32(-1) : Buffer.concat([int32(Buffer.byteLength(given)), Buffer.from(given)]);

export function message(type: string, ...fields: Buffer[]): Buffer {
  const body = Buffer.concat(fields);
  return Buffer.concat([Buffer.from(type, 'latin1'), int32(body.length + 4), body]);
}

export const startUp = (version = 3 << 16, ...pairs: string[]) =>
  message('', int32(version), ...['user', 'ann', ...pairs, ''].map(string));
export const query = (sql: string) => message('Q', string(sql));
export const parse = (sql: string, name = '', oids: number[] = []) =>
  message('P', string(name), string(sql), list(oids.map(int32)));
export const describe = (target: 'S' | 'P', name = '') => message('D', Buffer.from(target), string(name));
export const close = (target: 'S' | 'P', name = '') => message('C', Buffer.from(target), string(name));
export const execute = (portal = '', rows = 0) => message('E', string(portal), int32(rows));
export const copyData = (text: string) => message('d', Buffer.from(text));
export const COPY_DONE = message('c');
export const SYNC = message('S');
export const FLUSH = message('H');

interface Binding {
  portal?: string;
  statement?: string;
  values?: (Buffer | string | null)[];
  binaryResult?: boolean;
}

/** A value given as bytes is sent as binary. */
export function bind({ portal = '', statement = '', values = [], binaryResult }: Binding = {}): Buffer {
  const formats = list(values.map((given) => int16(Buffer.isBuffer(given) ? 1 : 0)));
  const results = list(binaryResult ? [int16(1)] : []);
  return message('B', string(portal), string(statement), formats, list(values.map(value)), results);
}

/** Parse, Bind and Execute. */
export const run = (sql: string) => Buffer.concat([parse(sql), bind(), execute()]);

/** Shows each reply as its type and its gist: 'D 1|a', 'C SELECT 1', 'E 42601', 'Z I'. */
export class RawClient {
  /** How the values of rows are shown. */
  encoding: 'utf8' | 'hex' = 'utf8';
  private input = Buffer.alloc(0);
  private wake = () => {};

  private constructor(readonly socket: Socket) {
    socket.removeAllListeners('data');
    socket.on('error', () => {});
    socket.on('close', () => this.wake());
    socket.on('data', (chunk) => {
      this.input = Buffer.concat([this.input, chunk]);
      this.wake();
    });
    onTestFinished(() => void socket.destroy());
  }

  static async open({ server }: TestServer): Promise<RawClient> {
    const socket = connect({ host: HOST, port: server.pgPort ?? 0, noDelay: true });
    await once(socket, 'connect');
    return new RawClient(socket);
  }

  /** Has `pg` log in, then takes its socket. */
  static async logIn(server: TestServer): Promise<RawClient> {
    const client = await server.connect();
    return new RawClient(client.connection.stream as Socket);
  }

  send(...messages: Buffer[]): void {
    this.socket.write(Buffer.concat(messages));
  }

  ask(...messages: Buffer[]): Promise<string[]> {
    this.send(...messages);
    return this.until('Z');
  }

  /** The replies up to one of this type, or else to the end of the connection, which shows as 'closed'. */
  async until(last: string): Promise<string[]> {
    const replies: string[] = [];
    for (;;) {
      const end = this.input.length >= 5 ? 1 + this.input.readInt32BE(1) : Number.POSITIVE_INFINITY;
      if (end <= this.input.length) {
        const type = String.fromCharCode(this.input[0]);
        replies.push(`${type} ${this.gist(type, this.input.subarray(5, end))}`.trim());
        this.input = this.input.subarray(end);
        if (type === last) return replies;
      } else if (this.socket.closed) return [...replies, 'closed'];
      else {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    }
  }

  private gist(type: string, body: Buffer): string {
    const strings = body.toString().split('\0');
    if (type === 'E') return strings.find((field) => field.startsWith('C'))?.slice(1) ?? '';
    if (type === 't') return Array.from({ length: body.readInt16BE() }, (_, at) => body.readInt32BE(2 + 4 * at)).join();
    if (type !== 'D') return 'CZSd'.includes(type) ? strings.join(' ') : '';
    const values: string[] = [];
    for (let at = 2; at < body.length; ) {
      const length = body.readInt32BE(at);
      values.push(length < 0 ? 'NULL' : body.toString(this.encoding, at + 4, at + 4 + length));
      at += 4 + Math.max(length, 0);
    }
    return values.join('|');
  }
}
