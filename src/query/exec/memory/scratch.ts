import { BumpAllocator } from '../../../core/bump-allocator.js';

/** Room for the row numbers of a dozen joins. Pages are touched, and so made real, only as they are used. */
const SCRATCH_BYTES = 16 << 20;

/** One thread's stack of arrays that live only while a frame passes down a pipeline. */
export class Scratch extends BumpAllocator {
  constructor() {
    super(new ArrayBuffer(SCRATCH_BYTES));
  }
}
