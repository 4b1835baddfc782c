import { findWrittenZone, formatOffset, type TimeZone, wholeSeconds } from '../values/time-zones.js';
import { TIMESTAMP } from '../values/types.js';
import type { Exact } from '../values/values.js';
import { fitsType } from '../values/values.js';
import { formatTimestamp, instantOf, parseMoment } from './dates.js';

const ZONE_NAME = /^[a-z][\w/+-]*$/i;

/** Reads a TIMESTAMPTZ. It is in `zone`, unless it ends in an offset or the name of another. */
export function parseInstant(text: string, zone: TimeZone): Exact | undefined {
  const moment = parseMoment(text, 'mdy');
  if (moment) return moment.offsetMinutes === undefined ? zone.toInstant(instantOf(moment)) : instantOf(moment);
  const space = text.lastIndexOf(' ');
  const name = text.slice(space + 1);
  const local = space > 0 && ZONE_NAME.test(name) && parseMoment(text.slice(0, space).trimEnd(), 'mdy');
  return local && local.offsetMinutes === undefined ? findWrittenZone(name)?.toInstant(instantOf(local)) : undefined;
}

/**
 * A TIMESTAMPTZ as PostgreSQL spells it in a zone: `2024-06-01 14:00:00+02`. If the year there is 0 or 10000, which
 * could not be read back, it is spelled in UTC.
 */
export function formatInstant(instant: Exact, zone: TimeZone): string {
  const local = zone.toLocal(instant);
  if (!fitsType(local, TIMESTAMP)) return formatTimestamp(instant) + formatOffset(0);
  return formatTimestamp(local) + formatOffset(zone.offsetAt(wholeSeconds(instant)));
}
