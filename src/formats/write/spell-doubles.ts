// Spells a column of doubles as `formatValue` would: with the fewest digits that read back as the same double.
import { eightDigits } from '../../core/vectors/encode-elements.js';
import type { NumberVector } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew } from '../../core/vectors/vector-ops.js';
import { filled } from '../../core/wasm/arrays.js';
import { eachByte } from '../../core/wasm/byte-kernels.js';
import { Kernel } from '../../core/wasm/kernel.js';
import { currentMachine } from '../../core/wasm/machine.js';
import { byItems, callInStretches, MIN_KERNEL_ROWS } from '../../core/wasm/number-kernels.js';
import { block, forRange, local, store, when } from '../../core/wasm/statements.js';
import { blend, constant, type F64, type I32, type I64, int64, load, select } from '../../core/wasm/values.js';
import { MINUS, POINT, ZERO } from '../ascii.js';
import { MARGIN, productError } from '../exact-product.js';
import { floatPower, preparePowers } from '../powers-of-ten.js';

/** Each row has room for the longest spelling, and then a byte for its length. */
const SLOT_WORDS = 6;
const SLOT_BYTES = 4 * SLOT_WORDS;

const DIGITS = 17;

/** A number of exactly `DIGITS` digits, of which `scale` are decimals. */
interface Scaled {
  readonly digits: I64;
  readonly scale: I32;
}

/**
 * Scales the value exactly to 17 digits, and rounds it to 15, 16 or 17, whichever first stays within half the gap to
 * its neighbours. Gives up if that is too close to call.
 */
function shortest(magnitude: F64, giveUp: (test: I32) => void): Scaled {
  const exponent = local(magnitude.bits().shr(52));
  // 1233 / 4096 is just under log10(2).
  const scale = local(constant('i32', DIGITS - 1).sub(exponent.toI32().sub(1023).mul(1233).shrS(12)));
  scale.set(scale.sub(magnitude.mul(floatPower(scale)).ge(10 ** DIGITS)));
  const power = local(floatPower(scale));
  const whole = local(magnitude.mul(power).toI64());
  const lastTwo = local(whole.rem(100));
  const low = local(lastTwo.toF64().add(productError(magnitude, power)));
  const halfGap = local(exponent.sub(53).shl(52).asF64().mul(power));
  const [rounded, isDoubtful] = [local(constant('i64', 0)), local(1)];
  // How many digits a value needs is random, so all three are tried with no branch.
  for (const unit of [1, 10, 100]) {
    const nearest = local(
      low
        .mul(1 / unit)
        .nearest()
        .mul(unit),
    );
    const error = local(nearest.sub(low).abs());
    const fits = local(error.le(halfGap.add(1000 * MARGIN)));
    const isClose = error.gt(halfGap.sub(1000 * MARGIN)).or(error.gt(unit / 2 - 1000 * MARGIN));
    rounded.set(blend(fits, nearest.toI64(), rounded));
    isDoubtful.set(blend(fits, isClose, isDoubtful));
  }
  const digits = local(whole.sub(lastTwo).add(rounded));
  giveUp(isDoubtful.or(digits.sub(int64(10n ** 16n)).ge(int64(9n * 10n ** 16n))));
  return { digits, scale };
}

/** Gives the length. It writes well past that. */
function writeScaled({ digits, scale }: Scaled, to: I32): I32 {
  const upper = local(digits.div(1e8));
  const first = local(upper.toI32().div(1e8));
  const middle = local(eightDigits(upper.sub(first.toI64().mul(1e8))));
  const last = local(eightDigits(digits.sub(upper.mul(1e8))));
  const zeroBits = select(last.eq(0), middle.clz().add(64), last.clz());
  const significant = local(constant('i32', DIGITS).sub(zeroBits.toI32().shr(3)));
  const writeDigits = (at: I32): void => {
    store.u8(at, first.add(ZERO));
    store.i64(at, middle.or(eachByte(ZERO)), 1);
    store.i64(at, last.or(eachByte(ZERO)), 9);
  };
  const wholeDigits = local(constant('i32', DIGITS).sub(scale));
  const length = local(0);
  const writeLarge = (): void => {
    writeDigits(to);
    const point = local(to.add(wholeDigits));
    store.v128(point, load.v128(point), 1);
    store.u8(point, POINT);
    length.set(select(significant.gt(wholeDigits), significant.add(1), wholeDigits));
  };
  const writeSmall = (): void => {
    store.i64(to, eachByte(ZERO));
    store.u8(to, POINT, 1);
    length.set(constant('i32', 2).sub(wholeDigits));
    writeDigits(local(to.add(length)));
    length.set(length.add(significant));
  };
  when(wholeDigits.gtS(0), writeLarge, writeSmall);
  return length;
}

/** A value that takes an exponent, or is too close to call, gets the length 0. */
const spellKernel = byItems(
  (items) =>
    new Kernel(`spellDoubles_${items.name}`, ['i32', 'i32', 'i32'], null, (count, values, slot) =>
      forRange(0, count, 1, (row) => {
        const value = local(items.getFloat(values, row));
        const length = local(value.bits().eq(0));
        store.u8(slot, ZERO);
        block((giveUp) => {
          const magnitude = local(value.abs());
          giveUp(magnitude.ge(1e-4).and(magnitude.lt(1e15)).eq(0));
          const scaled = shortest(magnitude, giveUp);
          const isNegative = local(value.lt(0));
          store.u8(slot, MINUS);
          length.set(writeScaled(scaled, local(slot.add(isNegative))).add(isNegative));
        });
        store.u8(slot, length, SLOT_BYTES - 1);
        slot.set(slot.add(SLOT_BYTES));
      }),
    ),
);

/** Spells the values for `writeSpelled`. */
export function spellDoubles({ values, length }: NumberVector, allocate: Allocate = allocateNew): Int32Array {
  const slots = allocate<Int32Array>(Int32Array, SLOT_WORDS * length);
  if (length < MIN_KERNEL_ROWS) return slots.fill(0);
  preparePowers(currentMachine());
  callInStretches(spellKernel(values), length, [], (start, end) => [
    values.subarray(start, end),
    filled(slots.subarray(SLOT_WORDS * start, SLOT_WORDS * end)),
  ]);
  return slots;
}

/** Returns the end offset, and writes a little past it. Returns -1 for a value that is left to `formatValue`. */
export function writeSpelled(slots: Int32Array, row: number, out: DataView, at: number): number {
  const first = SLOT_WORDS * row;
  for (let word = 0; word < SLOT_WORDS; word++) out.setInt32(at + 4 * word, slots[first + word], true);
  const length = slots[first + SLOT_WORDS - 1] >>> 24;
  return length === 0 ? -1 : at + length;
}
