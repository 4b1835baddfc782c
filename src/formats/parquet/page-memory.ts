import { copyBytes } from '../../core/bytes.js';
import { checkVectorBytes } from '../../core/vectors/vector.js';
import { currentMachine, paddedSize } from '../../core/wasm/machine.js';

const PURPOSE = 'a Parquet page';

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
      this.address = heap.takeBlock(paddedSize(length), owner, PURPOSE);
      this.size = paddedSize(length);
    }
    return new Uint8Array(buffer, this.address, length);
  }

  /** For a page that comes in pieces: `kept`, which is empty or lies in this memory, and then `added`. */
  extend(kept: Uint8Array, added: Uint8Array): Uint8Array {
    const { heap, owner, buffer, bytes } = this.machine;
    const length = kept.length + added.length;
    checkVectorBytes(length);
    if (paddedSize(length) > this.size) {
      const size = paddedSize(length + kept.length);
      const address = heap.takeBlock(size, owner, PURPOSE);
      copyBytes(kept, 0, kept.length, bytes, address);
      this.release();
      [this.address, this.size] = [address, size];
    } else if (kept.byteOffset !== this.address)
      bytes.copyWithin(this.address, kept.byteOffset, kept.byteOffset + kept.length);
    copyBytes(added, 0, added.length, bytes, this.address + kept.length);
    return new Uint8Array(buffer, this.address, length);
  }

  release(): void {
    if (this.size > 0) this.machine.heap.space.free(this.address, this.size, this.machine.owner);
    this.size = 0;
  }
}
