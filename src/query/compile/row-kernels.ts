import type { Charge } from '../../core/memory.js';
import { isFloat } from '../../core/types.js';
import { type ArrayType, arrayTypeFor, type Vector } from '../../core/vector.js';
import { VectorBuilder } from '../../core/vector-builder.js';
import type { Allocate } from '../../core/vector-ops.js';
import type { Expr } from '../expr/expr.js';
import { type Frame, keepRows } from './frame.js';
import { Kernel } from './kernel.js';
import { heldBounds, isNarrow, type Layout, vectorOfNumbers } from './layout.js';
import { orIfNull, type Source, span } from './operand.js';
import type { RowWriter } from './row-writer.js';
import type { Scope } from './scope.js';
import { WideSearch } from './wide-search.js';
import { writeCondition, writeExpr } from './write-expr.js';

/** Keeps the rows of a frame that pass a test. */
export class RowFilter {
  private readonly kernel: Kernel;
  private search: WideSearch | undefined;

  /** `writeTest` may use any of `exprs`. */
  constructor(scope: Scope, exprs: readonly Expr[], writeTest: (writer: RowWriter) => Source) {
    this.kernel = new Kernel(scope, exprs, ['filterRows', 'out'], (writer) => {
      writer.line('let kept = 0;');
      writer.forEachRow(() => {
        const test = writeTest(writer);
        // Always storing, and counting only on a pass, leaves no branch to mispredict.
        writer.line(`out[kept] = ${writer.keptRow()};`);
        writer.line(`kept = (kept + +${test}) | 0;`);
      });
      writer.line('return kept;');
    });
  }

  static of(scope: Scope, condition: Expr): RowFilter {
    const filter = new RowFilter(scope, [condition], (writer) => writeCondition(writer, condition));
    filter.search = WideSearch.of(condition);
    return filter;
  }

  static applyAll(filters: readonly RowFilter[], frame: Frame, allocate: Allocate): Frame {
    return filters.reduce((kept, filter) => (kept.count > 0 ? filter.apply(kept, allocate) : kept), frame);
  }

  apply(frame: Frame, allocate: Allocate): Frame {
    const rows = allocate(Int32Array, frame.count);
    const count = this.search?.run(frame, rows) ?? this.kernel.run(frame, rows);
    return count === frame.count ? frame : keepRows(frame, rows, count, allocate);
  }
}

/** Computes an expression for each row of a frame. */
export class Projector {
  readonly layout: Layout;
  /** Null when the values are not numbers, and go through a `VectorBuilder`. */
  private readonly arrayType: ArrayType | null;
  private readonly kernel: Kernel;

  constructor(scope: Scope, expr: Expr) {
    const layout = scope.layoutOf(expr);
    const held = heldBounds(layout);
    const arrayType = isFloat(layout.type) ? Float64Array : isNarrow(held) ? arrayTypeFor(held.min, held.max) : null;
    this.layout = layout;
    this.arrayType = arrayType;
    this.kernel = new Kernel(scope, [expr], ['projectRows', 'out', 'nulls'], (writer) => {
      writer.line(`let nullCount = 0; // into ${arrayType?.name ?? 'a builder'}`);
      writer.forEachRow(() => {
        const operand = writeExpr(writer, expr);
        const { isNull } = operand;
        if (arrayType) {
          writer.line(`out[i] = ${orIfNull(isNull, '0', writer.asNumber(operand, layout))};`);
          if (layout.nullable) writer.line(`nullCount += nulls[i] = +${isNull};`);
        } else if (operand.form === 'bytes')
          writer.line(`${orIfNull(isNull, 'out.push(null)', `out.pushBytes(${span(operand)})`)};`);
        else writer.line(`out.push(${orIfNull(isNull, 'null', writer.asScalar(operand, layout.type))});`);
      });
      writer.line('return nullCount;');
    });
  }

  /** Whether results are made with `allocate`. Text and wide integers end up on the heap instead. */
  get allocates(): boolean {
    return this.arrayType !== null;
  }

  /** `charge` is told of what is put on the heap. */
  apply(frame: Frame, allocate: Allocate, charge?: Charge): Vector {
    const { count: length } = frame;
    const { arrayType, layout, kernel } = this;
    if (!arrayType) {
      const builder = new VectorBuilder(layout.type, length, charge);
      kernel.run(frame, builder);
      return builder.finish();
    }
    const values = allocate(arrayType, length);
    const flags = layout.nullable ? allocate(Uint8Array, length) : null;
    const nulls = kernel.run(frame, values, flags) > 0 ? flags : null;
    return vectorOfNumbers(values, nulls, layout);
  }
}
