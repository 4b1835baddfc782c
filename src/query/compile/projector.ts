import type { Charge } from '../../core/memory/memory.js';
import { spend } from '../../core/threads/work-meter.js';
import { isExact, isFloat } from '../../core/values/types.js';
import { arrayTypeFor, type Vector } from '../../core/vectors/vector.js';
import { VectorBuilder } from '../../core/vectors/vector-builder.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';
import type { Expr } from '../expr/expr.js';
import { writeHeld } from './expressions/write-expr.js';
import type { Frame } from './frame.js';
import { fitsInt64, isNarrow, type Layout, vectorOfNumbers } from './layout.js';
import type { LoopOperand } from './loops/operand.js';
import { VectorLoop } from './loops/vector-loop.js';
import { placeOf } from './placement.js';
import { RowEvaluator } from './row-evaluator.js';
import type { LayoutScope } from './scope.js';

/** Computes an expression for each row of a frame. */
export class Projector {
  readonly layout: Layout;
  private readonly method: VectorLoop | RowEvaluator;

  static isCompiled(scope: LayoutScope, expr: Expr): boolean {
    const layout = scope.layoutOf(expr);
    const isHuge = isExact(layout.type) && !fitsInt64(layout) && !layout.dictionary;
    return !isHuge && placeOf(scope, expr) !== 'rows';
  }

  constructor(scope: LayoutScope, expr: Expr) {
    this.layout = scope.layoutOf(expr);
    this.method = Projector.isCompiled(scope, expr)
      ? new VectorLoop('projectRows', scope, [expr], this.layout, (writer): LoopOperand => writeHeld(writer, expr))
      : new RowEvaluator(scope, expr);
  }

  /** Whether results are made with `allocate`. What TypeScript makes of text and wide integers is on the heap instead. */
  get allocates(): boolean {
    return this.method instanceof VectorLoop || this.givesNumbers;
  }

  /** `charge` is told of the room that text takes. */
  apply(frame: Frame, allocate: Allocate, charge?: Charge): Vector {
    const { method } = this;
    if (method instanceof VectorLoop) return method.apply(frame, allocate, charge);
    return withKernelArrays(currentMachine(), (arrays) => {
      method.bind(frame, arrays.allocate);
      return this.givesNumbers ? this.numbers(method, frame.count, allocate) : this.built(method, frame.count, charge);
    });
  }

  private get givesNumbers(): boolean {
    return isFloat(this.layout.type) || isNarrow(this.layout);
  }

  private numbers({ valueAt, costPerRow }: RowEvaluator, count: number, allocate: Allocate): Vector {
    const values = allocate(arrayTypeFor(this.layout.min, this.layout.max), count);
    let nulls: Uint8Array | null = null;
    for (let row = 0; row < count; row++) {
      spend(costPerRow);
      const value = valueAt(row) as number | null;
      values[row] = value ?? 0;
      if (value !== null) continue;
      nulls ??= allocate<Uint8Array>(Uint8Array, count).fill(0);
      nulls[row] = 1;
    }
    return vectorOfNumbers(values, nulls);
  }

  private built({ valueAt, costPerRow }: RowEvaluator, count: number, charge?: Charge): Vector {
    const builder = new VectorBuilder(this.layout.type, count, charge);
    for (let row = 0; row < count; row++) {
      spend(costPerRow);
      builder.push(valueAt(row));
    }
    return builder.finish();
  }
}
