// The parts of values and of their text, for the front ends. The package does not export these.
import { type IntervalParts, packInterval } from '../../core/values/interval-values.js';
import { formatValue } from '../../core/values/text-values.js';
import { INTERVAL, type SqlType } from '../../core/values/types.js';
import { exact, fitsType } from '../../core/values/values.js';

export { fromJsonText } from '../../core/json/objects.js';
export { formatArray } from '../../core/text/arrays.js';
export { bytesOfBytea } from '../../core/text/binary.js';
export { decodeArray, lowerBound } from '../../core/values/array-values.js';
export { unpackInterval } from '../../core/values/interval-values.js';
export { elementType, type SqlType, scaleOf } from '../../core/values/types.js';
export { addExact, type Exact, exact, type Scalar } from '../../core/values/values.js';

type Clocked = 'date' | 'time' | 'timestamp' | 'timestamptz';

/**
 * `ticks` are a DATE's days since 1970, a timestamp's microseconds since then, or a TIME's since midnight. Undefined if
 * the type has no such value.
 */
export function textAt(ticks: bigint, kind: Clocked): string | undefined {
  const type: SqlType = { kind };
  return fitsType(ticks, type) ? formatValue(exact(ticks), type) : undefined;
}

export function intervalText(parts: IntervalParts): string {
  return formatValue(packInterval(parts), INTERVAL);
}
