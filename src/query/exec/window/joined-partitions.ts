// `string_agg` and its kin over whole partitions, which is how groupings run them.

import { MAX_TEXT_LENGTH, textTooLong } from '../../../core/text/long-text.js';
import { TEXT } from '../../../core/values/types.js';
import { MAX_VECTOR_BYTES, vectorTooLarge } from '../../../core/vectors/vector.js';
import { allocateBytes, gatherVector } from '../../../core/vectors/vector-ops.js';
import { type ByteSpan, writeCopy } from '../../../core/wasm/byte-kernels.js';
import { local, store, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import { spanOrEmpty } from '../../compile/calls/new-text.js';
import { frameOfRows } from '../../compile/frame.js';
import { layoutOfType } from '../../compile/layout.js';
import { Loop } from '../../compile/loops/loop.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { orIfNull, unlessNull } from '../../compile/loops/operand.js';
import { LayoutScope } from '../../compile/scope.js';
import { RowBoundary, type WindowFunction, type WindowInput } from './window-input.js';

/** `writeCopy` may run this far past its bytes. */
const COPY_OVERRUN = 16;

/**
 * Joins each partition's values, each after its separator, and gives the text to the row of the first. The texts are
 * measured, written in the window's order, and then moved to their rows.
 */
export function joinPartitions(distinct: boolean): WindowFunction {
  return (input, allocate) => {
    const { rows, temporary } = input;
    const { length } = rows;
    /** For each row, the number of its text, or -1. */
    const owned = temporary<Int32Array>(Int32Array, length).fill(-1);
    const offsets = temporary<Int32Array>(Int32Array, length + 1).fill(0, 0, 1);
    const count = forEachValue('measureJoined', input, distinct, (writer, { separator, value, row, isFirst }) => {
      const start = local(wordAt(writer.array(offsets), writer.total.sub(1)));
      when(isFirst, () => {
        store.i32(wordAt(writer.array(owned), row), writer.total.sub(1));
        store.i32(start, load.i32(start), 4);
      });
      const end = local(load.i32(start, 4).toI64().add(separator.length.toI64()).add(value.length.toI64()));
      writer.failIf(end.sub(load.i32(start).toI64()).gt(MAX_TEXT_LENGTH), textTooLong);
      writer.failIf(end.gt(MAX_VECTOR_BYTES - COPY_OVERRUN), vectorTooLarge);
      store.i32(start, end.toI32(), 4);
    });
    const bytes = allocateBytes(offsets[count] + COPY_OVERRUN, temporary);
    const written = temporary<Int32Array>(Int32Array, 1).fill(0);
    forEachValue('writeJoined', input, distinct, (writer, { separator, value }) => {
      const size = writer.array(written);
      const to = local(writer.array(bytes).add(load.i32(size)));
      writeCopy(separator, to);
      writeCopy(value, local(to.add(separator.length)));
      store.i32(size, load.i32(size).add(separator.length).add(value.length));
    });
    const texts = {
      kind: 'bytes',
      length: count,
      nulls: null,
      offsets: offsets.subarray(0, count + 1),
      bytes,
    } as const;
    return gatherVector(texts, owned, length, allocate);
  };
}

interface JoinedValue {
  readonly row: I32;
  /** Whether it starts its partition's text. Its separator is then empty. */
  readonly isFirst: I32;
  readonly separator: ByteSpan;
  readonly value: ByteSpan;
}

/** Visits the values in order. The writer's total counts the texts that have begun, and is returned. */
function forEachValue(
  name: string,
  { rows, boundaries, args, temporary }: WindowInput,
  distinct: boolean,
  visit: (writer: LoopWriter, value: JoinedValue) => void,
): number {
  const hasText = temporary<Uint8Array>(Uint8Array, 1).fill(0);
  const loop = new Loop(name, new LayoutScope(), [], (writer, flag) =>
    writer.forEachRow((at) => {
      const [row, boundary] = [writer.rowIn(0), local(load.u8(writer.array(boundaries).add(at)))];
      const [value, separator] = args.map((vector) => writer.element(vector, row, layoutOfType(TEXT, true)));
      const isFirst = local(load.u8(flag).eq(0).or(boundary.eq(RowBoundary.Partition)));
      const isJoined = local(unlessNull(value.isNull, distinct ? boundary.ne(RowBoundary.None) : constant('i32', 1)));
      store.u8(flag, isJoined.or(isFirst.xor(1)));
      when(isJoined, () => {
        const { address, length } = spanOrEmpty(writer, separator);
        writer.total.set(writer.total.add(isFirst));
        const before = { address, length: local(orIfNull(isFirst, 0, length)) };
        visit(writer, { row, isFirst, separator: before, value: writer.spanOf(value) });
      });
    }),
  );
  return loop.run(frameOfRows(rows.length, rows), hasText);
}
