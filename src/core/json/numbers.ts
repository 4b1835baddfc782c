import { encodeElement, fromNines } from '../values/array-values.js';
import { BIGINT } from '../values/types.js';

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([-+]?\d+))?$/i;
export const [NEGATIVE, ZERO, POSITIVE] = '<=>';
/** The mark that ends a key's digits. It sorts below every digit, or for a negative number above every digit. */
export const [END, NEGATIVE_END] = '!~';

/**
 * The sign, the place of the point, and the significant digits: exact, in numeric order, and no other key's prefix.
 * Undefined if the exponent is past 2^53. Indexes store these keys.
 */
export function numberKey(text: string): string | undefined {
  const parts = NUMBER.exec(text);
  if (!parts) return undefined;
  const [, minus, whole, fraction = '', exponent = '0'] = parts;
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return ZERO + END;
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const point = whole.length - first + Number(exponent);
  if (!Number.isSafeInteger(point) || !Number.isSafeInteger(Number(exponent))) return undefined;
  const place = encodeElement(minus ? 0 - point : point, BIGINT).slice(1);
  const digits = all.slice(first, end);
  return minus ? NEGATIVE + place + fromNines(digits) + NEGATIVE_END : POSITIVE + place + digits + END;
}
