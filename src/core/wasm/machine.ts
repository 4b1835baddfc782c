import { decodeText } from '../bytes.js';
import { LocalInstances } from '../local-instances.js';
import { Heap, heapMemory, SLAB_BITS, SLAB_BYTES } from './heap.js';
import { type Exported, type Kernel, MEMORY_BYTES, type SharedMemory } from './kernel.js';
import type { Owner } from './space.js';

const CACHE_LINE_BYTES = 64;
/** Kernels write whole groups of values, and so may run this far past the last one. */
export const OVERRUN_BYTES = 128;

/** The room to set aside for an array that kernels may write. */
export function paddedSize(bytes: number): number {
  return Math.ceil((bytes + OVERRUN_BYTES) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
}

/** Working memory that kernels can address. Its content is arbitrary. */
export class HeapStack {
  /** Setting this back to an earlier value frees all that was pushed since. */
  used = 0;
  readonly machine: Machine;
  private readonly slabs: number[] = [];

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** The address of a little under a slab at most. */
  push(bytes: number): number {
    const size = paddedSize(bytes) | 0;
    const room = SLAB_BYTES - (this.used & (SLAB_BYTES - 1));
    const start = size > room ? this.used + room : this.used;
    const slab = start >>> SLAB_BITS;
    if (slab === this.slabs.length) this.slabs.push(this.machine.takeSlab());
    this.used = start + size;
    return this.slabs[slab] + (start & (SLAB_BYTES - 1));
  }

  /** Frees all that `work` pushes, however it ends. */
  frame<T>(work: (stack: HeapStack) => T): T {
    const { used } = this;
    try {
      return work(this);
    } finally {
      this.used = used;
    }
  }
}

/** One thread's way to run kernels on the shared memory. All the thread's databases use the same one. */
export class Machine {
  readonly heap: Heap;
  readonly buffer: SharedArrayBuffer;
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly doubles: Float64Array;
  readonly view: DataView;
  /** For work that ends before it returns to the event loop. */
  readonly scratch = new HeapStack(this);
  /** The address of the thread's fields. */
  readonly base: number;
  /** Marks the blocks that the thread takes for itself, so that `close` can free them. */
  readonly owner: Owner;
  private readonly memory: SharedMemory;
  private readonly functions: (Exported | undefined)[] = [];
  private readonly locals = new LocalInstances<Machine>(this);
  private readonly slabs: number[] = [];
  private grownBy = 0;

  constructor(memory: SharedMemory) {
    this.memory = memory;
    this.heap = new Heap(memory);
    this.buffer = memory.buffer;
    this.bytes = new Uint8Array(this.buffer);
    this.words = new Int32Array(this.buffer);
    this.doubles = new Float64Array(this.buffer);
    this.view = new DataView(this.buffer);
    this.base = this.takeSlab();
    this.owner = this.heap.space.newOwner();
  }

  /** Whether kernels can address the array, at its `byteOffset`. One from another thread has another buffer object. */
  holds(array: ArrayBufferView): boolean {
    return array.buffer === this.buffer || array.buffer.byteLength === MEMORY_BYTES;
  }

  /** A view of the bytes that a kernel points to. Its addresses past 2 GiB reach JavaScript as negative numbers. */
  bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.buffer, address >>> 0, length);
  }

  textAt(address: number, length: number): string {
    return decodeText(this.bytesAt(address, length), 0, length);
  }

  use(kernel: Kernel): Exported {
    return this.functions[kernel.id] ?? this.provide(kernel, this.instantiate(kernel));
  }

  /** Supplies the function for a kernel that has no body. */
  provide(kernel: Kernel, run: Exported): Exported {
    this.functions[kernel.id] = run;
    return run;
  }

  /** This machine's one instance of a class. */
  local<T extends object>(kind: new (machine: Machine) => T): T {
    return this.locals.get(kind);
  }

  /** The address of a slab that is the thread's until it ends. */
  takeSlab(): number {
    const address = this.heap.take(true, () => this.grownBy++);
    this.slabs.push(address);
    return address;
  }

  close(): void {
    this.locals.close();
    for (const address of this.slabs) this.heap.unpin(address);
    this.heap.space.freeAll(this.owner);
    this.heap.shrink(this.grownBy);
  }

  /** For a kernel whose function the caller keeps. */
  instantiate(kernel: Kernel): Exported {
    return kernel.instantiate(this.memory, this.base, (callee) => this.use(callee));
  }
}

const machines = new WeakMap<SharedMemory, Machine>();

export function machineFor(memory: SharedMemory): Machine {
  const machine = machines.get(memory) ?? new Machine(memory);
  machines.set(memory, machine);
  return machine;
}

export function currentMachine(): Machine {
  return machineFor(heapMemory());
}

/** For a worker that is about to end. */
export function closeMachine(memory: SharedMemory): void {
  machines.get(memory)?.close();
}
