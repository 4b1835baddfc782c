import { Kernel, threadField } from '../../core/wasm/kernel.js';
import type { Machine } from '../../core/wasm/machine.js';
import { finish, local, store, when } from '../../core/wasm/statements.js';
import { constant, type I32 } from '../../core/wasm/values.js';
import { preparePowers } from '../powers-of-ten.js';
import { scanDouble } from './scan-numbers.js';

/** Longer text is cut, and so does not end where its field does. */
const COPIED_BYTES = 32;

const TEXT = threadField(COPIED_BYTES + 16);
const VALUE = threadField(8);

/** Gives the length of the number in `TEXT`, or 0. */
const scanKernel = new Kernel('scanDouble', ['i32', 'i32', 'i32'], 'i32', (mark, lossless, isReal) => {
  const at = local(TEXT.address);
  store.u8(at, 0, COPIED_BYTES);
  const giveUp = (test: I32): void => when(test, () => finish(constant('i32', 0)));
  store.f64(VALUE.address, scanDouble({ at, giveUp }, { mark, lossless, isReal }));
  return at.sub(TEXT.address);
});

/** Reads one double at a time, from text that kernels cannot address. */
export class FloatScanner {
  private readonly machine: Machine;
  private readonly text: Int32Array;
  /** Holds what the last `scan` read. */
  readonly value: Float64Array;

  constructor(machine: Machine) {
    preparePowers(machine);
    this.machine = machine;
    this.text = new Int32Array(machine.buffer, machine.base + TEXT.offset, COPIED_BYTES / 4);
    this.value = new Float64Array(machine.buffer, machine.base + VALUE.offset, 1);
  }

  /** The length of the number that starts at `from`, or 0. */
  scan(view: DataView, from: number, mark: number, lossless: boolean, isReal: boolean): number {
    const { text } = this;
    for (let i = 0; i < COPIED_BYTES / 4; i++) text[i] = view.getInt32(from + 4 * i, true);
    return this.machine.use(scanKernel)(mark, +lossless, +isReal);
  }
}
