import type { Charge } from '../../../core/memory/memory.js';
import { isFloat } from '../../../core/values/types.js';
import { WIDE_INT64_BYTES } from '../../../core/values/wide-integers.js';
import { type ArrayType, arrayTypeFor, type Vector } from '../../../core/vectors/vector.js';
import { type Allocate, allocateBytes } from '../../../core/vectors/vector-ops.js';
import { filled, type KernelArrays, withKernelArrays } from '../../../core/wasm/arrays.js';
import { writeCopy, writeInt64 } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine } from '../../../core/wasm/machine.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import type { Frame } from '../frame.js';
import { fitsInt64, heldBounds, isNarrow, type Layout, vectorOfNumbers } from '../layout.js';
import type { LayoutScope } from '../scope.js';
import { Loop } from './loop.js';
import { type LoopWriter, storeInteger, wordAt } from './loop-writer.js';
import { asFloat, asInteger, type LoopOperand, orIfNull, valueOfFlag } from './operand.js';

/**
 * A loop that makes a vector, of one operand a row: a code if the layout has a dictionary, and else a value.
 * Integers that may pass 2^53, and the places of bytes, are first listed in eight bytes each, and then packed.
 */
export class VectorLoop {
  private readonly layout: Layout;
  /** Null unless the values are sure to be numbers or codes. */
  private readonly arrayType: ArrayType | null;
  private readonly loop: Loop;

  constructor(
    name: string,
    scope: LayoutScope,
    exprs: readonly Expr[],
    layout: Layout,
    write: (writer: LoopWriter) => LoopOperand,
  ) {
    const held = heldBounds(layout);
    this.layout = layout;
    this.arrayType = isFloat(layout.type) || isNarrow(held) ? arrayTypeFor(held.min, held.max) : null;
    this.loop = new Loop(name, scope, exprs, (writer, out, nulls) =>
      writer.forEachRow((row) => {
        const operand = write(writer);
        this.writeValue(writer, operand, out);
        if (!layout.nullable) return;
        store.u8(nulls.add(row), valueOfFlag(operand.isNull));
        writer.total.set(writer.total.or(valueOfFlag(operand.isNull)));
      }),
    );
  }

  apply(frame: Frame, allocate: Allocate, charge?: Charge): Vector {
    const { layout, arrayType } = this;
    const { count } = frame;
    return withKernelArrays(currentMachine(), (arrays) => {
      const flags = layout.nullable ? allocate<Uint8Array>(Uint8Array, count) : null;
      const values = arrayType ? allocate(arrayType, count) : arrays.allocate(Float64Array, count);
      const nulls = this.loop.bind(arrays, frame, filled(values), flags && filled(flags))(0) > 0 ? flags : null;
      if (arrayType) return vectorOfNumbers(values, nulls, layout);
      const listed = { address: values.byteOffset, count, nulls };
      return fitsInt64(layout) ? ofIntegers(arrays, listed, allocate) : ofSpans(arrays, listed, allocate, charge);
    });
  }

  private writeValue(writer: LoopWriter, operand: LoopOperand, out: I32): void {
    const { layout, arrayType } = this;
    const { isNull } = operand;
    const place = out.add(writer.row.shl(3));
    if (isFloat(layout.type)) store.f64(place, orIfNull(isNull, 0, asFloat(operand)));
    else if (arrayType) storeInteger(arrayType, out, writer.row, orIfNull(isNull, 0, asInteger(operand)));
    else if (fitsInt64(layout)) store.i64(place, orIfNull(isNull, 0, asInteger(operand)));
    else {
      const { address, length } = writer.spanOf(operand);
      store.i32(place, address);
      store.i32(place, orIfNull(isNull, 0, length), 4);
    }
  }
}

interface Listed {
  readonly address: number;
  readonly count: number;
  readonly nulls: Uint8Array | null;
}

function ofIntegers(arrays: KernelArrays, { address, count, nulls }: Listed, allocate: Allocate): Vector {
  const { machine } = arrays;
  if (machine.use(areSafe)(address, count)) {
    const values = allocate(Float64Array, count);
    machine.use(toDoubles)(address, count, arrays.pass(filled(values)) as number);
    return vectorOfNumbers(values, nulls);
  }
  const offsets = allocate<Int32Array>(Int32Array, count + 1);
  const bytes = allocateBytes(count * WIDE_INT64_BYTES, allocate);
  const [offsetsAddress, bytesAddress] = [offsets, bytes].map((array) => arrays.pass(filled(array)) as number);
  machine.use(toWideIntegers)(address, count, offsetsAddress, bytesAddress);
  return { kind: 'bytes', length: count, nulls, offsets, bytes };
}

function ofSpans(arrays: KernelArrays, { address, count, nulls }: Listed, allocate: Allocate, charge?: Charge): Vector {
  const { machine } = arrays;
  const size = machine.use(totalLength)(address, count);
  charge?.(size);
  const bytes = allocateBytes(size, allocate);
  const offsets = allocate<Int32Array>(Int32Array, count + 1);
  const [offsetsAddress, bytesAddress] = [offsets, bytes].map((array) => arrays.pass(filled(array)) as number);
  machine.use(packSpans)(address, count, offsetsAddress, bytesAddress);
  return { kind: 'bytes', length: count, nulls, offsets, bytes };
}

const areSafe = new Kernel('areSafe', ['i32', 'i32'], 'i32', (integers, count) => {
  const safe = local(1);
  forRange(0, count, 1, (i) => {
    const shifted = load.i64(integers.add(i.shl(3))).add(Number.MAX_SAFE_INTEGER);
    safe.set(safe.and(shifted.le(constant('i64', Number.MAX_SAFE_INTEGER).shl(1))));
  });
  return safe;
});

const toDoubles = new Kernel('toDoubles', ['i32', 'i32', 'i32'], null, (integers, count, out) =>
  forRange(0, count, 1, (i) => store.f64(out.add(i.shl(3)), load.i64(integers.add(i.shl(3))).toF64())),
);

const PACKING = ['i32', 'i32', 'i32', 'i32'] as const;

/** `writeItem` is given an item's address and where its bytes go, and gives their length. */
function packing(writeItem: (item: I32, to: I32) => I32): (items: I32, count: I32, offsets: I32, bytes: I32) => void {
  return (items, count, offsets, bytes) => {
    const size = local(0);
    store.i32(offsets, 0);
    forRange(0, count, 1, (i) => {
      size.set(size.add(writeItem(local(items.add(i.shl(3))), local(bytes.add(size)))));
      store.i32(wordAt(offsets, i), size, 4);
    });
  };
}

const toWideIntegers = new Kernel(
  'toWideIntegers',
  PACKING,
  null,
  packing((integer, to) => writeInt64.call(load.i64(integer), to)),
);

const packSpans = new Kernel(
  'packSpans',
  PACKING,
  null,
  packing((span, to) => {
    const length = local(load.i32(span, 4));
    writeCopy({ address: local(load.i32(span)), length }, to);
    return length;
  }),
);

const totalLength = new Kernel('totalLength', ['i32', 'i32'], 'f64', (spans, count) => {
  const total = local(constant('i64', 0));
  forRange(0, count, 1, (i) => total.set(total.add(load.i32(spans.add(i.shl(3)), 4).toI64())));
  return total.toF64();
});
