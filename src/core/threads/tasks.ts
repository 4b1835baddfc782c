import { LocalInstances } from '../local-instances.js';
import type { MemoryBudget } from '../memory/memory.js';
import type { FileSystem } from '../system/files.js';

/** What one thread knows of an open database. */
export class ThreadContext {
  readonly directory: string;
  readonly files: FileSystem;
  readonly memory: MemoryBudget;
  private readonly locals = new LocalInstances<ThreadContext>(this);

  constructor(directory: string, files: FileSystem, memory: MemoryBudget) {
    this.directory = directory;
    this.files = files;
    this.memory = memory;
  }

  /** This thread's one instance of a class, such as a cache. Its `close`, if any, runs when the database closes. */
  local<T extends object>(kind: new (context: ThreadContext) => T): T {
    return this.locals.get(kind);
  }

  close(): void {
    this.locals.close();
    this.memory.releasePool();
  }
}

/** Work that any thread can run. Input and output are cloned between threads, except for shared memory. */
export interface Task<Input, Output> {
  readonly name: string;
  run(input: Input, context: ThreadContext): Output | Promise<Output>;
}

/** Long enough to make yielding cheap, short enough that a waiting request does not notice. */
const SLICE_MS = 4;
/** How far past the end of its slice one step may run. */
const MAX_OVERRUN_MS = 40;

/** Lets long work share its thread: `if (slice.expired) await slice.renew()` between steps. */
export class TimeSlice {
  private deadline = performance.now() + SLICE_MS;

  get expired(): boolean {
    return performance.now() > this.deadline;
  }

  /** Whether a step has held the caller's thread so long that its work should start again on workers. */
  get overrun(): boolean {
    return performance.now() - this.deadline > MAX_OVERRUN_MS;
  }

  async renew(): Promise<void> {
    await new Promise(setImmediate);
    this.deadline = performance.now() + SLICE_MS;
  }
}
