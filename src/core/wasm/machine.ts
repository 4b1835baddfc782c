import { endLoan } from '../end-loan.js';
import { Heap, SLAB_BITS, SLAB_BYTES } from './heap.js';
import type { Exported, Kernel, SharedMemory } from './kernel.js';

const CACHE_LINE_BYTES = 64;
/** Kernels write whole groups of values, and so may run this far past the last one. */
const OVERRUN_BYTES = 128;

const MAX_PUSH_BYTES = SLAB_BYTES - OVERRUN_BYTES;

/** Working memory that kernels can address. Its content is arbitrary. */
export class HeapStack {
  /** Setting this back to an earlier value frees all that was pushed since. */
  used = 0;
  readonly machine: Machine;
  private readonly slabs: number[] = [];

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** The address of up to `MAX_PUSH_BYTES`. */
  push(bytes: number): number {
    const size = (bytes + OVERRUN_BYTES + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES;
    const room = SLAB_BYTES - (this.used & (SLAB_BYTES - 1));
    const start = size > room ? this.used + room : this.used;
    const slab = start >>> SLAB_BITS;
    if (slab === this.slabs.length) this.slabs.push(this.machine.takeSlab());
    this.used = start + size;
    return this.slabs[slab] + (start & (SLAB_BYTES - 1));
  }

  /** Whether a push fits, and takes no slab that other threads may need more. */
  canSpare(bytes: number): boolean {
    if (bytes > MAX_PUSH_BYTES) return false;
    return this.used + bytes + OVERRUN_BYTES <= this.slabs.length * SLAB_BYTES || !this.machine.heap.isCrowded;
  }

  clear(): void {
    for (let slab = 0; slab * SLAB_BYTES < this.used; slab++) {
      endLoan(
        this.machine.buffer,
        this.slabs[slab],
        this.slabs[slab] + Math.min(this.used - slab * SLAB_BYTES, SLAB_BYTES),
      );
    }
    this.used = 0;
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
  /** For work that ends before it returns to the event loop. */
  readonly scratch = new HeapStack(this);
  /** The address of the thread's fields. */
  readonly base: number;
  private readonly memory: SharedMemory;
  private readonly functions: (Exported | undefined)[] = [];
  private readonly locals = new Map<unknown, { close?(): void }>();
  private readonly slabs: number[] = [];
  private grownBy = 0;

  constructor(memory: SharedMemory) {
    this.memory = memory;
    this.heap = new Heap(memory);
    this.buffer = memory.buffer;
    this.bytes = new Uint8Array(this.buffer);
    this.words = new Int32Array(this.buffer);
    this.doubles = new Float64Array(this.buffer);
    this.base = this.takeSlab();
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
    let instance = this.locals.get(kind) as T | undefined;
    if (!instance) {
      instance = new kind(this);
      this.locals.set(kind, instance);
    }
    return instance;
  }

  /** The address of a slab that is the thread's until it ends. */
  takeSlab(): number {
    const address = this.heap.take(true, () => this.grownBy++);
    this.slabs.push(address);
    return address;
  }

  close(): void {
    for (const instance of this.locals.values()) instance.close?.();
    for (const address of this.slabs) this.heap.unpin(address);
    this.heap.shrink(this.grownBy);
  }

  private instantiate(kernel: Kernel): Exported {
    return kernel.instantiate(this.memory, this.base, (callee) => this.use(callee));
  }
}

const machines = new WeakMap<SharedMemory, Machine>();

export function machineFor(memory: SharedMemory): Machine {
  const machine = machines.get(memory) ?? new Machine(memory);
  machines.set(memory, machine);
  return machine;
}

/** For a worker that is about to end. */
export function closeMachine(memory: SharedMemory): void {
  machines.get(memory)?.close();
}
