import type { SchemaElement, SchemaTree } from 'hyparquet';
import { BOOLEAN, DATE, DOUBLE, type Field, REAL, type SqlType, TEXT, TIMESTAMP } from '../../core/types.js';
import {
  type DeclaredColumn,
  decimalType,
  integerType,
  LARGEINT_PRECISION,
  textType,
} from '../binary/declared-types.js';
import type { TicksPerSecond } from '../binary/integers.js';
import type { WrittenElement } from './writer-types.js';

/** What a column's values stand for. Writers say so in an older way, a newer way, or both. */
export type Meaning =
  | { readonly kind: 'plain' | 'date' | 'uuid' | 'half' }
  | { readonly kind: 'integer'; readonly bits: number; readonly signed: boolean }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'time' | 'timestamp'; readonly ticks: TicksPerSecond }
  | { readonly kind: 'unsupported'; readonly name: string };

const TICKS: Readonly<Record<string, TicksPerSecond>> = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 };

export function meaningOf(element: SchemaElement): Meaning {
  const { type, logical_type: logical, converted_type: converted = '', precision = 0, scale = 0 } = element;
  if (type === 'INT96') return { kind: 'timestamp', ticks: 1e9 };
  if (logical?.type === 'DECIMAL') return { kind: 'decimal', precision: logical.precision, scale: logical.scale };
  if (logical?.type === 'INTEGER') return { kind: 'integer', bits: logical.bitWidth, signed: logical.isSigned };
  if (logical?.type === 'TIME') return { kind: 'time', ticks: TICKS[logical.unit] };
  if (logical?.type === 'TIMESTAMP') return { kind: 'timestamp', ticks: TICKS[logical.unit] };
  if (logical?.type === 'UUID') return { kind: 'uuid' };
  if (logical?.type === 'FLOAT16') return { kind: 'half' };
  const [name, detail] = (converted || (logical?.type ?? '')).split('_');
  if (name === 'DATE') return { kind: 'date' };
  if (name === 'DECIMAL') return { kind: 'decimal', precision, scale };
  if (name === 'INT' || name === 'UINT') return { kind: 'integer', bits: Number(detail), signed: name === 'INT' };
  if (name === 'TIME' || name === 'TIMESTAMP')
    return { kind: name === 'TIME' ? 'time' : 'timestamp', ticks: TICKS[detail] };
  if (['INTERVAL', 'BSON', 'GEOMETRY', 'GEOGRAPHY'].includes(name)) return { kind: 'unsupported', name };
  if (type === 'INT32' || type === 'INT64') return { kind: 'integer', bits: type === 'INT32' ? 32 : 64, signed: true };
  return { kind: 'plain' };
}

export function isNested({ children, element }: SchemaTree): boolean {
  return children.length > 0 || element.repetition_type === 'REPEATED';
}

export function leafType(element: SchemaElement, note?: string): SqlType | string {
  const meaning = meaningOf(element);
  switch (meaning.kind) {
    case 'integer':
      return integerType(meaning.bits, meaning.signed);
    case 'decimal':
      return decimalType(meaning.precision, meaning.scale, note);
    case 'date':
      return DATE;
    case 'timestamp':
      return TIMESTAMP;
    case 'half':
      return REAL;
    case 'unsupported':
      return meaning.name;
    default:
      if (element.type === 'BOOLEAN') return BOOLEAN;
      if (element.type === 'FLOAT' || element.type === 'DOUBLE') return element.type === 'FLOAT' ? REAL : DOUBLE;
      return textType(note);
  }
}

function nestedType({ children, element }: SchemaTree): SqlType | string {
  if (element.logical_type?.type === 'VARIANT') return 'VARIANT';
  const types = children.length > 0 ? children.map(nestedType) : [leafType(element)];
  return types.find((type) => typeof type === 'string') ?? TEXT;
}

function hasNanoseconds({ children, element }: SchemaTree): boolean {
  const meaning = meaningOf(element);
  return ('ticks' in meaning && meaning.ticks === 1e9) || children.some(hasNanoseconds);
}

export function declaredColumn(tree: SchemaTree, note: string | undefined): DeclaredColumn {
  const { element } = tree;
  if (typeof element.name !== 'string') throw new RangeError('a column has no name');
  const type = isNested(tree) ? nestedType(tree) : leafType(element, note);
  return { name: element.name, type, nanoseconds: hasNanoseconds(tree) };
}

/** The most digits that a Parquet INT64 may be declared with. */
const MAX_INT64_PRECISION = 18;

export function schemaElement({ name, type }: Field): WrittenElement {
  return { name, repetition_type: 'OPTIONAL', ...storageOf(type) };
}

function storageOf(type: SqlType): Omit<WrittenElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'tinyint':
    case 'smallint':
      // Only the older annotation: the library writes the newer one's width as a type that other readers refuse.
      return { type: 'INT32', converted_type: type.kind === 'tinyint' ? 'INT_8' : 'INT_16' };
    case 'int':
      return { type: 'INT32' };
    case 'bigint':
      return { type: 'INT64' };
    case 'largeint':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 32, ...decimalAnnotation(LARGEINT_PRECISION, 0) };
    case 'decimal': {
      const annotation = decimalAnnotation(type.precision, type.scale);
      if (type.precision <= MAX_INT64_PRECISION) return { type: 'INT64', ...annotation };
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, ...annotation };
    }
    case 'real':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'timestamp':
      return { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: false, unit: 'MICROS' } };
    default:
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
  }
}

function decimalAnnotation(precision: number, scale: number): Partial<WrittenElement> {
  return { converted_type: 'DECIMAL', precision, scale, logical_type: { type: 'DECIMAL', precision, scale } };
}
