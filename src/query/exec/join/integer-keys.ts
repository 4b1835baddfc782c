// A probe row's key as an integer, for a table whose keys are bits: its value, or its code in the table's dictionary.
import { WIDE_INT64_BYTES } from '../../../core/values/wide-integers.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { type ByteSpan, readInt64, writeOrderOfBytes } from '../../../core/wasm/byte-kernels.js';
import { local, loop, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load } from '../../../core/wasm/values.js';
import { writeBitTest } from '../../compile/expressions/write-bits.js';
import { writeExpr, writeHeld } from '../../compile/expressions/write-expr.js';
import { sameDictionary } from '../../compile/layout.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { anyFlag, asInteger, type Flag, unlessNull } from '../../compile/loops/operand.js';
import type { Expr } from '../../expr/expr.js';
import type { KeyBits } from '../key-bits.js';

/** A key that no bit can stand for is NULL here, or out of the bits' range. */
export function writeIntegerKey(writer: LoopWriter, key: Expr, { dictionary }: KeyBits): { isNull: Flag; value: I64 } {
  const own = writer.scope.layoutOf(key).dictionary;
  const isCoded = dictionary && own && sameDictionary(own, dictionary);
  const operand = (isCoded ? writeHeld : writeExpr)(writer, key);
  const { isNull } = operand;
  if (dictionary && !isCoded) return { isNull, value: writeCodeSearch(writer, dictionary, writer.spanOf(operand)) };
  if (operand.form !== 'bytes') return { isNull, value: asInteger(operand) };
  const span = operand.span();
  return { isNull: anyFlag([isNull, span.length.ge(WIDE_INT64_BYTES)]), value: readInt64(span) };
}

export function writeKeyTest(writer: LoopWriter, bits: KeyBits, key: Expr): I32 {
  const { isNull, value } = writeIntegerKey(writer, key, bits);
  return unlessNull(isNull, writeBitTest(writer, bits, value));
}

/** A value's code, or -1. Both sides of a join nearly always have the dictionary, but the cache may have dropped it between them. */
function writeCodeSearch(writer: LoopWriter, { offsets, bytes, length }: BytesVector, value: ByteSpan): I64 {
  const [first, end, code] = [local(0), local(writer.i32(length)), local(constant('i64', -1))];
  loop((leaveIf) => {
    leaveIf(first.ge(end));
    const middle = local(first.add(end).shr(1));
    const offset = local(wordAt(writer.array(offsets), middle));
    const start = local(load.i32(offset));
    const entry = { address: local(writer.array(bytes).add(start)), length: local(load.i32(offset, 4).sub(start)) };
    const order = writeOrderOfBytes(entry, value);
    when(order.eq(0), () => code.set(middle.toI64()));
    leaveIf(order.eq(0));
    when(
      order.ltS(0),
      () => first.set(middle.add(1)),
      () => end.set(middle),
    );
  });
  return code;
}
