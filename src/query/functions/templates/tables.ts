// Functions that write and read dates by a template.

import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { instantOf, type Moment } from '../../../core/text/dates.js';
import { CHARACTER_COST, spend } from '../../../core/threads/work-meter.js';
import { splitTimestamp } from '../../../core/values/calendar.js';
import { rangeCheck } from '../../../core/values/cast.js';
import { timeZone } from '../../../core/values/time-zones.js';
import { DATE, INT, TEXT, TIMESTAMP, TIMESTAMPTZ } from '../../../core/values/types.js';
import { type Exact, fitsType, type Value } from '../../../core/values/values.js';
import { type FunctionTable, fixed, overloaded, rememberLast, type ScalarFunction } from '../function.js';
import { C, knownPieces, type Language, MYSQL, POSTGRES } from './languages.js';
import { isDailyPiece } from './pieces.js';
import { type Mismatch, readDate } from './read-date.js';
import { dateWriter } from './write-date.js';
import { numberWriter } from './write-number.js';

/** Only the binder gives the third argument: the offset of the local time that an instant has become. */
function writer(language: Language): ScalarFunction {
  return {
    ...fixed([TIMESTAMP, TEXT, INT], TEXT, () => null, 2),
    ignoresTime: ([, template]) => knownPieces(language, template)?.every(isDailyPiece) ?? false,
    implement() {
      const writerOf = rememberLast((template) => dateWriter(language.pieces(template)));
      return (timestamp, template, offset = 0) => {
        const { days, micros } = splitTimestamp(timestamp as Exact);
        return writerOf(template as string)(days, micros, offset as number);
      };
    },
  };
}

function momentReader(language: Language): (text: string, template: string) => Moment | Mismatch {
  const piecesOf = rememberLast(language.pieces);
  return (text, template) => {
    spend(template.length * CHARACTER_COST);
    return readDate(text, piecesOf(template), language);
  };
}

function reader(language: Language): (text: string, template: string) => Moment {
  const read = momentReader(language);
  return (text, template) => {
    const result = read(text, template);
    if (!('reason' in result)) return result;
    const message = `cannot read ${quoteForMessage(text)} as ${quoteForMessage(template)}: ${result.reason}`;
    throw new BitloomError('data', message, { sqlState: result.sqlState });
  };
}

/** A template that has an offset gives an instant. */
function timestampReader(language: Language, run: (text: string, template: string) => Value): ScalarFunction {
  const [local, instant] = [TIMESTAMP, TIMESTAMPTZ].map((type) => fixed([TEXT, TEXT], type, run));
  const hasOffset = (template: Value | undefined): boolean =>
    knownPieces(language, template)?.some(({ kind }) => kind === 'offset') ?? false;
  return { ...local, resolve: (types, constants) => (hasOffset(constants?.[1]) ? instant : local).resolve(types) };
}

/** Gives NULL for a text that does not fit. */
function tryingReader(language: Language): ScalarFunction {
  const read = momentReader(language);
  const run = (text: string | null, template: string | null): Value => {
    const result = text === null || template === null ? undefined : read(text, template);
    const timestamp = !result || 'reason' in result ? null : instantOf(result);
    return timestamp !== null && fitsType(timestamp, TIMESTAMP) ? timestamp : null;
  };
  return { ...timestampReader(language, run), acceptsNull: true };
}

const validTimestamp = rangeCheck(TIMESTAMP);
const [readC, readPostgres] = [C, POSTGRES].map(reader);
const zoneNamed = rememberLast(timeZone);

function readInstant(text: string, template: string, zone: string): Exact {
  const moment = readPostgres(text, template);
  const written = instantOf(moment);
  return validTimestamp(moment.offsetMinutes === undefined ? zoneNamed(zone).toInstant(written) : written);
}

/** False only if a template is sure to show no offset, in any language. */
export function mayShowOffset(template: string): boolean {
  return /OF|TZ|%z/i.test(template);
}

const dateToChar = writer(POSTGRES);

export const TEMPLATE_FUNCTIONS: FunctionTable = {
  to_char: { ...dateToChar, ...overloaded(dateToChar, numberWriter) },
  strftime: writer(C),
  date_format: writer(MYSQL),
  to_date: fixed([TEXT, TEXT], DATE, (text: string, template: string) => readPostgres(text, template).days),
  strptime: timestampReader(C, (text, template) => validTimestamp(instantOf(readC(text, template)))),
  try_strptime: tryingReader(C),
  str_to_date: tryingReader(MYSQL),
};

/** SQL cannot call these by name. */
export const TEMPLATE_OPERATIONS: FunctionTable = {
  /** `to_timestamp(text, template)`, in the zone that a third argument names. */
  read_instant: fixed([TEXT, TEXT, TEXT], TIMESTAMPTZ, readInstant),
};
