// Lists, maps and structs become JSON text, spelled here so that it is the same from Arrow and from Parquet.
import { isUtf8 } from 'node:buffer';
import { decodeText } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import { byteaOf, formatBytea } from '../../core/text/binary.js';
import { JSON_TYPE, type SqlType, TEXT } from '../../core/values/types.js';
import { type Vector, valueAt } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import { plainBytes } from '../../core/vectors/vector-ops.js';
import { hasAt } from '../ascii.js';
import { convertVector, type OnBadValue } from '../convert.js';
import { jsonText } from '../json/json-text.js';
import { type FileType, typeToRead } from './read-as.js';

/** A value's text, or why it has none. One bad member makes the whole value bad. */
export type Json = string | BitloomError;

export const JSON_NULL = 'null';

/**
 * Spells values that are not nested, after the checks that a flat column of their type would get. `whole` is what the
 * nested value is read as, JSON or TEXT, and `read` gives the values as the type that it is asked for.
 */
export function leafJson(declared: FileType, whole: SqlType, read: (type: SqlType) => Vector): (row: number) => Json {
  const isJson = whole.kind === 'json';
  if (isJson && (declared.held === 'bytes' || declared.held === 'sixteen bytes')) return bytesJson(read(TEXT));
  const from = typeToRead(declared, isJson ? declared : TEXT);
  const type = isJson && declared.kind === 'json' ? JSON_TYPE : from;
  const errors = new Map<number, BitloomError>();
  const checked = convertVector(read(from), from, type, (row, error) => errors.set(row, error));
  return (row) => errors.get(row) ?? jsonText(valueAt(checked, row, type), type);
}

/** Bytes are the text that they spell. If they spell none, or text that looks like a BYTEA, they are written as one. */
function bytesJson(vector: Vector): (row: number) => Json {
  const { nulls, bytes, offsets } = plainBytes(vector);
  return (row) => {
    if (nulls?.[row]) return JSON_NULL;
    const value = bytes.subarray(offsets[row], offsets[row + 1]);
    const isText = isUtf8(value) && !hasAt(value, 0, '\\x');
    return JSON.stringify(isText ? decodeText(value, 0, value.length) : formatBytea(byteaOf(value)));
  };
}

export function listJson(items: readonly Json[]): Json {
  return items.find(isBad) ?? `[${items.join(',')}]`;
}

/** A struct's field or a map's entry. JSON's keys are strings, so any other key is quoted. */
export function memberJson(key: Json, value: Json): Json {
  if (isBad(key)) return key;
  return isBad(value) ? value : `${key.startsWith('"') ? key : JSON.stringify(key)}:${value}`;
}

export function objectJson(members: readonly Json[]): Json {
  return members.find(isBad) ?? `{${members.join(',')}}`;
}

/** Asks for each row once, in order. */
export function jsonVector(length: number, jsonAt: (row: number) => Json, onBad: OnBadValue): Vector {
  const builder = new VectorBuilder(TEXT);
  for (let row = 0; row < length; row++) {
    const json = jsonAt(row);
    if (isBad(json)) onBad(row, json);
    builder.push(isBad(json) || json === JSON_NULL ? null : json);
  }
  return builder.finish();
}

function isBad(json: Json): json is BitloomError {
  return json instanceof BitloomError;
}
