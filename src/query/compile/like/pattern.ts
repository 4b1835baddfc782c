import { copyBytes } from '../../../core/bytes.js';
import { spend } from '../../../core/threads/work-meter.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { filled, type KernelArrays, withKernelArrays } from '../../../core/wasm/arrays.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { flagMatches, reportWork } from './kernel.js';
import { encodePattern } from './program.js';

/** Nanoseconds to encode one character of a pattern. */
const ENCODING_COST = 40;
/** The most text and offsets for one call of the kernel. It bounds what is copied, and the time between checkpoints. */
const PIECE_BYTES = 1 << 18;

/** A LIKE or ILIKE pattern matched against UTF-8. The time is at worst the product of the two lengths, and is metered. */
export class LikePattern {
  /** What `flagEntries` costs for an entry, where a call of `matches` costs 1. */
  readonly bulkCost = 1 / 16;
  private readonly program: Uint8Array;
  private readonly machine = currentMachine();

  constructor(source: string, ignoreCase: boolean) {
    spend(source.length * ENCODING_COST);
    this.program = encodePattern(source, ignoreCase);
    this.machine.provide(reportWork, spendUnsigned);
  }

  matches(bytes: Uint8Array, start: number, end: number): boolean {
    const { machine } = this;
    return withKernelArrays(machine, (arrays) => {
      // Two offsets, and then the flag.
      const offsets = arrays.reserve(9);
      machine.words[offsets >> 2] = start;
      machine.words[(offsets >> 2) + 1] = end;
      this.run(arrays, bytes, start, end, offsets, 1, offsets + 8);
      return machine.bytes[offsets + 8] === 1;
    });
  }

  /** Sets `flags[i]` to 1 or 0 for each entry. */
  flagEntries(vector: BytesVector, flags: Uint8Array): void {
    if (vector.length > 0) this.flagRange(vector, 0, vector.length, flags);
  }

  private flagRange(vector: BytesVector, first: number, end: number, flags: Uint8Array): void {
    const { bytes, offsets } = vector;
    const count = end - first;
    if (count > 1 && offsets[end] - offsets[first] + 4 * count > PIECE_BYTES) {
      const middle = first + (count >> 1);
      this.flagRange(vector, first, middle, flags);
      this.flagRange(vector, middle, end, flags);
      return;
    }
    withKernelArrays(this.machine, (arrays) => {
      const offsetsAt = arrays.addressOf(offsets.subarray(first, end + 1));
      const flagsAt = arrays.pass(filled(flags.subarray(first, end))) as number;
      this.run(arrays, bytes, offsets[first], offsets[end], offsetsAt, count, flagsAt);
    });
  }

  /** The `count` texts lie from `start` to `end`. `offsets` and `flags` are addresses. */
  private run(
    arrays: KernelArrays,
    bytes: Uint8Array,
    start: number,
    end: number,
    offsets: number,
    count: number,
    flags: number,
  ): void {
    const { machine, program } = this;
    spend(program.length + (end - start) + count);
    const text = machine.holds(bytes) ? bytes.byteOffset : copyIn(arrays, bytes, start, end) - start;
    machine.use(flagMatches)(copyIn(arrays, program, 0, program.length), text, offsets, count, flags);
  }
}

function copyIn(arrays: KernelArrays, bytes: Uint8Array, start: number, end: number): number {
  const address = arrays.reserve(end - start);
  copyBytes(bytes, start, end, arrays.machine.bytes, address);
  return address;
}

/** A kernel's i32 arrives signed. */
function spendUnsigned(nanoseconds: number): number {
  spend(nanoseconds >>> 0);
  return 0;
}
