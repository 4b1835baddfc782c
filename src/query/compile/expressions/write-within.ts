import { endsAsBytes } from '../../../core/values/set-ends.js';
import { BIGINT, isFloat, isString, type SqlType } from '../../../core/values/types.js';
import { complement, isPoint, type ValueRange, type ValueSet } from '../../../core/values/value-set.js';
import { addExact, type Bounds, compareScalars, type Exact, typeBounds } from '../../../core/values/values.js';
import type { Vector } from '../../../core/vectors/vector.js';
import { vectorOf } from '../../../core/vectors/vector-builder.js';
import { updated } from '../../../core/wasm/arrays.js';
import { type ByteSpan, lowBytes } from '../../../core/wasm/byte-kernels.js';
import { local, repeatWhile, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select } from '../../../core/wasm/values.js';
import type { WithinExpr } from '../../expr/expr.js';
import { frameOfRows } from '../frame.js';
import { type Layout, layoutOfType } from '../layout.js';
import { Loop } from '../loops/loop.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type LoopOperand } from '../loops/operand.js';
import { LayoutScope } from '../scope.js';
import { type BitTable, setBit, writeBitAt, writeBitTest } from './write-bits.js';
import { type EntryTest, writeByEntry } from './write-by-entry.js';
import { writeComparison } from './write-compare.js';
import { hashBitsFor, writeHash } from './write-hash.js';

/** Up to this many ranges are compared one by one, with no branch. */
const MAX_INLINE_RANGES = 3;
/** Up to this many texts of up to this many bytes are compared as words, which beats a search's branches. */
const MAX_PACKED_TEXTS = 16;
const MAX_PACKED_BYTES = 7;
/** A bit table over more values than this would miss the cache as often as a binary search. */
const MAX_BIT_TABLE_SPAN = 1 << 22;

export function writeWithin(writer: LoopWriter, expr: WithinExpr, operand: LoopOperand): LoopOperand {
  const layout = writer.scope.layoutOf(expr.args[0]);
  const test: EntryTest = (inner, value) => writeSetTest(inner, expr.set, value, layout);
  const isCostly = operand.form === 'bytes' || (operand.form === 'integer' && expr.set.length > MAX_INLINE_RANGES);
  const value = isCostly ? writeByEntry(writer, operand, layout, test) : local(test(writer, operand));
  return { form: 'test', isNull: operand.isNull, value };
}

function writeSetTest(writer: LoopWriter, set: ValueSet, operand: LoopOperand, layout: Layout): I32 {
  if (operand.form === 'integer' || operand.form === 'test') {
    const test = writeIntegerTest(writer, set, asInteger(operand), layout);
    if (test) return test;
  }
  const excluded = complement(set);
  if (excluded.length > 0 && excluded.every(isPoint) && !set.every(isPoint))
    return writeSetTest(writer, excluded, operand, layout).xor(1);
  const shortTexts = isString(layout.type) && set.length > 1 ? packedTexts(set) : undefined;
  if (shortTexts) return writeShortTextTest(writer, shortTexts, writer.spanOf(operand));
  const ends = new RangeEnds(writer, set, layout.type);
  if (set.length <= MAX_INLINE_RANGES) return anyHolds(set.map((range, i) => ends.writeRangeTest(operand, range, i)));
  if (!set.every(isPoint)) return ends.writeSearch(operand);
  const isFound = local(ends.writeHashTest(operand));
  when(isFound, () => isFound.set(ends.writeSearch(operand)));
  return isFound;
}

/** A word for each value, if the set is a short list of short texts: its bytes, and in the top one their number. */
function packedTexts(set: ValueSet): bigint[] | undefined {
  if (set.length > MAX_PACKED_TEXTS || !set.every(isPoint)) return undefined;
  const texts = set.map(({ low }) => low as string);
  if (texts.some((text) => Buffer.byteLength(text) > MAX_PACKED_BYTES)) return undefined;
  return texts.map((text) => {
    const word = Buffer.alloc(8);
    word[MAX_PACKED_BYTES] = word.write(text);
    return word.readBigInt64LE();
  });
}

function writeShortTextTest(writer: LoopWriter, words: readonly bigint[], { address, length }: ByteSpan): I32 {
  const bytes = load.i64(address).and(lowBytes(length));
  const word = local(bytes.or(length.toI64().shl(8 * MAX_PACKED_BYTES)));
  return local(anyHolds(words.map((each) => word.eq(writer.i64(each)))).and(length.le(MAX_PACKED_BYTES)));
}

function anyHolds(tests: readonly I32[]): I32 {
  return tests.reduce((any, test) => any.or(test), constant('i32', 0));
}

/** The low and then the high end of each range of a set, for a loop to compare with. */
class RangeEnds {
  private readonly writer: LoopWriter;
  private readonly set: ValueSet;
  private readonly layout: Layout;
  private readonly ends: Vector;

  constructor(writer: LoopWriter, set: ValueSet, type: SqlType) {
    this.writer = writer;
    this.set = set;
    // The set's bounds may lie outside the operand's type, so exact values are compared in a type that holds every
    // bound.
    const fits = !isString(type) && set.every(({ low, high }) => fitsBigint(low) && fitsBigint(high));
    this.layout = layoutOfType(isFloat(type) || isString(type) ? type : fits ? BIGINT : HUGE, false);
    const ends = isFloat(type)
      ? vectorOf(
          set.flatMap(({ low, high }) => [low, high]),
          type,
        )
      : endsAsBytes(set);
    this.ends = { ...ends, nulls: null };
  }

