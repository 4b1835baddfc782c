// Values on the wire. A parameter is read as its text, which is exact for every type. A result is written from the
// engine's own value.
import { BitloomError, localText, typedValue } from '../../../api/index.js';
import {
  bytesOfBytea,
  decodeArray,
  type Exact,
  elementType,
  formatArray,
  lowerBound,
  type Scalar,
  type SqlType,
  scaleOf,
} from '../../../api/values/spellings.js';
import { BodyReader, decodeClientText } from '../wire/body-reader.js';
import type { MessageWriter } from '../wire/message-writer.js';
import type { Encoder, WireColumn } from '../wire/replies.js';
import type { Format } from '../wire/requests.js';
import { DATE_CODEC, INTERVAL_CODEC, TIME_CODEC, timestampCodec } from './moments.js';
import { readNumeric, writeNumeric } from './numeric.js';
import { elementTypeOf, INT2VECTOR, type KnownType, type PgTypeName, typeWithOid } from './types.js';

export interface Codec {
  /** What a parameter declared with this type is bound as. Text has none: it takes the type that it meets. */
  readonly sqlType?: string;
  readonly read: (bytes: Buffer) => string;
  /** Writes the binary form, after its length. */
  readonly write: (writer: MessageWriter, value: Scalar, type: SqlType) => void;
}

const writeText: Encoder = (writer, column, row) => writer.sizedValue(column, row);
const writeVectorText: Encoder = (writer, column, row) =>
  writer.sizedText(elementsOf(column.value(row), column.type).join(' '));
const writeInt4: Codec['write'] = (writer, value) => writer.int32(4).int32(Number(value));

function floatText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

const TEXT: Codec = { read: decodeClientText, write: (writer, text) => writer.sizedText(text as string) };
const JSONB_VERSION = 1;

function writeBytes(writer: MessageWriter, bytes: Buffer): void {
  writer.int32(bytes.length).bytes(bytes);
}

function readJsonb(bytes: Buffer): string {
  if (bytes[0] === JSONB_VERSION) return decodeClientText(bytes.subarray(1));
  throw new BitloomError('data', `a binary jsonb must start with the version ${JSONB_VERSION}`, { sqlState: '22P03' });
}

const CODECS: Readonly<Record<PgTypeName, Codec>> = {
  bool: {
    sqlType: 'BOOLEAN',
    read: (bytes) => String(bytes[0] !== 0),
    write: (writer, value) => writer.int32(1).letter(value ? '\x01' : '\0'),
  },
  int2: {
    sqlType: 'SMALLINT',
    read: (bytes) => String(bytes.readInt16BE()),
    write: (writer, value) => writer.int32(2).int16(Number(value)),
  },
  int4: { sqlType: 'INT', read: (bytes) => String(bytes.readInt32BE()), write: writeInt4 },
  oid: { sqlType: 'BIGINT', read: (bytes) => String(bytes.readUInt32BE()), write: writeInt4 },
  int8: {
    sqlType: 'BIGINT',
    read: (bytes) => String(bytes.readBigInt64BE()),
    write: (writer, value) => writer.int32(8).int64(value as Exact),
  },
  float4: {
    sqlType: 'REAL',
    read: (bytes) => floatText(bytes.readFloatBE()),
    write: (writer, value) => writer.int32(4).float32(Number(value)),
  },
  float8: {
    sqlType: 'DOUBLE',
    read: (bytes) => floatText(bytes.readDoubleBE()),
    write: (writer, value) => writer.int32(8).float64(Number(value)),
  },
  numeric: {
    sqlType: 'DECIMAL',
    read: readNumeric,
    write: (writer, value, type) => writeNumeric(writer, value as Exact, scaleOf(type)),
  },
  date: DATE_CODEC,
  time: TIME_CODEC,
  timestamp: timestampCodec('timestamp'),
  timestamptz: timestampCodec('timestamptz'),
  interval: INTERVAL_CODEC,
  uuid: {
    sqlType: 'UUID',
    read: (bytes) => bytes.toString('hex'),
    write: (writer, value) => writeBytes(writer, Buffer.from((value as Exact).toString(16).padStart(32, '0'), 'hex')),
  },
  bytea: {
    sqlType: 'BYTEA',
    read: (bytes) => `\\x${bytes.toString('hex')}`,
    write: (writer, value) => writeBytes(writer, bytesOfBytea(value as string)),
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
  if (format === 'text') return oid === INT2VECTOR ? writeVectorText : writeText;
  if (isArray)
    return (writer, column, row) => writer.sized(() => writeArray(writer, column.value(row), column.type, type));
  const { write } = CODECS[type.name];
  return write === TEXT.write ? writeText : (writer, column, row) => write(writer, column.value(row), column.type);
}

function elementsOf(array: Scalar, type: SqlType): (Scalar | null)[] {
  return decodeArray(array as string, elementType(type) as SqlType);
}

function writeArray(writer: MessageWriter, array: Scalar, type: SqlType, { name, oid }: KnownType): void {
  const elements = elementsOf(array, type);
  const dimensions = Math.min(elements.length, 1);
  writer
    .int32(dimensions)
    .int32(Number(elements.includes(null)))
    .int32(oid);
  if (dimensions > 0) writer.int32(elements.length).int32(lowerBound(array as string));
  for (const element of elements) {
    if (element === null) writer.int32(-1);
    else CODECS[name].write(writer, element, elementType(type) as SqlType);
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
