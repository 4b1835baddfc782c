import { isFloat, type SqlType } from '../../core/types.js';
import {
  type Comparison,
  complement,
  contains,
  isPoint,
  type ValueRange,
  type ValueSet,
} from '../../core/value-set.js';
import type { Scalar } from '../../core/values.js';
import { toBytesVector, vectorOf } from '../../core/vector-builder.js';
import type { WithinExpr } from '../expr/expr.js';
import { ByteSet } from './byte-set.js';
import { fitsInt32, isNarrow, type Layout } from './layout.js';
import { type BytesOperand, type Operand, type Source, viewSpan } from './operand.js';
import { writeEntryTest } from './per-entry.js';
import type { RowWriter } from './row-writer.js';
import { writeComparison } from './write-compare.js';

/** Up to this many ranges are compared one by one, with no branch. */
const MAX_INLINE_RANGES = 3;

/** A bit table over more values than this would miss the cache as often as a binary search. */
const MAX_BIT_TABLE_SPAN = 1 << 24;

type Interval = readonly [low: number, high: number];

export function writeWithin(writer: RowWriter, { set, args: [arg] }: WithinExpr, operand: Operand): Operand {
  const layout = writer.scope.layoutOf(arg);
  const test = (): Source => {
    if (operand.form === 'bytes') return writeBytesTest(writer, set, operand, arg.type);
    const value = writer.asScalar(operand, arg.type);
    if (isNarrow(layout)) return writeIntegerTest(writer, set, value, layout);
    if (arg.type.kind !== 'text' && set.length <= MAX_INLINE_RANGES && set.every(hasOrdinaryEnds)) {
      return anyRange(set.map((range) => writeRangeTest(writer, range, value, isFloat(arg.type))));
    }
    return `${writer.argument('contains', (candidate: Scalar) => contains(set, candidate))}(${value})`;
  };
  return { form: 'test', isNull: operand.isNull, value: writer.constant('test', test()) };
}

function anyRange(tests: readonly Source[]): Source {
  return tests.length > 1 ? `(${tests.join(' | ')}) !== 0` : (tests[0] ?? 'false');
}

function writeBytesTest(writer: RowWriter, set: ValueSet, operand: BytesOperand, type: SqlType): Source {
  if (set.length === 1 && !operand.entry?.isDictionary) {
    const [{ low, lowIncluded, high, highIncluded }] = set;
    const compare = (comparison: Comparison, end: Scalar | null): Source =>
      end === null
        ? 'true'
        : writeComparison(writer, comparison, operand, writer.element(toBytesVector(vectorOf([end], type)), '0'), type);
    if (isPoint(set[0])) return compare('=', low);
    return `(${compare(lowIncluded ? '>=' : '>', low)} && ${compare(highIncluded ? '<=' : '<', high)})`;
  }
  const byteSet = new ByteSet(set);
  return writeEntryTest(
    writer,
    operand,
    byteSet,
    `${writer.argument('set', byteSet)}.matches(${operand.bytes}, ${viewSpan(operand)})`,
  );
}

function hasOrdinaryEnds({ low, high }: ValueRange): boolean {
  return !Number.isNaN(low) && !Number.isNaN(high);
}

function writeRangeTest(writer: RowWriter, range: ValueRange, value: Source, float: boolean): Source {
  const { low, high, lowIncluded, highIncluded } = range;
  const below = high === null ? 'true' : `${value} ${highIncluded ? '<=' : '<'} ${writer.argument('high', high)}`;
  if (low === null) return `(${below})`;
  const bound = writer.argument('low', low);
  // NaN fails every comparison, so negating the opposite one places it above all numbers.
  const above = float
    ? `!(${value} ${lowIncluded ? '<' : '<='} ${bound})`
    : `${value} ${lowIncluded ? '>=' : '>'} ${bound}`;
  return `((${above} & ${below}) !== 0)`;
}

