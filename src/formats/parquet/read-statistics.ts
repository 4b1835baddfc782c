import type { ColumnMetaData, ParquetParsers, SchemaTree } from 'hyparquet';
import { type Bounds, compareScalars, type Scalar } from '../../core/values/values.js';
import { isNested, type Meaning, meaningOf } from './schema.js';

/** What a row group's footer says of one column. Any of it may be missing. */
export interface ChunkStatistics {
  /** No value lies outside, though none need lie on them. */
  readonly bounds?: Bounds<Scalar> | undefined;
  readonly nulls?: number | undefined;
}

/** Has the library give days and microseconds, where it would round them to a `Date`. */
export const STATISTICS_PARSERS: Partial<ParquetParsers> = {
  dateFromDays: (days) => days,
  timestampFromMilliseconds: (ticks) => ticks,
  timestampFromMicroseconds: (ticks) => ticks,
  timestampFromNanoseconds: (ticks) => ticks,
};

/** More than the error of a bound that has been through a double, as a share of its value. */
const ROUNDING_MARGIN = 2 ** -45;

/** Gives the statistics of one column's chunk in any row group. */
export function statisticsReader(tree: SchemaTree): (chunk: ColumnMetaData) => ChunkStatistics {
  if (isNested(tree)) return () => ({});
  const meaning = meaningOf(tree.element);
  const unsigned = meaning.kind === 'integer' && !meaning.signed;
  return ({ statistics, type }) => {
    if (!statistics) return {};
    const { min_value, max_value, min, max, null_count } = statistics;
    // The older fields compare as signed, which is wrong for bytes and unsigned integers.
    const signed = (type === 'INT32' || type === 'INT64') && !unsigned;
    const low = boundOf(min_value ?? (signed ? min : undefined), -1, meaning, tree);
    const high = boundOf(max_value ?? (signed ? max : undefined), 1, meaning, tree);
    const known = low !== undefined && high !== undefined && compareScalars(low, high) <= 0;
    return {
      bounds: known ? { min: low, max: high } : undefined,
      nulls: null_count === undefined ? undefined : Number(null_count),
    };
  };
}

/** A stated bound as Bitloom holds the column's values, moved `outward` past any rounding. */
function boundOf(stated: unknown, outward: -1 | 1, meaning: Meaning, { element }: SchemaTree): Scalar | undefined {
  // Text that was cut inside a character no longer orders as its bytes did.
  if (typeof stated === 'string') return meaning.kind === 'text' && !stated.includes('\ufffd') ? stated : undefined;
  if (typeof stated !== 'bigint' && !Number.isFinite(stated)) return undefined;
  const value = Number(stated);
  switch (meaning.kind) {
    case 'integer':
    case 'date':
      return Number.isSafeInteger(value) ? value : (stated as bigint);
    case 'timestamp':
    case 'timestamptz':
      return wholeBound((value * 1e6) / meaning.ticks, outward);
    case 'decimal':
      if (element.converted_type !== 'DECIMAL' || (element.scale ?? 0) !== meaning.scale) return undefined;
      return wholeBound(value * 10 ** meaning.scale, outward);
    case 'plain':
      // Writers leave NaN out, and it is greater than every number.
      return outward < 0 ? value : Number.NaN;
    default:
      return undefined;
  }
}

function wholeBound(rounded: number, outward: -1 | 1): number | undefined {
  const bound = Math.round(rounded + outward * (1 + Math.abs(rounded) * ROUNDING_MARGIN));
  return Number.isSafeInteger(bound) ? bound : undefined;
}
