import { BumpAllocator } from '../../../core/bump-allocator.js';
import type { ThreadContext } from '../../../core/tasks.js';
import type { Allocate } from '../../../core/vector-ops.js';
import { HeapStack, machineFor } from '../../../core/wasm/machine.js';

/** Room for the row numbers of a dozen joins. Pages are touched, and so made real, only as they are used. */
const SCRATCH_BYTES = 16 << 20;
/** Room for one page of each column of most scans: as much for numbers, and for text. */
const PAGES_BYTES = 32 << 20;

/** One thread's stack of arrays that live only while a frame passes down a pipeline. */
export class Scratch extends BumpAllocator {
  private readonly decoded: HeapStack | undefined;
  private others: BumpAllocator | undefined;

  /** Without a context it takes none of the thread's own memory, and so may be used across awaits. */
  constructor(context?: ThreadContext) {
    super(new ArrayBuffer(SCRATCH_BYTES));
    this.decoded = context && machineFor(context.memory.shared.heap).local(HeapStack);
  }

  /**
   * For what a scan reads, until `freePages`. Any step may be first to read a column, so these cannot go on the stack.
   * They are in the memory of kernels if they fit, which spares a copy.
   */
  readonly allocatePage: Allocate = (type, length) => {
    const { decoded } = this;
    const bytes = length * type.BYTES_PER_ELEMENT;
    if (decoded && decoded.used < PAGES_BYTES && decoded.canSpare(bytes)) {
      return new type(decoded.machine.buffer, decoded.push(bytes), length);
    }
    this.others ??= new BumpAllocator(new ArrayBuffer(PAGES_BYTES));
    return this.others.allocate(type, length);
  };

  freePages(): void {
    this.decoded?.clear();
    if (this.others) this.others.used = 0;
  }
}
