// Memory that a loop takes as it runs, for values whose size is not known ahead.
import type { KernelArrays } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { local } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';

const BLOCK_BYTES = 1 << 16;

const takeBytes = new Kernel('takeBytes', ['i32'], 'i32');

/** All that it gives out belongs to the `KernelArrays` of the loop that is running, and is freed with them. */
export class LoopMemory {
  private arrays: KernelArrays | undefined;
  private next = 0;
  private end = 0;

  constructor(machine: Machine) {
    machine.provide(takeBytes, (bytes) => this.take(bytes));
  }

  /** Called before each run of a loop. */
  drawOn(arrays: KernelArrays): void {
    this.arrays = arrays;
    this.next = this.end = 0;
  }

  private take(bytes: number): number {
    if (bytes > this.end - this.next) {
      const block = (this.arrays as KernelArrays).allocate(Uint8Array, Math.max(bytes, BLOCK_BYTES));
      this.next = block.byteOffset;
      this.end = this.next + block.length;
    }
    this.next += bytes;
    return this.next - bytes;
  }
}

/** The address of that many bytes. */
export function writeTake(bytes: I32): I32 {
  // The function must be there before the loop is linked.
  currentMachine().local(LoopMemory);
  return local(takeBytes.call(bytes));
}