/** The set's whole numbers within the layout's bounds. */
function intervalsOf(set: ValueSet, { min, max }: Layout): Interval[] {
  return set
    .map(
      ({ low, lowIncluded, high, highIncluded }): Interval => [
        low === null ? min : Math.max(min, Number(low) + (lowIncluded ? 0 : 1)),
        high === null ? max : Math.min(max, Number(high) - (highIncluded ? 0 : 1)),
      ],
    )
    .filter(([low, high]) => low <= high);
}

function writeIntegerTest(writer: RowWriter, set: ValueSet, value: Source, layout: Layout): Source {
  const intervals = intervalsOf(set, layout);
  if (intervals.length <= MAX_INLINE_RANGES) {
    return anyRange(intervals.map(([low, high]) => writeOffset(writer, value, layout, low, high).inside));
  }
  const extent = (of: readonly Interval[]): number => of[of.length - 1][1] - of[0][0] + 1;
  const excluded = intervalsOf(complement(set), layout);
  if (extent(intervals) <= MAX_BIT_TABLE_SPAN) return writeBitTest(writer, bitTableOf(intervals), value, layout);
  if (excluded.length > 0 && extent(excluded) <= MAX_BIT_TABLE_SPAN)
    return `!${writeBitTest(writer, bitTableOf(excluded), value, layout)}`;
  return `${writer.argument('search', inIntervals)}(${writer.argument('ends', Float64Array.from(intervals.flat()))}, ${value})`;
}

/** Bit `n` stands for the number `min + n`. */
export interface BitTable {
  readonly min: number;
  readonly max: number;
  readonly words: Int32Array;
}

function bitTableOf(intervals: readonly Interval[]): BitTable {
  const min = intervals[0][0];
  const max = intervals[intervals.length - 1][1];
  const words = new Int32Array(((max - min) >>> 5) + 1);
  for (const [low, high] of intervals) {
    for (let bit = low - min; bit <= high - min; bit++) words[bit >>> 5] |= 1 << bit;
  }
  return { min, max, words };
}

/**
 * Whether a safe integer lies from `low` to `high`, as a test with no branch, and how far past `low` it is.
 * Where all fit 32 bits, one unsigned comparison tests both ends.
 */
export function writeOffset(
  writer: RowWriter,
  value: Source,
  layout: Layout,
  low: number,
  high: number,
): { inside: Source; offset: Source } {
  const start = writer.argument('low', low);
  if (!fitsInt32(layout) || !fitsInt32({ min: low, max: high })) {
    return {
      inside: `((${value} >= ${start} & ${value} <= ${writer.argument('high', high)}) !== 0)`,
      offset: `(${value} - ${start})`,
    };
  }
  const offset = writer.constant('offset', `(${value} - ${start}) | 0`);
  return {
    inside: `(${offset} >>> 0 <= ${writer.hoist('width', `${writer.argument('width', (high - low) | 0)} >>> 0`)})`,
    offset,
  };
}

/** A value outside the table reads word 0 and is masked out, so there is no branch. */
export function writeBitTest(writer: RowWriter, { min, max, words }: BitTable, value: Source, layout: Layout): Source {
  const { inside, offset } = writeOffset(writer, value, layout, min, max);
  const isInside = writer.constant('inside', `+${inside}`);
  const bit = writer.constant('bit', `${offset} & (0 - ${isInside})`);
  return `((${writer.argument('words', words)}[${bit} >>> 5] >> ${bit} & ${isInside}) !== 0)`;
}

/** `ends` holds each interval's low and high end, ascending. */
function inIntervals(ends: Float64Array, value: number): boolean {
  let first = 0;
  for (let end = ends.length >>> 1; first < end; ) {
    const middle = (first + end) >>> 1;
    if (ends[2 * middle + 1] < value) first = middle + 1;
    else end = middle;
  }
  return 2 * first < ends.length && ends[2 * first] <= value;
}
