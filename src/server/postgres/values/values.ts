// Values on the wire. Bitloom's side of each conversion is the value's text, which is exact for every type.
import { BitloomError, localText, typedValue } from '../../../api/index.js';
import { formatArray, parseArray } from '../../../api/values/spellings.js';
import { BodyReader, decodeClientText } from '../wire/body-reader.js';
import type { MessageWriter } from '../wire/message-writer.js';
import type { Encoder, WireColumn } from '../wire/replies.js';
import type { Format } from '../wire/requests.js';
import { DATE, INTERVAL, TIME, timestampCodec } from './moments.js';
import { readNumeric, writeNumeric } from './numeric.js';
import { elementTypeOf, INT2VECTOR, type KnownType, type PgTypeName, typeWithOid } from './types.js';

export interface Codec {
  /** What a parameter declared with this type is bound as. Text has none: it takes the type that it meets. */
  readonly sqlType?: string;
  readonly read: (bytes: Buffer) => string;
  readonly write: Encoder;
}

const writeText: Encoder = (writer, text) => writer.sizedText(text);
const writeBooleanText: Encoder = (writer, text) => writer.int32(1).letter(text[0]);
const writeVectorText: Encoder = (writer, text) => writer.sizedText(parseArray(text).elements.join(' '));
const writeInt4: Encoder = (writer, text) => writer.int32(4).int32(Number(text));

function floatText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

const TEXT: Codec = { read: decodeClientText, write: writeText };
const JSONB_VERSION = 1;

function writeHex(writer: MessageWriter, hex: string): void {
  writer.int32(hex.length / 2).bytes(Buffer.from(hex, 'hex'));
}

function readJsonb(bytes: Buffer): string {
  if (bytes[0] === JSONB_VERSION) return decodeClientText(bytes.subarray(1));
  throw new BitloomError('data', `a binary jsonb must start with the version ${JSONB_VERSION}`, { sqlState: '22P03' });
}

const CODECS: Readonly<Record<PgTypeName, Codec>> = {
  bool: {
    sqlType: 'BOOLEAN',
    read: (bytes) => String(bytes[0] !== 0),
    write: (writer, text) => writer.int32(1).letter(text[0] === 't' ? '\x01' : '\0'),
  },
  int2: {
    sqlType: 'SMALLINT',
    read: (bytes) => String(bytes.readInt16BE()),
    write: (writer, text) => writer.int32(2).int16(Number(text)),
  },
  int4: { sqlType: 'INT', read: (bytes) => String(bytes.readInt32BE()), write: writeInt4 },
  oid: { sqlType: 'BIGINT', read: (bytes) => String(bytes.readUInt32BE()), write: writeInt4 },
  int8: {
    sqlType: 'BIGINT',
    read: (bytes) => String(bytes.readBigInt64BE()),
    write: (writer, text) => writer.int32(8).int64(BigInt(text)),
  },
  float4: {
    sqlType: 'REAL',
    read: (bytes) => floatText(bytes.readFloatBE()),
    write: (writer, text) => writer.int32(4).float32(Number(text)),
  },
  float8: {
    sqlType: 'DOUBLE',
    read: (bytes) => floatText(bytes.readDoubleBE()),
    write: (writer, text) => writer.int32(8).float64(Number(text)),
  },
  numeric: { sqlType: 'DECIMAL', read: readNumeric, write: writeNumeric },
  date: DATE,
  time: TIME,
  timestamp: timestampCodec('timestamp'),
  timestamptz: timestampCodec('timestamptz'),
  interval: INTERVAL,
  uuid: {
    sqlType: 'UUID',
    read: (bytes) => bytes.toString('hex'),
    write: (writer, text) => writeHex(writer, text.replaceAll('-', '')),
  },
  bytea: {
    sqlType: 'BYTEA',
    read: (bytes) => `\\x${bytes.toString('hex')}`,
    write: (writer, text) => writeHex(writer, text.slice('\\x'.length)),
  },
  json: { ...TEXT, sqlType: 'JSON' },
  jsonb: {
    sqlType: 'JSON',
    read: readJsonb,
    write: (writer, text) => writer.sizedText(String.fromCharCode(JSONB_VERSION) + text),
  },
  text: TEXT,
  varchar: TEXT,
  bpchar: TEXT,
  name: TEXT,
  char: TEXT,
};

export function encoderFor({ type, isArray, oid, format }: WireColumn): Encoder {
  if (format === 'text' && oid === INT2VECTOR) return writeVectorText;
  if (format === 'text') return type.name === 'bool' && !isArray ? writeBooleanText : writeText;
  return isArray ? (writer, text) => writer.sized(() => writeArray(writer, text, type)) : CODECS[type.name].write;
}

function writeArray(writer: MessageWriter, text: string, { name, oid }: KnownType): void {
  const { lower, elements } = parseArray(text);
  const dimensions = Math.min(elements.length, 1);
  writer
    .int32(dimensions)
    .int32(Number(elements.includes(null)))
    .int32(oid);
  if (dimensions > 0) writer.int32(elements.length).int32(lower);
  for (const element of elements) {
    if (element === null) writer.int32(-1);
    else CODECS[name].write(writer, element);
  }
}

export function decodeParameter(bytes: Buffer | null, format: Format, oid: number): string | null {
  if (bytes === null) return null;
  if (format === 'text') return decodeClientText(bytes);
  const type = typeWithOid(oid);
  if (type) return readBinary(bytes, type);
  if (elementTypeOf(oid)) return readArray(bytes);
  throw unsupportedBinary(oid);
}

/**
 * Gives a parameter the type that the client declared for it, if any. Drivers append their own UTC offset to a local
 * time, and count on PostgreSQL to ignore it unless the type is `timestamptz`.
 */
export function asDeclared(text: string | null, oid: number): unknown {
  const element = elementTypeOf(oid);
  const type = element ?? typeWithOid(oid);
  const value = text === null ? text : localText(text);
  const sqlType = type && CODECS[type.name].sqlType;
  return sqlType ? typedValue(value, element ? `${sqlType}[]` : sqlType) : value;
}

function readBinary(bytes: Buffer, { name, length }: KnownType): string {
  const codec = CODECS[name];
  if (codec === TEXT || length < 0 || bytes.length === length) return codec.read(bytes);
  throw new BitloomError('data', `a binary ${name} takes ${length} bytes, not ${bytes.length}`, { sqlState: '22P03' });
}

/** As its text: `{1,NULL}`. */
function readArray(bytes: Buffer): string {
  const reader = new BodyReader(bytes);
  const [dimensions, _hasNulls, oid] = [reader.int32(), reader.int32(), reader.uint32()];
  const type = typeWithOid(oid);
  if (!type) throw unsupportedBinary(oid);
  if (dimensions !== 0 && dimensions !== 1) throw new BitloomError('unsupported', 'an array must have one dimension');
  const [count, lower] = dimensions === 0 ? [0, 1] : [reader.uint32(), reader.int32()];
  const elements = reader.list(() => {
    const element = reader.value();
    return element && readBinary(element, type);
  }, count);
  reader.end();
  return formatArray({ lower, elements });
}

function unsupportedBinary(oid: number): BitloomError {
  return new BitloomError('unsupported', `binary parameters of the type with OID ${oid} are not supported`);
}
