import type { ArrayType, NumberArray } from '../../../core/vector.js';
import type { Allocate } from '../../../core/vector-ops.js';
import { alignUp } from './arena.js';

/** Room for the row numbers of a dozen joins. Pages are touched, and so made real, only as they are used. */
const SCRATCH_BYTES = 16 << 20;

/** One thread's stack of arrays that live only while a frame passes down a pipeline. */
export class Scratch {
  private readonly buffer = new ArrayBuffer(SCRATCH_BYTES);
  /** Setting this back to an earlier value frees all that was allocated since. */
  used = 0;

  readonly allocate: Allocate = <A extends NumberArray>(type: ArrayType<A>, length: number): A => {
    const start = this.used;
    const end = start + alignUp(length * type.BYTES_PER_ELEMENT);
    if (end > SCRATCH_BYTES) return new type(length);
    this.used = end;
    return new type(this.buffer, start, length);
  };
}
