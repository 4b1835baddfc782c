// The parts of kernels that read numbers from text, eight digits at a step. Each moves `at` past what it reads, and
// calls `giveUp` to leave a spelling to the general rules.
import { eachByte } from '../../core/wasm/byte-kernels.js';
import { declare, local, loop, type Variable, when } from '../../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, int64, load, select, without } from '../../core/wasm/values.js';
import { LOWER_CASE, MINUS, PLUS, ZERO } from '../ascii.js';
import { POWERS, productError } from '../exact-product.js';
import { floatPower, MOST_DIGITS, MOST_EXPONENT, powerRest, wholePower } from '../powers-of-ten.js';

export interface TextCursor {
  readonly at: Variable<I32>;
  giveUp(test: I32): void;
}

/** How a column's numbers are written. See `ScanTarget`. */
export interface NumberStyle {
  readonly mark: I32;
  readonly lossless: I32;
  readonly isReal: I32;
}

/** Takes text that is XORed with '0'. Adding 6 to a digit then sets none of its upper four bits, and those are kept. */
export function nonDigits(word: I64): I64 {
  return word.add(eachByte(6)).or(word).and(eachByte(0xf0));
}

/** The number that a word spells, with a digit's value in each byte and the highest place first. */
function joinDigits(digits: I64): I64 {
  const pairs = digits.mul(0x0a_01).shr(8).and(int64(0x00ff_00ff_00ff_00ffn));
  const fours = pairs.mul(0x64_0001).shr(16).and(0xffff_0000_ffff);
  return fours.mul(0x2710_0000_0001).shr(32);
}

/** Appends any digits to `value`, which is unsigned, and gives their count. */
export function scanDigits({ at, giveUp }: TextCursor, value: Variable<I64>): I32 {
  const first = local(at);
  const [word, others] = [declare('i64'), declare('i64')];
  // Whole words step by a constant, so the next is loaded without waiting for this one to be counted.
  loop((leaveIf) => {
    word.set(load.i64(at).xor(eachByte(ZERO)));
    others.set(nonDigits(word));
    leaveIf(others.ne(0));
    giveUp(value.ge(POWERS[MOST_DIGITS - 8]));
    value.set(value.mul(1e8).add(joinDigits(word)));
    at.set(at.add(8));
  });
  const count = local(others.ctz().toI32().shr(3));
  when(value.ge(POWERS[MOST_DIGITS - 7]), () => giveUp(value.ge(wholePower(count.mul(-1).add(MOST_DIGITS)))));
  // A shift by all 64 bits would do nothing, so it is made in two.
  const last = word.shl(8).shl(count.xor(7).shl(3).toI64());
  value.set(value.mul(wholePower(count)).add(joinDigits(last)));
  at.set(at.add(count));
  return local(at.sub(first));
}

/** Digits with perhaps a sign and a decimal mark. */
export interface SignedDigits {
  readonly isNegative: I32;
  /** All its digits as one unsigned number. */
  readonly digits: I64;
  readonly decimals: I32;
}

/** With `refusesZeros`, it gives up on such as 007. */
export function scanNumeral(cursor: TextCursor, mark: I32 | undefined, refusesZeros: I32 | number): SignedDigits {
  const { at, giveUp } = cursor;
  const isNegative = local(load.u8(at).eq(MINUS));
  at.set(at.add(isNegative));
  const startsWithZero = local(load.u8(at).eq(ZERO));
  const digits = local(constant('i64', 0));
  const whole = scanDigits(cursor, digits);
  refuseWhole(cursor, whole, startsWithZero.and(refusesZeros));
  const decimals = local(0);
  if (mark) {
    when(load.u8(at).eq(mark), () => {
      at.set(at.add(1));
      decimals.set(scanDigits(cursor, digits));
      giveUp(decimals.eq(0));
    });
  }
  return { isNegative, digits, decimals };
}

