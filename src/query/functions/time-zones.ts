// What depends on a time zone. The binder names the zone in an argument, so nothing here knows of sessions.

import { formatInterval } from '../../core/text/intervals.js';
import { caster } from '../../core/values/cast.js';
import { unpackInterval } from '../../core/values/interval-values.js';
import { findWrittenZone, fixedZone, type TimeZone, timeZone, unknownZone } from '../../core/values/time-zones.js';
import { BOOLEAN, INTERVAL, TEXT } from '../../core/values/types.js';
import { type Exact, MICROS_PER_SECOND, type Scalar } from '../../core/values/values.js';
import { dateField, isDaily } from './date-fields.js';
import { type FunctionTable, fixed, type Implementation, overloaded, rememberLast } from './function.js';

/** The zone that is this far east of UTC. */
export function intervalZone(interval: Exact): TimeZone {
  const { months, days, micros } = unpackInterval(interval);
  const zone = months === 0 && days === 0 && fixedZone(Math.trunc(Number(micros) / MICROS_PER_SECOND));
  return zone || unknownZone(formatInterval(interval));
}

/** SQL cannot call these by name. */
export const ZONE_OPERATIONS: FunctionTable = {
  /** A cast in the zone that its second argument names. The binder states the target. */
  cast_in_zone: {
    resolve: () => undefined,
    implement([from], to): Implementation {
      const casterIn = rememberLast((zone) => caster(from, to, timeZone(zone)));
      return (value, zone) => casterIn(zone as string)(value as Scalar);
    },
  },
  /** The name of the zone that is written after AT TIME ZONE. */
  zone_name: overloaded(
    fixed([TEXT], TEXT, (name: string) => findWrittenZone(name)?.name ?? unknownZone(name)),
    fixed([INTERVAL], TEXT, (interval: Exact) => intervalZone(interval).name),
  ),
  is_daily_unit: fixed([TEXT], BOOLEAN, (unit: string) => Number(isDaily(dateField(unit) ?? unit))),
};
