// The parts of values' text, for the front ends, which see values only as text. The package does not export these.
import { type IntervalParts, packInterval, unpackInterval } from '../../core/values/interval-values.js';
import { formatValue, parseValue } from '../../core/values/text-values.js';
import { INTERVAL, type SqlType } from '../../core/values/types.js';
import { type Exact, exact, fitsType } from '../../core/values/values.js';

export { fromJsonText } from '../../core/json/objects.js';
export { formatArray, parseArray } from '../../core/text/arrays.js';

type Clocked = 'date' | 'time' | 'timestamp' | 'timestamptz';

/** A DATE's days since 1970, a timestamp's microseconds since then, or a TIME's since midnight. */
export function ticksOf(text: string, kind: Clocked): bigint {
  return BigInt(parseValue(text, { kind }));
}

/** The inverse of `ticksOf`. Undefined if the type has no such value. */
export function textAt(ticks: bigint, kind: Clocked): string | undefined {
  const type: SqlType = { kind };
  return fitsType(ticks, type) ? formatValue(exact(ticks), type) : undefined;
}

export function intervalParts(text: string): IntervalParts {
  return unpackInterval(parseValue(text, INTERVAL) as Exact);
}

export function intervalText(parts: IntervalParts): string {
  return formatValue(packInterval(parts), INTERVAL);
}