/** As `scanNumeral`, for one that should stop at `end`. Up to eight bytes are read as one word, with no loop. */
export function readNumeral(cursor: TextCursor, end: I32, mark: I32 | undefined, refusesZeros: I32): SignedDigits {
  const { at, giveUp } = cursor;
  const [isNegative, digits, decimals] = [local(0), declare('i64'), local(0)];
  const readShort = (): void => {
    const word = local(load.i64(at).xor(eachByte(ZERO)));
    isNegative.set(word.and(0xff).eq(MINUS ^ ZERO));
    word.set(word.shr(isNegative.shl(3).toI64()));
    const startsWithZero = local(word.and(0xff).eq(0));
    const whole = local(end.sub(at).sub(isNegative));
    word.set(word.shl(whole.mul(-8).toI64()));
    const others = local(nonDigits(word));
    const closeUp = (point: I32): void => {
      const place = local(others.ctz().and(-8));
      const below = local(constant('i64', 1).shl(place).sub(1));
      giveUp(word.shr(place).toI32().and(0xff).ne(point.xor(ZERO)));
      giveUp(others.shr(place).gt(0xff));
      word.set(
        word
          .and(below)
          .shl(8)
          .or(without(word, below.shl(8).or(0xff))),
      );
      decimals.set(place.toI32().shr(3).xor(7));
      whole.set(whole.sub(decimals).sub(1));
      giveUp(decimals.eq(0));
    };
    if (mark) when(others.ne(0), () => closeUp(mark));
    else giveUp(others.ne(0));
    refuseWhole(cursor, whole, startsWithZero.and(refusesZeros));
    digits.set(joinDigits(word));
    at.set(end);
  };
  when(end.sub(at).sub(1).lt(8), readShort, () => {
    const long = scanNumeral(cursor, mark, refusesZeros);
    isNegative.set(long.isNegative);
    digits.set(long.digits);
    decimals.set(long.decimals);
  });
  return { isNegative, digits, decimals };
}

/** Gives up unless there are digits before the mark, and just one if it must be `alone`. */
function refuseWhole({ giveUp }: TextCursor, count: I32, alone: I32): void {
  giveUp(count.sub(1).gt(alone.sub(1).shr(1)));
}

const LETTER_E = 0x65;
/** A double holds any number below this, and gives its digits back. */
const SHORT_DIGITS = 1e15;
/** A REAL's range reaches past this power of ten, either way. */
const REAL_EXPONENT = 37;

/** The double that is nearest to the text. */
export function scanDouble(cursor: TextCursor, { mark, lossless, isReal }: NumberStyle): F64 {
  const { at, giveUp } = cursor;
  const { isNegative, digits, decimals } = scanNumeral(cursor, mark, 1);
  const exponent = local(decimals.mul(-1));
  when(load.u8(at).or(LOWER_CASE).eq(LETTER_E), () => {
    const sign = local(load.u8(at, 1));
    const isSigned = local(sign.eq(MINUS).or(sign.eq(PLUS)));
    at.set(at.add(isSigned).add(1));
    const written = local(constant('i64', 0));
    giveUp(scanDigits(cursor, written).sub(1).ge(3));
    // With neither a point nor a sign it may be a code, such as 7E2.
    giveUp(isSigned.or(decimals).eq(0).and(lossless));
    exponent.set(exponent.add(select(sign.eq(MINUS), written.mul(-1), written).toI32()));
  });
  giveUp(isReal.and(exponent.add(REAL_EXPONENT).gt(2 * REAL_EXPONENT - MOST_DIGITS)));
  const value = declare('f64');
  const places = local(exponent.mul(-1));
  // With both sides exact, one division rounds correctly.
  when(
    digits.lt(SHORT_DIGITS).and(places.lt(POWERS.length)),
    () => value.set(digits.toF64().div(floatPower(places))),
    () => value.set(scaleLong(cursor, digits, exponent, lossless)),
  );
  return value.bits().or(isNegative.toI64().shl(63)).asF64();
}

/** Of 64 bits, those that a double has no room for. */
const SPARE_BITS = 11;
/** More than the error of the product below, as a share of it. */
const PRODUCT_MARGIN = 2 ** -90;
/** And as a share of its last digit. */
const DIGIT_MARGIN = 1e-6;

/**
 * The double nearest to `digits` times a power of ten, each of which is held as the sum of two doubles. It gives up if
 * that is too close to call, or, with `lossless`, if the double would not give the digits back.
 */
function scaleLong({ giveUp }: TextCursor, digits: I64, exponent: I32, lossless: I32): F64 {
  giveUp(exponent.add(MOST_EXPONENT).gt(2 * MOST_EXPONENT));
  const upper = local(
    digits
      .shr(SPARE_BITS)
      .toF64()
      .mul(2 ** SPARE_BITS),
  );
  const lower = local(digits.and(2 ** SPARE_BITS - 1).toF64());
  const rounded = local(upper.add(lower));
  const rest = lower.sub(rounded.sub(upper));
  const power = local(floatPower(exponent));
  const product = local(rounded.mul(power));
  const correction = local(productError(rounded, power).add(rounded.mul(powerRest(exponent)).add(rest.mul(power))));
  const margin = local(product.mul(PRODUCT_MARGIN));
  const value = local(product.add(correction.add(margin)));
  giveUp(value.ne(product.add(correction.sub(margin))));
  const error = correction.sub(value.sub(product)).abs();
  giveUp(error.gt(power.mul(0.5 - DIGIT_MARGIN)).and(lossless));
  return value;
}
