// From evidence to a decision: a column's spelling and, for a new table, its type.
import { isTemporal } from '../../core/values/cast.js';
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  elementType,
  isNumeric,
  JSON_TYPE,
  LARGEINT,
  MAX_DECIMAL_PRECISION,
  type SqlType,
  TEXT,
  TIMESTAMP,
  TIMESTAMPTZ,
} from '../../core/values/types.js';
import type { ReadOptions } from '../read-options.js';
import { ALL_READINGS, DATE_READINGS, type Evidence, NUMBER_READINGS, Reading, Trait } from './evidence.js';
import { Shape } from './shapes.js';
import { isFraction, type Spelling } from './spellings.js';

/** The usual precision of an inferred DECIMAL: the most that other systems keep in 64 bits. */
const NARROW_PRECISION = 18;

/** Numbers with more decimals than this were computed, not counted, so they are DOUBLE if that loses nothing. */
const MAX_COUNTED_SCALE = 9;

/** The readings that a column starts with. `type` is undefined if it is to be inferred. */
export function possibleReadings(type: SqlType | undefined, options: ReadOptions): number {
  let readings = ALL_READINGS;
  // An array's numbers have one spelling, since commas part them.
  if (type && isTemporal(elementType(type) ?? type)) readings = DATE_READINGS;
  else if (type) readings = isNumeric(type) ? NUMBER_READINGS : 0;
  if (options.dateOrder) readings &= ~(options.dateOrder === 'mdy' ? Reading.dmy : Reading.mdy);
  if (options.decimal) readings &= ~(options.decimal === '.' ? Reading.comma : Reading.point);
  return options.strict ? 0 : readings;
}

/** The readings that some column has proved, and no other column has contradicted. */
export function provenReadings(columns: readonly Evidence[]): number {
  let proven = 0;
  for (const { readings } of columns) if (isSingle(readings)) proven |= readings;
  for (const pair of [NUMBER_READINGS, DATE_READINGS]) if ((proven & pair) === pair) proven &= ~pair;
  return proven;
}

function isSingle(readings: number): boolean {
  return (readings & (readings - 1)) === 0;
}

/**
 * A column's own values decide its spelling, then the other columns'. `pointIsDecimal` lets 1.234 pass as what it
 * nearly always is. `settled` is false if a value could still mean two things.
 */
export function chooseSpelling(
  { readings, doubt, unit }: Evidence,
  proven: number,
  pointIsDecimal: boolean,
  { percent, serialDates }: ReadOptions,
): { readonly spelling: Spelling; readonly settled: boolean } {
  const left = doubt && readings & proven ? readings & proven : readings;
  const spelling: Spelling = {
    order: (left & DATE_READINGS) === Reading.dmy ? 'dmy' : 'mdy',
    mark: (left & NUMBER_READINGS) === Reading.comma ? ',' : '.',
    unit: unit?.sign,
    percent,
    serialDates,
  };
  const customary = pointIsDecimal && left === NUMBER_READINGS && doubt?.text.includes('.');
  return { spelling, settled: !doubt || isSingle(left) || Boolean(customary) };
}

/** A type that holds every value seen, with nothing lost. */
export function inferType(evidence: Evidence, spelling: Spelling): SqlType {
  const { shapes } = evidence;
  const scalar = inferScalarType(evidence, spelling);
  if (!(shapes & (Shape.list | Shape.tree))) return scalar;
  // One file's nested values and another's delimited fields have only their text in common.
  if (shapes & Shape.field) return TEXT;
  const mixesElements = shapes & Shape.bareElement && scalar.kind === 'text';
  return shapes & (Shape.scalar | Shape.tree) || mixesElements ? JSON_TYPE : arrayOf(scalar);
}

function inferScalarType(evidence: Evidence, spelling: Spelling): SqlType {
  const { readings, traits } = evidence;
  if (!(traits & Trait.value) || (spelling.unit === '%' && spelling.percent === 'text')) return TEXT;
  if (readings & NUMBER_READINGS) return inferNumberType(evidence, spelling);
  if (readings & DATE_READINGS) return traits & Trait.zone ? TIMESTAMPTZ : traits & Trait.time ? TIMESTAMP : DATE;
  // A column of nothing but 'F', or of 'T' and 'N', is more likely a code.
  const onePair = !(traits & Trait.trueOrFalse && traits & Trait.yesOrNo);
  const convincing = !(traits & Trait.shortBoolean) || (onePair && traits & Trait.saidTrue && traits & Trait.saidFalse);
  return readings & Reading.boolean && convincing ? BOOLEAN : TEXT;
}

function inferNumberType({ traits, point, comma }: Evidence, spelling: Spelling): SqlType {
  if (traits & Trait.bareExponent && !(traits & Trait.mostlyFractions)) return TEXT;
  const shape = spelling.mark === '.' ? point : comma;
  const scale = shape.scale + (isFraction(spelling) ? 2 : 0);
  const digits = shape.wholeDigits + scale;
  if (scale <= 0 && !(traits & Trait.floating)) {
    if (traits & (Trait.pastLargeint | Trait.bareExponent)) return TEXT;
    return traits & Trait.pastBigint ? LARGEINT : BIGINT;
  }
  const computed =
    traits & (Trait.floating | Trait.bareExponent) || scale > MAX_COUNTED_SCALE || digits > MAX_DECIMAL_PRECISION;
  if (computed && !(traits & Trait.pastDouble)) return DOUBLE;
  if (traits & Trait.nonFinite || digits > MAX_DECIMAL_PRECISION) return TEXT;
  return decimal(
    digits <= NARROW_PRECISION && scale <= MAX_COUNTED_SCALE ? NARROW_PRECISION : MAX_DECIMAL_PRECISION,
    scale,
  );
}
