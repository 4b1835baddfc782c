// The messages that a client sends once it is logged in.
import { BitloomError } from '../../../api/index.js';
import { protocolViolation } from '../../errors.js';
import { BodyReader, malformed } from './body-reader.js';
import type { WireMessage } from './framer.js';

export type Format = 'text' | 'binary';

export interface Parse {
  readonly kind: 'parse';
  readonly name: string;
  readonly sql: string;
  /** Zero leaves a parameter's type to the server. */
  readonly oids: readonly number[];
}

export interface Bind {
  readonly kind: 'bind';
  readonly portal: string;
  readonly statement: string;
  readonly formats: readonly Format[];
  readonly values: readonly (Buffer | null)[];
  readonly resultFormats: readonly Format[];
}

export interface RequestTarget {
  readonly target: 'statement' | 'portal';
  readonly name: string;
}

export type ClientRequest =
  | Parse
  | Bind
  | ({ readonly kind: 'describe' | 'close' } & RequestTarget)
  | { readonly kind: 'query'; readonly sql: string }
  | { readonly kind: 'execute'; readonly portal: string; readonly maxRows: number }
  | { readonly kind: 'copyData'; readonly bytes: Buffer }
  | { readonly kind: 'copyFail'; readonly reason: string }
  | { readonly kind: 'copyDone' | 'flush' | 'sync' | 'terminate' };

export const QUERY = 'Q';
export const FUNCTION_CALL = 'F';
export const SYNC = 'S';
export const TERMINATE = 'X';

export function parseRequest({ type, body }: WireMessage): ClientRequest {
  if (type === 'd') return { kind: 'copyData', bytes: body };
  const reader = new BodyReader(body);
  const request = readRequest(type, reader);
  reader.end();
  return request;
}

function readRequest(type: string, reader: BodyReader): ClientRequest {
  switch (type) {
    case QUERY:
      return { kind: 'query', sql: reader.string() };
    case 'P':
      return { kind: 'parse', name: reader.string(), sql: reader.string(), oids: reader.list(() => reader.uint32()) };
    case 'B':
      return {
        kind: 'bind',
        portal: reader.string(),
        statement: reader.string(),
        formats: readFormats(reader),
        values: reader.list(() => reader.value()),
        resultFormats: readFormats(reader),
      };
    case 'D':
      return { kind: 'describe', target: readTarget(reader), name: reader.string() };
    case 'C':
      return { kind: 'close', target: readTarget(reader), name: reader.string() };
    case 'E':
      return { kind: 'execute', portal: reader.string(), maxRows: reader.int32() };
    case 'f':
      return { kind: 'copyFail', reason: reader.string() };
    case 'c':
      return { kind: 'copyDone' };
    case 'H':
      return { kind: 'flush' };
    case SYNC:
      return { kind: 'sync' };
    case TERMINATE:
      return { kind: 'terminate' };
    case FUNCTION_CALL:
      throw new BitloomError('unsupported', 'the FunctionCall message is not supported');
    default:
      throw protocolViolation(`there is no message of type ${type.charCodeAt(0)}`);
  }
}

function readTarget(reader: BodyReader): RequestTarget['target'] {
  const letter = reader.letter();
  if (letter !== 'S' && letter !== 'P') throw malformed('it names neither a statement nor a portal');
  return letter === 'S' ? 'statement' : 'portal';
}

function readFormats(reader: BodyReader): Format[] {
  return reader.list(() => {
    const code = reader.int16();
    if (code !== 0 && code !== 1) throw malformed(`there is no format ${code}`);
    return code === 0 ? 'text' : 'binary';
  });
}

/** A client gives no format for all text, one for all, or one each. */
export function formatAt(formats: readonly Format[], at: number, count: number): Format {
  if (formats.length <= 1) return formats[0] ?? 'text';
  if (formats.length !== count) throw malformed(`it gives ${formats.length} formats for ${count} values`);
  return formats[at];
}
