import { currentMachine, paddedSize } from '../../core/wasm/machine.js';

/** Holds one column's current page where kernels can read it. Whoever makes one must `release` it. */
export class PageMemory {
  private readonly machine = currentMachine();
  private address = 0;
  private size = 0;

  /** Room for the next page, in place of the last. */
  take(length: number): Uint8Array {
    const { heap, owner, buffer } = this.machine;
    if (paddedSize(length) > this.size) {
      this.release();
      this.address = heap.takeBlock(paddedSize(length), owner, 'a Parquet page');
      this.size = paddedSize(length);
    }
    return new Uint8Array(buffer, this.address, length);
  }

  release(): void {
    if (this.size > 0) this.machine.heap.space.free(this.address, this.size, this.machine.owner);
    this.size = 0;
  }
}
