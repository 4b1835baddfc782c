import { constants } from 'node:buffer';
import { SURROGATE } from '../../core/text/characters.js';
import { UTC } from '../../core/values/time-zones.js';
import { type Field, isExact, isInteger, scaleOf } from '../../core/values/types.js';
import { typeBounds, type Value } from '../../core/values/values.js';
import { arrayTypeFor, type Vector } from '../../core/vectors/vector.js';
import { VectorBuilder, withCapacity } from '../../core/vectors/vector-builder.js';
import { POINT } from '../../formats/ascii.js';
import { type ScanTarget, scanDate, scanDecimal, scanTimestamp } from '../../formats/records/scanners.js';
import { sessionZone } from '../../query/bind/session-zone.js';
import type { ColumnDefinition } from '../../table/catalog.js';
import { engineValue } from '../values/engine-values.js';
import { atRow } from './layout.js';

const LONGEST_SCANNED = 32;
/** With room for the scanners to look ahead. */
const scratch = new Uint8Array(2 * LONGEST_SCANNED);

let numbers: Float64Array = new Float64Array(0);

/** Stands for a value that a row leaves out. */
export const ABSENT = Symbol('absent');

type TargetColumn = Field & Pick<ColumnDefinition, 'defaultValue'>;

/** SQL ignores an offset after a time, where the scanner would apply it. */
const ZONE_OFFSET = /:.*[+-]/;

/** Gives what `engineValue` gives, with short cuts for the values that a column's own rows would hold. */
export class ValueReader implements ScanTarget {
  readonly cells = new Float64Array(1);
  readonly scale: number;
  readonly limit: number;
  readonly mark = POINT;
  readonly order = undefined;
  readonly lossless = false;
  private readonly column: TargetColumn;
  private readonly kind: Field['type']['kind'] | 'integer';

  constructor(column: TargetColumn) {
    const { type } = column;
    this.column = column;
    this.kind = isInteger(type) ? 'integer' : type.kind;
    this.scale = scaleOf(type);
    const limit = isExact(type) ? Number(typeBounds(type).max) : type.kind === 'text' ? type.maxLength : undefined;
    this.limit = Math.min(limit ?? Number.POSITIVE_INFINITY, Number.MAX_SAFE_INTEGER);
  }

  read(value: unknown): Value {
    if (value === ABSENT) return this.column.defaultValue;
    return value === null ? null : (this.readCommon(value) ?? engineValue(value, this.column));
  }

  /** `firstRow` is the first value's index among the caller's rows, for errors. */
  readAll(values: readonly unknown[], firstRow: number): Vector {
    const common = this.kind === 'text' ? asciiVector(values, this.limit) : this.commonNumbers(values);
    if (common) return common;
    const builder = new VectorBuilder(this.column.type, values.length);
    try {
      for (const value of values) builder.push(this.read(value));
    } catch (error) {
      throw atRow(error, firstRow + builder.length, this.column.name);
    }
    return builder.finish();
  }

  /** Undefined unless every value has a short cut. Whole numbers get the narrowest array that holds them. */
  private commonNumbers(values: readonly unknown[]): Vector | undefined {
    const { length } = values;
    numbers = withCapacity(numbers, length);
    const found = numbers;
    let [min, max] = [0, 0];
    for (let row = 0; row < length; row++) {
      const number = this.readCommon(values[row]);
      if (typeof number !== 'number') return undefined;
      found[row] = number;
      if (number < min) min = number;
      if (number > max) max = number;
    }
    const narrow = new (this.kind === 'double' ? Float64Array : arrayTypeFor(min, max))(length);
    narrow.set(found.subarray(0, length));
    return { kind: 'number', length, nulls: null, values: narrow };
  }

  private readCommon(value: unknown): Value | undefined {
    const isText = typeof value === 'string';
    switch (this.kind) {
      case 'integer': {
        const number = typeof value === 'bigint' ? Number(value) : value;
        // Adding zero turns -0 into 0.
        return Number.isInteger(number) && Math.abs(number as number) <= this.limit
          ? (number as number) + 0
          : undefined;
      }
      case 'double':
        return typeof value === 'number' ? value + 0 : undefined;
      case 'boolean':
        return typeof value === 'boolean' ? Number(value) : undefined;
      case 'text':
        return isText && value.length <= this.limit && !SURROGATE.test(value) ? value : undefined;
      case 'decimal':
        return isText || typeof value === 'number' ? this.scan(String(value), scanDecimal) : undefined;
      case 'date':
        return isText ? this.scan(value, scanDate) : undefined;
      case 'timestamp':
      case 'timestamptz':
        // A Date is an instant, which a TIMESTAMP holds as the session's local time.
        if (value instanceof Date && (this.kind === 'timestamptz' || sessionZone() === UTC))
          return Math.abs(value.getTime() * 1000) <= this.limit ? value.getTime() * 1000 : undefined;
        // Only the session knows the zone of a time that names none.
        if (this.kind === 'timestamptz' && !(isText && value.endsWith('Z'))) return undefined;
        return isText && value.length <= LONGEST_SCANNED && !ZONE_OFFSET.test(value)
          ? this.scan(value, scanTimestamp)
          : undefined;
      default:
        return undefined;
    }
  }

  private scan(text: string, scanner: typeof scanDecimal): number | undefined {
    const { length } = text;
    if (length > LONGEST_SCANNED) return undefined;
    for (let at = 0; at < length; at++) scratch[at] = Math.min(text.charCodeAt(at), 0xff);
    scratch[length] = 0;
    return scanner(scratch, 0, this, 0) === length ? this.cells[0] : undefined;
  }
}

/** ASCII text is encoded in one step, since each value's length is then its size. Undefined for any other values. */
function asciiVector(values: readonly unknown[], maxLength: number): Vector | undefined {
  const { length } = values;
  const offsets = new Int32Array(length + 1);
  for (let row = 0, size = 0; row < length; row++) {
    const value = values[row];
    if (typeof value !== 'string' || value.length > maxLength) return undefined;
    size += value.length;
    if (size > constants.MAX_STRING_LENGTH) return undefined;
    offsets[row + 1] = size;
  }
  const bytes = Buffer.from(values.join(''));
  return bytes.length === offsets[length] ? { kind: 'bytes', length, nulls: null, offsets, bytes } : undefined;
}