  writeRangeTest(operand: LoopOperand, range: ValueRange, place: number): I32 {
    const { writer } = this;
    const { low, lowIncluded, high, highIncluded } = range;
    const end = (side: number): LoopOperand => this.end(constant('i32', 2 * place + side));
    if (isPoint(range)) return local(writeComparison(writer, '=', operand, end(0)));
    const above =
      low === null ? constant('i32', 1) : writeComparison(writer, lowIncluded ? '>=' : '>', operand, end(0));
    return local(
      high === null ? above : above.and(writeComparison(writer, highIncluded ? '<=' : '<', operand, end(1))),
    );
  }

  /**
   * Binary-searches for the number of range ends that lie below the operand. The operand is in the set if that is odd.
   */
  writeSearch(operand: LoopOperand): I32 {
    const { writer, set } = this;
    // A value passes a low end that is included, or a high end that is not, by equalling it.
    const passing = writer.array(Uint8Array.from(set.flatMap((range) => [+range.lowIncluded, +!range.highIncluded])));
    const first = local(writer.i32(set[0].low === null ? 1 : 0));
    const last = local(writer.i32(2 * set.length - (set[set.length - 1].high === null ? 1 : 0)));
    repeatWhile(first.lt(last), () => {
      const middle = local(first.add(last).shr(1));
      const end = this.end(middle);
      const isEqual = local(writeComparison(writer, '=', operand, end));
      const hasPassed = local(writeComparison(writer, '>', operand, end).or(isEqual.and(load.u8(passing.add(middle)))));
      first.set(select(hasPassed, middle.add(1), first));
      last.set(select(hasPassed, last, middle));
    });
    return first.and(1);
  }

  /** For a set of single values: a quick test that rules out most values that are not in it. */
  writeHashTest(operand: LoopOperand): I32 {
    const { writer, ends, layout, set } = this;
    const { words, shift } = hashBitsFor(set.length, (length) => new Int32Array(length));
    const isText = isString(layout.type);
    const placeOf = (inner: LoopWriter, value: LoopOperand): I32 =>
      local(writeHash([{ operand: value, isText }]).shr(inner.i32(shift)));
    new Loop('hashList', new LayoutScope(), [], (inner, bits) =>
      inner.forEachRow((row) => setBit(bits, placeOf(inner, inner.element(ends, local(row.shl(1)), layout)))),
    ).run(frameOfRows(set.length), updated(words));
    return writeBitAt(writer.array(words), placeOf(writer, operand));
  }

  private end(place: I32): LoopOperand {
    return this.writer.element(this.ends, place, this.layout);
  }
}

const HUGE: SqlType = { kind: 'largeint' };
const INT64 = typeBounds(BIGINT);

function fitsBigint(end: ValueRange['low']): boolean {
  return end === null || ((end as Exact) >= INT64.min && (end as Exact) <= INT64.max);
}

/** The set's whole numbers within some bounds. */
function intervalsOf(set: ValueSet, bounds: Bounds<Exact>): Bounds<Exact>[] {
  const intervals: Bounds<Exact>[] = [];
  for (const { low, lowIncluded, high, highIncluded } of set) {
    const first = low === null ? bounds.min : addExact(low as Exact, lowIncluded ? 0 : 1);
    const last = high === null ? bounds.max : addExact(high as Exact, highIncluded ? 0 : -1);
    const min = compareScalars(first, bounds.min) < 0 ? bounds.min : first;
    const max = compareScalars(last, bounds.max) > 0 ? bounds.max : last;
    if (min <= max) intervals.push({ min, max });
  }
  return intervals;
}

/** Undefined if the set has many ranges, far apart. */
function writeIntegerTest(writer: LoopWriter, set: ValueSet, value: I64, { min, max }: Layout): I32 | undefined {
  const bounds = { min: Number.isSafeInteger(min) ? min : INT64.min, max: Number.isSafeInteger(max) ? max : INT64.max };
  const intervals = intervalsOf(set, bounds);
  if (intervals.length <= MAX_INLINE_RANGES) {
    const widthOf = (interval: Bounds<Exact>): bigint => BigInt(interval.max) - BigInt(interval.min);
    return anyHolds(intervals.map((each) => value.sub(writer.i64(each.min)).le(writer.i64(widthOf(each)))));
  }
  const included = bitTableOf(intervals);
  if (included) return writeBitTest(writer, included, value);
  const excluded = bitTableOf(intervalsOf(complement(set), bounds));
  return excluded && writeBitTest(writer, excluded, value).xor(1);
}

function bitTableOf(intervals: readonly Bounds<Exact>[]): BitTable | undefined {
  const [min, max] = [intervals.at(0)?.min, intervals.at(-1)?.max];
  if (typeof min !== 'number' || typeof max !== 'number' || max - min >= MAX_BIT_TABLE_SPAN) return undefined;
  const words = new Int32Array(((max - min) >>> 5) + 1);
  for (const interval of intervals as readonly Bounds<number>[]) {
    for (let bit = interval.min - min; bit <= interval.max - min; bit++) words[bit >>> 5] |= 1 << bit;
  }
  return { min, max, words };
}
