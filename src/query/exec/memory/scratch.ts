import { endLoan } from '../../../core/memory/end-loan.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { SLAB_BYTES } from '../../../core/wasm/heap.js';
import { type Machine, machineFor, paddedSize } from '../../../core/wasm/machine.js';
import type { Owner } from '../../../core/wasm/space.js';

/** A stretch of the stack, from `start` up to `end`, and where it lies. */
interface Block {
  readonly start: number;
  readonly end: number;
  readonly address: number;
}

/** Arrays in the memory of kernels that are freed in the reverse of their order. Their content is arbitrary. */
class ArrayStack {
  private readonly machine: Machine;
  private readonly owner: Owner;
  private blocks: Block[] = [];
  private top = 0;

  constructor({ memory }: ThreadContext) {
    this.machine = machineFor(memory.shared.heap);
    this.owner = memory.shared.owner;
  }

  /** Setting this back to an earlier value frees all that was allocated since. */
  get used(): number {
    return this.top;
  }

  set used(earlier: number) {
    for (const { start, end, address } of this.blocks)
      endLoan(this.machine.buffer, address + Math.max(earlier - start, 0), address + Math.min(this.top, end) - start);
    this.top = earlier;
  }

  readonly allocate: Allocate = (type, length) => {
    const size = paddedSize(length * type.BYTES_PER_ELEMENT);
    const { start, address } = this.blockWithRoom(size);
    const at = Math.max(start, this.top);
    this.top = at + size;
    return new type(this.machine.buffer, address + at - start, length);
  };

  /** Gives the memory back. The stack may be used again. */
  release(): void {
    this.used = 0;
    for (const { start, end, address } of this.blocks) this.machine.heap.space.free(address, end - start, this.owner);
    this.blocks = [];
  }

  private blockWithRoom(size: number): Block {
    const { blocks, top } = this;
    for (const block of blocks) if (Math.max(block.start, top) + size <= block.end) return block;
    // The next page's array is likely to be about as large, and should fit too.
    const bytes = Math.ceil((size * 9) / 8 / SLAB_BYTES) * SLAB_BYTES;
    const start = blocks.at(-1)?.end ?? 0;
    const block = { start, end: start + bytes, address: this.machine.heap.takeBlock(bytes, this.owner, 'the query') };
    blocks.push(block);
    return block;
  }
}

/** The arrays that live only while a frame passes down a pipeline. Whoever makes one must `release` it. */
export class Scratch extends ArrayStack {
  private readonly pages: ArrayStack;
  /** For what a scan reads, until `freePages`. Any step may be first to read a column, so these have their own stack. */
  readonly allocatePage: Allocate;

  constructor(context: ThreadContext) {
    super(context);
    this.pages = new ArrayStack(context);
    this.allocatePage = this.pages.allocate;
  }

  freePages(): void {
    this.pages.used = 0;
  }

  override release(): void {
    super.release();
    this.pages.release();
  }
}
