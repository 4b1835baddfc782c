// What `date_bin`, `time_bucket` and `date_sub` become, where arithmetic alone does not serve.
import {
  daysFromCivil,
  isValidDate,
  joinTimestamp,
  monthOf,
  splitTimestamp,
  yearOf,
} from '../../core/values/calendar.js';
import { outOfRange } from '../../core/values/cast.js';
import { divideExact } from '../../core/values/rounding.js';
import { BIGINT, INT, TIMESTAMP } from '../../core/values/types.js';
import { type Exact, subtractExact } from '../../core/values/values.js';
import { addMonthsToTimestamp } from './dates.js';
import { type FunctionTable, fixed } from './function.js';

/** The number of the timestamp's bin, where bins are `width` long and bin 0 starts at `origin`. */
function binNumber(width: Exact, origin: Exact, timestamp: Exact): Exact {
  return divideExact(subtractExact(timestamp, origin), width, 'floor');
}

/** From January of the year 0. */
function monthNumber(timestamp: Exact): number {
  const { days } = splitTimestamp(timestamp);
  return yearOf(days) * 12 + monthOf(days) - 1;
}

/** Only the origin's month counts, so a bin starts on the first of a month. */
function binMonths(width: number, origin: Exact, timestamp: Exact): Exact {
  const first = monthNumber(origin);
  const start = first + Math.floor((monthNumber(timestamp) - first) / width) * width;
  const [year, month] = [Math.floor(start / 12), (start % 12) + 1];
  if (!isValidDate(year, month, 1)) throw outOfRange(TIMESTAMP);
  return joinTimestamp(daysFromCivil(year, month, 1), 0);
}

function wholeMonths(start: Exact, end: Exact): number {
  if (start > end) return 0 - wholeMonths(end, start);
  const months = monthNumber(end) - monthNumber(start);
  return addMonthsToTimestamp(start, months) > end ? months - 1 : months;
}

/** SQL cannot call these by name. The binder has checked that a width is positive. */
export const PERIOD_OPERATIONS: FunctionTable = {
  bin_number: fixed([BIGINT, TIMESTAMP, TIMESTAMP], BIGINT, binNumber),
  bin_months: {
    ...fixed([INT, TIMESTAMP, TIMESTAMP], TIMESTAMP, binMonths),
    ignoresTime: () => true,
  },
  whole_months: fixed([TIMESTAMP, TIMESTAMP], BIGINT, wholeMonths),
};
