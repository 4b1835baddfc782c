// Kernels can address only the shared memory. An array that lies elsewhere is copied there for as long as a call takes.
import { bytesOf, copyBytes } from '../bytes.js';
import type { ArrayType, NumberArray } from '../vectors/vector.js';
import type { Kernel } from './kernel.js';
import { currentMachine, type Machine, OVERRUN_BYTES } from './machine.js';
import { UNIT_BYTES } from './space.js';

/** An array that a kernel writes. */
export interface Written {
  readonly written: ArrayBufferView;
  readonly isRead: boolean;
}

/** For an array whose content the kernel replaces. What it leaves unwritten becomes arbitrary. */
export function filled(array: ArrayBufferView): Written {
  return { written: array, isRead: false };
}

/** For an array that the kernel both reads and writes. */
export function updated(array: ArrayBufferView): Written {
  return { written: array, isRead: true };
}

/** An array stands for its address, and null for 0. */
export type KernelArgument = number | bigint | ArrayBufferView | Written | null;

/** Runs a kernel on this thread's machine. An i32 that it returns is signed. */
export function callKernel(kernel: Kernel, ...args: KernelArgument[]): number {
  const machine = currentMachine();
  return withKernelArrays(machine, (arrays) =>
    machine.use(kernel)(...(args.map((arg) => arrays.pass(arg)) as number[])),
  );
}

/** The addresses that `work` is given hold until it returns. Then what was written is copied back. */
export function withKernelArrays<T>(machine: Machine, work: (arrays: KernelArrays) => T): T {
  const arrays = new KernelArrays(machine);
  try {
    const result = work(arrays);
    arrays.copyBack();
    return result;
  } finally {
    arrays.free();
  }
}

export class KernelArrays {
  readonly machine: Machine;
  private readonly stackUsed: number;
  private readonly blocks: { readonly address: number; readonly bytes: number }[] = [];
  private readonly written: { readonly address: number; readonly array: ArrayBufferView }[] = [];

  constructor(machine: Machine) {
    this.machine = machine;
    this.stackUsed = machine.scratch.used;
  }

  pass(argument: KernelArgument): number | bigint {
    if (typeof argument !== 'object') return argument;
    if (argument === null) return 0;
    if (!('written' in argument)) return this.addressOf(argument);
    const { written: array, isRead } = argument;
    if (this.machine.holds(array)) return array.byteOffset;
    const address = isRead ? this.addressOf(array) : this.reserve(array.byteLength);
    this.written.push({ address, array });
    return address;
  }

  /** Where a kernel can read the array. */
  addressOf(array: ArrayBufferView): number {
    const { machine } = this;
    if (machine.holds(array)) return array.byteOffset;
    const address = this.reserve(array.byteLength);
    copyBytes(bytesOf(array), 0, array.byteLength, machine.bytes, address);
    return address;
  }

  /** The address of working memory, whose content is arbitrary. */
  reserve(bytes: number): number {
    return bytes < UNIT_BYTES ? this.machine.scratch.push(bytes) : this.takeBlock(bytes);
  }

  /** For an array. Unlike `reserve`, this may be called while an inner `withKernelArrays` is running. */
  readonly allocate = <A extends NumberArray>(type: ArrayType<A>, length: number): A =>
    new type(this.machine.buffer, this.takeBlock(length * type.BYTES_PER_ELEMENT), length);

  copyBack(): void {
    for (const { address, array } of this.written)
      copyBytes(this.machine.bytes, address, address + array.byteLength, bytesOf(array), 0);
  }

  free(): void {
    const { scratch, heap, owner } = this.machine;
    scratch.used = this.stackUsed;
    for (const { address, bytes } of this.blocks) heap.space.free(address, bytes, owner);
  }

  private takeBlock(bytes: number): number {
    const { heap, owner } = this.machine;
    const address = heap.takeBlock(bytes + OVERRUN_BYTES, owner, 'the query');
    this.blocks.push({ address, bytes: bytes + OVERRUN_BYTES });
    return address;
  }
}
