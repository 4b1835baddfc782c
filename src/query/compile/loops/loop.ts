import { type KernelArgument, type KernelArrays, withKernelArrays } from '../../../core/wasm/arrays.js';
import { type Exported, Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import type { I32 } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import type { Frame } from '../frame.js';
import type { LayoutScope } from '../scope.js';
import { Inputs } from './inputs.js';
import { LoopMemory } from './loop-memory.js';
import { ARGUMENT_BYTES, type ArgumentFiller, LoopWriter, STOPPED } from './loop-writer.js';

/** `first` and `second` are what `run` is given after the frame. */
export type LoopBody = (writer: LoopWriter, first: I32, second: I32) => void;

interface Variant {
  readonly run: Exported;
  readonly fillers: readonly ArgumentFiller[];
  readonly failures: readonly (() => unknown)[];
}

/** V8 can swap in its optimised code only between calls, so a new loop's first frame should take several. */
const ROWS_PER_CALL = 1 << 14;

const PARAMETERS = ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'] as const;

/**
 * A generated kernel that runs over frames. Pages of a column differ in array type and in whether they hold NULLs,
 * so a variant is written for each combination that turns up.
 */
export class Loop {
  private readonly name: string;
  private readonly scope: LayoutScope;
  private readonly exprs: readonly Expr[];
  private readonly body: LoopBody;
  private readonly readsTwice: boolean;
  private readonly variants = new Map<string, Variant>();
  private inputs: Inputs | undefined;

  /** `body` may use any of `exprs`, and with `readsTwice` evaluates them twice a row. Profilers show the name. */
  constructor(name: string, scope: LayoutScope, exprs: readonly Expr[], body: LoopBody, { readsTwice = false } = {}) {
    this.name = name;
    this.scope = scope;
    this.exprs = exprs;
    this.body = body;
    this.readsTwice = readsTwice;
  }

  /** Returns the writer's `total`. */
  run(frame: Frame, first: KernelArgument = 0, second: KernelArgument = 0): number {
    return withKernelArrays(currentMachine(), (arrays) => this.bind(arrays, frame, first, second)(0));
  }

  /** Gives a function that runs the loop from a row on. Addresses that it stores stay valid as long as `arrays` does. */
  bind(arrays: KernelArrays, frame: Frame, first: KernelArgument, second: KernelArgument): (from: number) => number {
    this.inputs ??= new Inputs(this.scope, this.exprs, this.readsTwice);
    const shape = this.inputs.bind(frame, arrays.allocate);
    const { run, fillers, failures } = this.variants.get(shape) ?? this.addVariant(shape, this.inputs, arrays.machine);
    const list = listArguments(fillers, arrays);
    const firstValue = arrays.pass(first) as number;
    const secondValue = arrays.pass(second) as number;
    return (from) => {
      arrays.machine.local(LoopMemory).drawOn(arrays);
      let total = 0;
      for (let start = from; start < frame.count && total >= 0; start += ROWS_PER_CALL)
        total = run(list, start, Math.min(start + ROWS_PER_CALL, frame.count), total, firstValue, secondValue);
      if (total < STOPPED) throw failures[STOPPED - 1 - total]();
      return total;
    };
  }

  private addVariant(shape: string, inputs: Inputs, machine: Machine): Variant {
    let writer!: LoopWriter;
    const kernel = new Kernel(this.name, PARAMETERS, 'i32', (argumentList, start, end, total, first, second) => {
      writer = new LoopWriter(this.scope, inputs, { argumentList, start, end, total });
      this.body(writer, first, second);
      return total;
    });
    const run = machine.local(CompiledLoops).functionFor(kernel);
    const variant = { run, fillers: writer.fillers, failures: writer.failures };
    this.variants.set(shape, variant);
    return variant;
  }
}

function listArguments(fillers: readonly ArgumentFiller[], arrays: KernelArrays): number {
  const list = arrays.reserve(fillers.length * ARGUMENT_BYTES);
  for (let i = 0; i < fillers.length; i++) fillers[i](arrays, list + i * ARGUMENT_BYTES);
  return list;
}

const MAX_COMPILED_LOOPS = 2000;

/** One thread's loops, by their code. V8 itself shares the machine code of equal modules among threads. */
class CompiledLoops {
  private readonly machine: Machine;
  private readonly byCode = new Map<string, Exported>();

  constructor(machine: Machine) {
    this.machine = machine;
  }

  functionFor(kernel: Kernel): Exported {
    const { byCode } = this;
    const { bytes, callees } = kernel.assembly;
    const code = bytes + callees.map(({ id }) => id).join();
    let run = byCode.get(code);
    if (!run) {
      run = this.machine.instantiate(kernel);
      if (byCode.size === MAX_COMPILED_LOOPS) byCode.delete(byCode.keys().next().value as string);
      byCode.set(code, run);
    }
    return run;
  }
}
