// Casts of exact numbers, timestamps and UUIDs to text. They spell values as `formatValue` does.
import { isExact, isNumeric, scaleOf } from '../../../core/values/types.js';
import { readInt128 } from '../../../core/wasm/byte-kernels.js';
import { i8x16, i64x2, swapBytes, v128 } from '../../../core/wasm/simd.js';
import { local, loop, store, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select, type V128 } from '../../../core/wasm/values.js';
import { spellTimestamp } from '../calls/date-templates.js';
import { textResult } from '../calls/inlined.js';
import { fitsInt64, type Layout } from '../layout.js';
import { writeTake } from '../loops/loop-memory.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type ByteSpan, type LoopOperand, orIfNull } from '../loops/operand.js';

const [ZERO, POINT, MINUS] = Buffer.from('0.-');
const INT64_DIGITS = 19;
const HEX_DIGITS = Buffer.from('0123456789abcdef');
/** The hexadecimal digits of a UUID that follow a hyphen. */
const UUID_HYPHENS = [8, 12, 16, 20];

/** Undefined for the types that are left to `formatValue`. */
export function spellingWriter(
  source: Layout,
): ((writer: LoopWriter, operand: LoopOperand) => LoopOperand) | undefined {
  const { type } = source;
  if (type.kind === 'uuid') return (writer, operand) => textResult(operand.isNull, spellUuid(writer, operand));
  if (type.kind === 'timestamp')
    return (writer, operand) =>
      textResult(operand.isNull, spellTimestamp(writer, local(orIfNull(operand.isNull, 0, asInteger(operand)))));
  if (!isNumeric(type) || !isExact(type) || !fitsInt64(source)) return undefined;
  return (_, operand) => textResult(operand.isNull, spellNumber(asInteger(operand), scaleOf(type)));
}

/** Writes the digits from the last to the first. */
function spellNumber(value: I64, scale: number): ByteSpan {
  // A sign, a point, and perhaps a zero before it.
  const room = Math.max(INT64_DIGITS, scale) + 3;
  const end = local(writeTake(constant('i32', room)).add(room));
  const address = local(end);
  const put = (byte: I32 | number): void => {
    address.set(address.sub(1));
    store.u8(address, byte);
  };
  const isNegative = local(value.ltS(0));
  const rest = local(select(isNegative, value.mul(-1), value));
  const digits = local(0);
  loop((leaveIf) => {
    const tens = local(rest.div(10));
    put(rest.sub(tens.mul(10)).toI32().add(ZERO));
    rest.set(tens);
    digits.set(digits.add(1));
    if (scale > 0) when(digits.eq(scale), () => put(POINT));
    leaveIf(rest.eq(0).and(digits.gt(scale)));
  });
  when(isNegative, () => put(MINUS));
  return { address, length: local(end.sub(address)) };
}

function spellUuid(writer: LoopWriter, operand: LoopOperand): ByteSpan {
  const { low, high } = readInt128(writer.spanOf(operand));
  return spellHex(writer, i64x2.of(swapBytes(high), swapBytes(low)), UUID_HYPHENS);
}

/** The 32 hexadecimal digits of 16 bytes, with a hyphen before each digit that `hyphens` lists. */
export function spellHex(writer: LoopWriter, value: V128, hyphens: readonly number[] = []): ByteSpan {
  const bytes = local(value);
  const alphabet = load.v128(writer.array(HEX_DIGITS));
  const [upper, lower] = [i8x16.shrU(bytes, 4), v128.and(bytes, constant('v128', 0x0f))].map((halves) =>
    local(i8x16.swizzle(alphabet, halves)),
  );
  const length = constant('i32', 32 + hyphens.length);
  const address = writeTake(length);
  // Each store writes 16 digits. Those past its group are overwritten by the next.
  for (const first of [...new Set([0, 16, ...hyphens])].sort((a, b) => a - b)) {
    const lanes = Array.from({ length: 16 }, (_, i) => (((first + i) >> 1) % 16) + (i % 2) * 16);
    const at = first + hyphens.filter((digit) => digit <= first).length;
    if (hyphens.includes(first)) store.u8(address, MINUS, at - 1);
    store.v128(address, i8x16.shuffle(upper, lower, lanes), at);
  }
  return { address, length };
}
