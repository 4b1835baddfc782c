// `@>` with a constant on its right, written out as tests of the bytes on its left. It must agree with `jsonContains`.
import { comparisonKey } from '../../../core/json/compare.js';
import { jsonKind, OPEN_BRACE, OPEN_BRACKET, QUOTE, unquote } from '../../../core/json/scan.js';
import type { JsonTree } from '../../../core/json/tree.js';
import { writeEqualBytes } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { finish, forRange, local, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import type { ByteSpan } from '../loops/operand.js';
import { findMember, forEachElement, hasName, nameArguments, unpackSpan } from './kernels.js';

/** The value has a length. */
export function writeContains(writer: LoopWriter, whole: ByteSpan, part: JsonTree): I32 {
  const found = local(writeMatch(writer, whole, part));
  return typeof part === 'string' ? local(found.or(writeMatch(writer, whole, [part]))) : found;
}

function writeMatch(writer: LoopWriter, value: ByteSpan, part: JsonTree): I32 {
  if (typeof part === 'string') return writeEqualsScalar(writer, value, part);
  const matches = local(load.u8(value.address).eq(Array.isArray(part) ? OPEN_BRACKET : OPEN_BRACE));
  for (const [key, sought] of part.entries()) {
    when(matches, () => {
      matches.set(0);
      const test = ({ address, length }: ByteSpan): void =>
        when(length.ne(0).and(matches.xor(1)), () => matches.set(writeMatch(writer, { address, length }, sought)));
      if (typeof key === 'number')
        forEachElement(value, (start, end) => test({ address: start, length: end.sub(start) }));
      else test(unpackSpan(local(findMember.call(value.address, value.length, ...nameArguments(writer, key)))));
    });
  }
  return matches;
}

function writeEqualsScalar(writer: LoopWriter, { address, length }: ByteSpan, scalar: string): I32 {
  const kind = jsonKind(scalar);
  const first = local(load.u8(address));
  if (kind === 'boolean' || kind === 'null') return first.eq(writer.i32(scalar.charCodeAt(0)));
  const isEqual = local(0);
  if (kind === 'string') {
    when(first.eq(QUOTE), () => isEqual.set(hasName.call(address, length, ...nameArguments(writer, unquote(scalar)))));
    return isEqual;
  }
  // The function must be there before the loop is linked.
  currentMachine().local(NumberComparer);
  const digits = Buffer.from(scalar);
  when(first.eq(MINUS).or(first.sub(ZERO).lt(10)), () =>
    isEqual.set(equalNumbers.call(address, length, writer.array(digits), writer.i32(digits.length))),
  );
  return isEqual;
}

const [MINUS, ZERO, POINT] = Buffer.from('-0.');
const TWO_SPANS = ['i32', 'i32', 'i32', 'i32'] as const;

/**
 * Whether a number is in canonical form: no exponent, no trailing zero in a fraction, and not -0. Two such numbers are
 * equal only if their bytes are.
 */
function isPlain({ address, length }: ByteSpan): I32 {
  const [hasPoint, hasLetter] = [local(0), local(0)];
  forRange(0, length, 1, (i) => {
    const code = local(load.u8(address.add(i)));
    hasPoint.set(hasPoint.or(code.eq(POINT)));
    hasLetter.set(hasLetter.or(code.gt(ZERO + 9)));
  });
  const endsInZero = load.u8(address.add(length).sub(1)).eq(ZERO);
  const isMinusZero = length.eq(2).and(load.u8(address).eq(MINUS));
  return local(hasLetter.or(endsInZero.and(hasPoint.or(isMinusZero))).eq(0));
}

const equalNumbers = new Kernel('equalNumbers', TWO_SPANS, 'i32', (a, aLength, b, bLength) => {
  const [first, second] = [
    { address: a, length: aLength },
    { address: b, length: bLength },
  ];
  when(writeEqualBytes(first, second), () => finish(constant('i32', 1)));
  when(isPlain(first).and(isPlain(second)), () => finish(constant('i32', 0)));
  return equalByValue.call(a, aLength, b, bLength);
});

const equalByValue = new Kernel('equalByValue', TWO_SPANS, 'i32');

/** Supplies `equalByValue`, for the spellings that a kernel cannot judge. */
class NumberComparer {
  constructor(machine: Machine) {
    const keyAt = (address: number, length: number): string => comparisonKey(machine.textAt(address, length));
    machine.provide(equalByValue, (a, aLength, b, bLength) => Number(keyAt(a, aLength) === keyAt(b, bLength)));
  }
}
