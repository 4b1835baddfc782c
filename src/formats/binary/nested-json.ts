// Lists, maps and structs become JSON text, spelled here so that it is the same from Arrow and from Parquet.
import { BitloomError } from '../../core/errors.js';
import { type SqlType, TEXT } from '../../core/types.js';
import { type Vector, valueAt } from '../../core/vector.js';
import { VectorBuilder } from '../../core/vector-builder.js';
import { convertVector } from '../convert.js';
import { jsonText } from '../json/json-text.js';

/** A value's text, or why it has none. One bad member makes the whole value bad. */
export type Json = string | BitloomError;

export const JSON_NULL = 'null';

/** Told of a row whose value cannot be read, and which becomes NULL. */
export type OnBadValue = (row: number, error: BitloomError) => void;

/** Spells values that are not nested, after the checks that a flat column of their type would get. */
export function leafJson(vector: Vector, type: SqlType): (row: number) => Json {
  const errors = new Map<number, BitloomError>();
  const checked = convertVector(vector, type, type, (row, error) => errors.set(row, error));
  return (row) => errors.get(row) ?? jsonText(valueAt(checked, row, type), type);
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
