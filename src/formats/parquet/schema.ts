import type { SchemaElement, SchemaTree } from 'hyparquet';
import {
  BOOLEAN,
  DATE,
  DOUBLE,
  INTERVAL,
  REAL,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  UUID,
} from '../../core/values/types.js';
import { UUID_BYTES } from '../binary/byte-values.js';
import {
  binaryType,
  type DeclaredColumn,
  decimalType,
  integerType,
  jsonType,
  listType,
  textType,
} from '../binary/declared-types.js';
import type { TicksPerSecond } from '../binary/integers.js';
import { type FileType, JSON_AS_TEXT } from '../binary/read-as.js';

/** What a column's values stand for. Writers say so in an older way, a newer way, or both. */
export type Meaning =
  | { readonly kind: 'plain' | 'null' | 'text' | 'json' | 'date' | 'uuid' | 'half' | 'interval' }
  | { readonly kind: 'integer'; readonly bits: number; readonly signed: boolean }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'time' | 'timestamp' | 'timestamptz' | 'duration'; readonly ticks: TicksPerSecond }
  | { readonly kind: 'unsupported'; readonly name: string };

const TICKS: Readonly<Record<string, TicksPerSecond>> = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 };

/** Parquet has no durations: see `markDurations`. */
export type MarkedElement = SchemaElement & { durationTicks?: TicksPerSecond };

export function meaningOf(element: MarkedElement): Meaning {
  const { type, logical_type: logical, converted_type: converted = '', precision = 0, scale = 0 } = element;
  if (element.durationTicks) return { kind: 'duration', ticks: element.durationTicks };
  if (type === 'INT96') return { kind: 'timestamp', ticks: 1e9 };
  if (logical?.type === 'DECIMAL') return { kind: 'decimal', precision: logical.precision, scale: logical.scale };
  if (logical?.type === 'INTEGER') return { kind: 'integer', bits: logical.bitWidth, signed: logical.isSigned };
  if (logical?.type === 'TIME') return { kind: 'time', ticks: TICKS[logical.unit] };
  if (logical?.type === 'TIMESTAMP')
    return { kind: logical.isAdjustedToUTC ? 'timestamptz' : 'timestamp', ticks: TICKS[logical.unit] };
  if (logical?.type === 'UUID') return ofWidth('uuid', UUID_BYTES, element);
  if (logical?.type === 'NULL') return { kind: 'null' };
  if (logical?.type === 'FLOAT16') return { kind: 'half' };
  const [name, detail] = (converted || (logical?.type ?? '')).split('_');
  if (name === 'DATE') return { kind: 'date' };
  if (name === 'DECIMAL') return { kind: 'decimal', precision, scale };
  if (name === 'INT' || name === 'UINT') return { kind: 'integer', bits: Number(detail), signed: name === 'INT' };
  if (name === 'TIME' || name === 'TIMESTAMP')
    return { kind: name === 'TIME' ? 'time' : 'timestamp', ticks: TICKS[detail] };
  if (name === 'INTERVAL') return ofWidth('interval', 12, element);
  if (['BSON', 'GEOMETRY', 'GEOGRAPHY'].includes(name)) return { kind: 'unsupported', name };
  if (type === 'INT32' || type === 'INT64') return { kind: 'integer', bits: type === 'INT32' ? 32 : 64, signed: true };
  if (name === 'JSON') return { kind: 'json' };
  return { kind: name === '' ? 'plain' : 'text' };
}

function ofWidth(kind: 'uuid' | 'interval', width: number, { type, type_length }: SchemaElement): Meaning {
  if (type === 'FIXED_LEN_BYTE_ARRAY' && type_length === width) return { kind };
  return { kind: 'unsupported', name: `${kind.toUpperCase()} of other than ${width} bytes` };
}

export function isNested({ children, element }: SchemaTree): boolean {
  return children.length > 0 || element.repetition_type === 'REPEATED';
}

export function leafType(element: SchemaElement, note?: string): FileType | string {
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
    case 'timestamptz':
      return TIMESTAMPTZ;
    case 'time':
      return TIME;
    case 'interval':
    case 'duration':
      return INTERVAL;
    case 'uuid':
      return UUID;
    case 'null':
      return TEXT;
    case 'half':
      return REAL;
    case 'unsupported':
      return meaning.name;
    default:
      if (element.type === 'BOOLEAN') return BOOLEAN;
      if (element.type === 'FLOAT' || element.type === 'DOUBLE') return element.type === 'FLOAT' ? REAL : DOUBLE;
      if (meaning.kind === 'json') return JSON_AS_TEXT;
      return meaning.kind === 'text' ? textType(note) : binaryType(note);
  }
}

/** A list or a map is a group that is marked as one, around one repeated field. Any other group is a struct. */
export function collectionOf({ element, children }: SchemaTree): 'list' | 'map' | undefined {
  if (children.length !== 1 || children[0].element.repetition_type !== 'REPEATED') return undefined;
  const mark = element.logical_type?.type ?? element.converted_type;
  if (mark === 'LIST') return 'list';
  return mark === 'MAP' || mark === 'MAP_KEY_VALUE' ? 'map' : undefined;
}

/** Older writers repeat the item itself, with no group around it. The format tells them apart by shape and by name. */
export function wrapsItem({ children, element }: SchemaTree, list: SchemaTree): boolean {
  if (children.length !== 1 || children[0].element.repetition_type === 'REPEATED') return false;
  return element.name !== 'array' && element.name !== `${list.element.name}_tuple`;
}

/** The innermost field of a list of scalars. Undefined for any other shape. */
export function scalarItemOf(tree: SchemaTree): SchemaTree | undefined {
  if (tree.element.repetition_type === 'REPEATED') return tree.children.length === 0 ? tree : undefined;
  if (collectionOf(tree) !== 'list') return undefined;
  const [entry] = tree.children;
  const item = wrapsItem(entry, tree) ? entry.children[0] : entry;
  return item.children.length === 0 ? item : undefined;
}

function typeOf(tree: SchemaTree, note?: string): FileType | string {
  if (tree.element.logical_type?.type === 'VARIANT') return 'VARIANT';
  if (!isNested(tree)) return leafType(tree.element, note);
  const item = scalarItemOf(tree);
  return item ? listType(leafType(item.element, note)) : jsonType(tree.children.map((child) => typeOf(child)));
}

function hasNanoseconds({ children, element }: SchemaTree): boolean {
  const meaning = meaningOf(element);
  return ('ticks' in meaning && meaning.ticks === 1e9) || children.some(hasNanoseconds);
}

export function declaredColumn(tree: SchemaTree, note: string | undefined): DeclaredColumn {
  const { element } = tree;
  if (typeof element.name !== 'string') throw new RangeError('a column has no name');
  return { name: element.name, type: typeOf(tree, note), nanoseconds: hasNanoseconds(tree) };
}
