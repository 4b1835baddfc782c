import { BumpAllocator } from '../../../core/bump-allocator.js';
import type { Allocate } from '../../../core/vector-ops.js';

/** Room for the row numbers of a dozen joins. Pages are touched, and so made real, only as they are used. */
const SCRATCH_BYTES = 16 << 20;
/** Room for one page of each column of most scans. */
const PAGES_BYTES = 32 << 20;

/** One thread's stack of arrays that live only while a frame passes down a pipeline. */
export class Scratch extends BumpAllocator {
  private pages: BumpAllocator | undefined;

  constructor() {
    super(new ArrayBuffer(SCRATCH_BYTES));
  }

  /** For a scan's pages that are not cached. Any step may be first to read one, so they cannot go on the stack. */
  readonly allocatePage: Allocate = (type, length) => {
    this.pages ??= new BumpAllocator(new ArrayBuffer(PAGES_BYTES));
    return this.pages.allocate(type, length);
  };

  freePages(): void {
    if (this.pages) this.pages.used = 0;
  }
}
