// Arrays of one byte a row, each 0 or 1, as a vector's NULLs are.
import { callKernel, filled } from '../wasm/arrays.js';
import { lowBytes } from '../wasm/byte-kernels.js';
import { Kernel } from '../wasm/kernel.js';
import { callInStretches } from '../wasm/number-kernels.js';
import { forRange, local, store } from '../wasm/statements.js';
import { type I32, type I64, int64, load } from '../wasm/values.js';

/** Multiplying by these gathers a word's eight flags in its top byte: as their sum, and as a bit each. */
const TO_SUM = 0x0101_0101_0101_0101n;
const TO_BITS = 0x0102_0408_1020_4080n;

function gathered(flags: I64, factor: bigint): I32 {
  return flags.mul(int64(factor)).shr(56).toI32();
}

/** Visits `count` flags a word at a time. In the last word, those past the end are 0. */
function forEachWord(count: I32, wordAt: (at: I32) => I64, visit: (word: I64, at: I32) => void): void {
  const whole = local(count.and(-8));
  forRange(0, whole, 8, (at) => visit(wordAt(at), at));
  forRange(whole, count, 8, (at) => visit(wordAt(at).and(lowBytes(local(count.sub(at)))), at));
}

function countingKernel(name: string, counted: (address: I32) => I64): Kernel {
  return new Kernel(name, ['i32', 'i32'], 'i32', (count, flags) => {
    const total = local(0);
    forEachWord(
      count,
      (at) => counted(flags.add(at)),
      (word) => total.set(total.add(gathered(word, TO_SUM))),
    );
    return total;
  });
}

const countKernel = countingKernel('countFlags', load.i64);
const changesKernel = countingKernel('countChanges', (address) => load.i64(address).xor(load.i64(address, 1)));

/** How many of the first `length` are set. */
export function countFlags(flags: Uint8Array, length: number): number {
  return callKernel(countKernel, length, flags.subarray(0, length));
}

/** How many runs of equal flags the first `length` make. There is at least one flag. */
export function countFlagRuns(flags: Uint8Array, length: number): number {
  return 1 + callKernel(changesKernel, length - 1, flags.subarray(0, length));
}

const packKernel = new Kernel('packFlags', ['i32', 'i32', 'i32', 'i32'], null, (count, flip, flags, bits) => {
  const flips = local(flip.toI64().mul(int64(TO_SUM)));
  forEachWord(
    count,
    (at) => load.i64(flags.add(at)).and(int64(TO_SUM)).xor(flips),
    (word, at) => store.u8(bits.add(at.shr(3)), gathered(word, TO_BITS)),
  );
});

/**
 * Fills `bits` with the lowest bit of the first `length` flags, each flipped if `flip` is 1, and then with zeros. The first
 * flag goes to the lowest bit.
 */
export function packFlags(flags: Uint8Array, length: number, flip: 0 | 1, bits: Uint8Array): Uint8Array {
  callInStretches(packKernel, length, [flip], (start, end) => [
    flags.subarray(start, end),
    filled(bits.subarray(start >> 3, (end + 7) >> 3)),
  ]);
  return bits.fill(0, (length + 7) >> 3);
}
