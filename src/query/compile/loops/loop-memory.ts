// Memory that a loop takes as it runs, for values whose size is not known ahead.
import { requireRoom, spend } from '../../../core/threads/work-meter.js';
import type { KernelArrays } from '../../../core/wasm/arrays.js';
import { Kernel, threadField } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine, OVERRUN_BYTES } from '../../../core/wasm/machine.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';

const BLOCK_BYTES = (1 << 18) - OVERRUN_BYTES;

/** The i32 address of the unused part of the current block, and then its length. */
const FREE = threadField(8);

const takeBytes = new Kernel('takeBytes', ['i32'], 'i32');

/** All that it gives out belongs to the `KernelArrays` of the loop that is running, and is freed with them. */
export class LoopMemory {
  private readonly words: Int32Array;
  private readonly free: number;
  private arrays: KernelArrays | undefined;

  constructor(machine: Machine) {
    this.words = machine.words;
    this.free = (machine.base + FREE.offset) >> 2;
    machine.provide(takeBytes, (bytes) => this.take(bytes));
  }

  /** Called before each run of a loop. */
  drawOn(arrays: KernelArrays): void {
    this.arrays = arrays;
    this.words[this.free + 1] = 0;
  }

  /** The address of that many bytes. */
  take(bytes: number): number {
    const { words, free } = this;
    if (bytes >= words[free + 1]) {
      if (bytes > BLOCK_BYTES) requireRoom(bytes);
      // Filling a block takes about a nanosecond a byte.
      spend(Math.max(bytes, BLOCK_BYTES));
      const block = (this.arrays as KernelArrays).allocate(Uint8Array, Math.max(bytes, BLOCK_BYTES));
      words[free] = block.byteOffset;
      words[free + 1] = block.length;
    }
    const address = words[free] >>> 0;
    words[free] += bytes;
    words[free + 1] -= bytes;
    return address;
  }
}

/** As `LoopMemory.take`, which it calls only for a new block. */
export function writeTake(bytes: I32): I32 {
  // The function must be there before the loop is linked.
  currentMachine().local(LoopMemory);
  const address = local(load.i32(FREE.address));
  const room = local(load.i32(FREE.address, 4));
  when(
    bytes.lt(room),
    () => {
      store.i32(FREE.address, address.add(bytes));
      store.i32(FREE.address, room.sub(bytes), 4);
    },
    () => address.set(takeBytes.call(bytes)),
  );
  return address;
}
