import { SURROGATE } from '../core/text/characters.js';
import { type Field, isExact, isInteger, scaleOf } from '../core/types.js';
import { typeBounds, type Value } from '../core/values.js';
import { POINT } from '../formats/ascii.js';
import { type ScanTarget, scanDate, scanDecimal, scanTimestamp } from '../formats/records/scanners.js';
import { engineValue } from './engine-values.js';

const LONGEST_SCANNED = 32;
/** With room for the scanners to look ahead. */
const scratch = new Uint8Array(2 * LONGEST_SCANNED);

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
  private readonly column: Field;
  private readonly kind: Field['type']['kind'] | 'integer';

  constructor(column: Field) {
    const { type } = column;
    this.column = column;
    this.kind = isInteger(type) ? 'integer' : type.kind;
    this.scale = scaleOf(type);
    const limit = isExact(type) ? Number(typeBounds(type).max) : type.kind === 'text' ? type.maxLength : undefined;
    this.limit = Math.min(limit ?? Number.POSITIVE_INFINITY, Number.MAX_SAFE_INTEGER);
  }

  read(value: unknown): Value {
    return value === null ? null : (this.readCommon(value) ?? engineValue(value, this.column));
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
        if (value instanceof Date)
          return Math.abs(value.getTime() * 1000) <= this.limit ? value.getTime() * 1000 : undefined;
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
