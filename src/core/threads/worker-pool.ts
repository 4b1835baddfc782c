import { getPriority, setPriority } from 'node:os';
import { type MessagePort, Worker } from 'node:worker_threads';
import { asBitloomError, BitloomError, type ErrorCode, type ErrorDetails } from '../errors.js';
import { MemoryBudget, type SharedBudget } from '../memory/memory.js';
import type { FileSystem } from '../system/files.js';
import { adoptMemory } from '../wasm/heap.js';
import { closeMachine } from '../wasm/machine.js';
import { type Task, ThreadContext } from './tasks.js';

export interface WorkerSetup {
  readonly directory: string;
  readonly budget: SharedBudget;
  readonly serving: boolean;
}

type Request = { readonly id: number; readonly task: string; readonly input: unknown } | 'close';

/** Cloning keeps an Error's message and stack, but not its class or fields. */
interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
  readonly details: ErrorDetails;
  readonly cause: Error | undefined;
}

interface Reply {
  readonly id: number;
  readonly output?: unknown;
  readonly failure?: Failure;
}

interface Member {
  readonly thread: Worker;
  readonly pending: Map<number, { resolve(output: unknown): void; reject(error: unknown): void }>;
  /** Until the thread has loaded its code. Also resolves if it fails to, which its first task then reports. */
  loading: Promise<void> | undefined;
}

/** Nanoseconds of work that cost as much as passing it to a worker and back. */
export const HOP_COST = 1_000_000;
/** Nanoseconds of work that cost as much as starting the workers, which must then compile and decode for themselves. */
const START_COST = 12_000_000;

/** A cap on each serving worker's young generation. Left alone, V8 would grow it to four times this within minutes. */
const SERVING_YOUNG_GENERATION_MB = 12;

/**
 * Long-lived threads. Tasks can be addressed to one, because each keeps its own cache. They start on first use, unless
 * the pool is `serving`: then they start at once, and at low priority, so that no request waits for one or behind one.
 * A thread interleaves its tasks wherever they await. Without an entry file, tasks run on the caller's thread.
 */
export class WorkerPool {
  /** How many tasks can usefully run at once. */
  readonly size: number;
  /** The calling thread's own context. */
  readonly context: ThreadContext;
  readonly serving: boolean;
  private readonly entry: string | undefined;
  private readonly members: (Member | undefined)[];
  private nextId = 0;
  private closed = false;
  /** Nanoseconds of work that the caller's thread has done only because no worker had started. */
  private withheld = 0;
  /** Whether the workers' start has been paid for. One that `anticipate` began may still be under way. */
  private engaged = false;

  constructor(context: ThreadContext, size: number, entry?: string, serving = false) {
    this.context = context;
    this.size = size;
    this.entry = entry;
    this.serving = serving;
    this.members = new Array(size).fill(undefined);
    if (serving) this.wake(size);
  }

  get started(): number {
    return this.members.reduce((count, member) => count + Number(member !== undefined), 0);
  }

  /**
   * How many workers should join the caller's thread on work that comes in short steps. The caller's thread counts as
   * one of the threads, since its code is already warm, unless it has requests to answer.
   */
  get helpers(): number {
    return this.serving || this.entry === undefined ? 0 : this.size - 1;
  }

  /**
   * Work expected to take fewer nanoseconds than this finishes sooner on the caller's thread. So a short process never
   * starts a worker, and a long one starts them once it has lost as much time as starting takes.
   */
  get inlineBudget(): number {
    return this.engaged ? HOP_COST : Math.max(HOP_COST, START_COST - this.withheld);
  }

  /** Whether work of this cost is for the caller's thread. If so, it counts as done there. */
  keepsInline(cost: number): boolean {
    if (cost >= this.inlineBudget) return false;
    if (cost >= HOP_COST) this.withheld += cost;
    return true;
  }

  /**
   * Whether to use workers for a saving of this many nanoseconds. Savings that were passed up count towards starting
   * them.
   */
  isWorthUsing(saving: number): boolean {
    if (!this.engaged) this.withheld += saving;
    return this.engaged || this.withheld >= START_COST;
  }

  /** Starts this many workers, for work that is about to come. */
  wake(count: number): void {
    this.startFirst(count);
    this.engaged ||= count > 0 && this.started > 0;
  }

  /**
   * Starts the workers if work of at least `cost()` will need them, so that they load while it is being prepared.
   * Until one is given a task, the caller's thread takes on as much as if none had started.
   */
  anticipate(cost: () => number): void {
    const wanted = this.helpers || this.size;
    if (this.entry !== undefined && this.started < wanted && cost() >= START_COST) this.startFirst(wanted);
  }

  async run<Input, Output>(task: Task<Input, Output>, input: Input, worker = this.leastBusy()): Promise<Output> {
    if (this.closed) throw new BitloomError('invalid', 'the database is closed');
    if (this.entry === undefined) return task.run(input, this.context);
    const { thread, pending } = this.members[worker] ?? this.start(worker, this.entry);
    this.engaged = true;
    const id = this.nextId++;
    thread.postMessage({ id, task: task.name, input } satisfies Request);
    if (pending.size === 0) thread.ref();
    return new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
  }

