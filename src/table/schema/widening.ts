import { asDecimal } from '../../core/values/cast.js';
import { INTEGER_BITS, isFloat, isInteger, type SqlType, sameType, scaleOf } from '../../core/values/types.js';

/** The widest integers that each float holds exactly. */
const EXACT_BITS = { real: 24, double: 53 };

function wholeDigits(type: SqlType): number {
  const { precision, scale } = asDecimal(type);
  return precision - scale;
}

/** Whether every value of `from` is exactly a value of `to`. */
export function widens(from: SqlType, to: SqlType): boolean {
  if (sameType(from, to)) return true;
  switch (to.kind) {
    case 'text':
      return from.kind === 'text' && (to.maxLength ?? Infinity) >= (from.maxLength ?? Infinity);
    case 'array':
      return from.kind === 'array' && widens(from.element, to.element);
    case 'timestamp':
      return from.kind === 'date';
    case 'real':
    case 'double':
      return from.kind === 'real' || (isInteger(from) && INTEGER_BITS[from.kind] <= EXACT_BITS[to.kind]);
    case 'decimal':
      return (
        (isInteger(from) || from.kind === 'decimal') &&
        to.scale >= scaleOf(from) &&
        wholeDigits(to) >= wholeDigits(from)
      );
    default:
      return isInteger(from) && isInteger(to) && INTEGER_BITS[to.kind] >= INTEGER_BITS[from.kind];
  }
}

/** Whether what was stored as `from` can be read as `to` just as it is. */
export function keepsValues(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'array' && to.kind === 'array') return keepsValues(from.element, to.element);
  const sameUnit = scaleOf(from) === scaleOf(to) && (from.kind === 'date') === (to.kind === 'date');
  return widens(from, to) && sameUnit && isFloat(from) === isFloat(to);
}