  /** Resolves when a worker that is still starting can take a task at once. Undefined for any other worker. */
  loading(worker: number): Promise<void> | undefined {
    return this.members[worker]?.loading;
  }

  /** Runs a task on the calling thread and on every worker that may hold something of an earlier one. */
  async broadcast<Input>(task: Task<Input, void>, input: Input): Promise<void> {
    if (this.closed) return;
    const started = this.members.flatMap((member, worker) =>
      member && !isUntouched(member) ? [this.run(task, input, worker)] : [],
    );
    await Promise.all([task.run(input, this.context), ...started]);
  }

  /** Tasks still running are abandoned, and their promises reject. */
  async close(): Promise<void> {
    this.closed = true;
    const exits = this.members.map((member) => {
      member?.thread.ref();
      member?.thread.postMessage('close' satisfies Request);
      return member && new Promise((resolve) => member.thread.once('exit', resolve));
    });
    await Promise.all(exits);
    this.context.close();
    this.context.memory.releaseBlocks();
  }

  private startFirst(count: number): void {
    const { entry, members, closed } = this;
    if (entry === undefined || closed) return;
    for (let worker = 0; worker < Math.min(count, this.size); worker++) {
      if (!members[worker]) this.start(worker, entry).thread.unref();
    }
  }

  private leastBusy(): number {
    const loads = this.members.map((member) => member?.pending.size ?? 0);
    return loads.indexOf(Math.min(...loads));
  }

  private start(worker: number, entry: string): Member {
    const { directory, memory } = this.context;
    const setup: WorkerSetup = { directory, budget: memory.shared, serving: this.serving };
    const resourceLimits = this.serving ? { maxYoungGenerationSizeMb: SERVING_YOUNG_GENERATION_MB } : {};
    // Flags such as --input-type are valid for the caller's script but would stop a worker from starting.
    const thread = new Worker(entry, { workerData: setup, execArgv: [], resourceLimits });
    const member: Member = { thread, pending: new Map(), loading: undefined };
    member.loading = new Promise((resolve) => {
      const stopLoading = (): void => {
        member.loading = undefined;
        resolve();
      };
      thread.once('message', stopLoading).once('exit', stopLoading);
    });
    const { pending } = member;
    const abandon = (error: unknown): void => {
      if (this.members[worker] === member) this.members[worker] = undefined;
      for (const { reject } of pending.values()) reject(error);
      pending.clear();
    };
    thread.on('message', (reply: Reply | 'loaded') => {
      if (reply === 'loaded') return;
      const { id, output, failure } = reply;
      const caller = pending.get(id);
      pending.delete(id);
      if (pending.size === 0 && !this.closed) thread.unref();
      if (!failure) caller?.resolve(output);
      else {
        const { code, message, details, cause } = failure;
        caller?.reject(new BitloomError(code, message, details, cause && { cause }));
      }
    });
    thread.on('error', (error) => abandon(asBitloomError(error)));
    thread.on('exit', () => abandon(new BitloomError('cancelled', 'the database was closed')));
    this.members[worker] = member;
    return member;
  }
}

/** Whether a worker is still starting, and has been given nothing to do. */
function isUntouched({ loading, pending }: Member): boolean {
  return loading !== undefined && pending.size === 0;
}

/** Ten steps give a worker about a tenth of a core that another thread wants. */
const NICENESS = { added: 10, most: 19 };

function lowerThreadPriority(): void {
  // Elsewhere a priority belongs to the whole process.
  if (process.platform !== 'linux') return;
  try {
    setPriority(Math.min(getPriority() + NICENESS.added, NICENESS.most));
  } catch {
    // A sandbox may forbid the call. The worker is as useful without it.
  }
}

/** The worker's side of the pool. Its thread ends when the database closes, unless `staysOn` then says otherwise. */
export function serveTasks(
  tasks: readonly Task<never, unknown>[],
  files: FileSystem,
  port: MessagePort,
  { directory, budget, serving }: WorkerSetup,
  staysOn?: () => boolean,
): void {
  if (serving) lowerThreadPriority();
  adoptMemory(budget.heap);
  const context = new ThreadContext(directory, files, new MemoryBudget(budget));
  const byName = new Map(tasks.map((task) => [task.name, task]));
  port.on('message', async (request: Request) => {
    if (request === 'close') {
      context.close();
      if (staysOn?.()) return;
      closeMachine(budget.heap);
      process.exit();
    }
    const { id } = request;
    try {
      const task = byName.get(request.task);
      if (!task) throw new Error(`task ${request.task} is not registered`);
      port.postMessage({ id, output: await task.run(request.input as never, context) } satisfies Reply);
    } catch (error) {
      const { code, message, details } = asBitloomError(error);
      const cause = error instanceof Error && !(error instanceof BitloomError) ? error : undefined;
      port.postMessage({ id, failure: { code, message, details, cause } } satisfies Reply);
    }
  });
  port.postMessage('loaded');
}
