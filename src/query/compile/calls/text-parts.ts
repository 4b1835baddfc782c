// Searching text for a constant, and cutting it at each place where that lies.
import { findBytes } from '../../../core/wasm/byte-search.js';
import { local, loop } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { constantText } from '../../expr/json-paths.js';
import type { ByteSpan } from '../loops/operand.js';

/** At worst a search takes the product of the two lengths, and a loop cannot be stopped. */
const MAX_SEPARATOR_LENGTH = 64;

/** Whether a loop may search for it. */
export function isSeparator(expr: Expr): boolean {
  const { length } = constantText(expr) ?? '';
  return length > 0 && length <= MAX_SEPARATOR_LENGTH;
}

/** The offset of the first place where it lies, or else the text's length. */
export function writeFind(text: ByteSpan, sought: ByteSpan): I32 {
  return local(findBytes.call(text.address, text.length, sought.address, sought.length));
}

/** Visits the text before each separator, and then the rest. */
export function forEachPart(
  text: ByteSpan,
  separator: ByteSpan,
  visit: (part: ByteSpan, leaveIf: (test: I32) => void, isLast: I32) => void,
): void {
  const rest = { address: local(text.address), length: local(text.length) };
  loop((leaveIf) => {
    const length = writeFind(rest, separator);
    const isLast = length.eq(rest.length);
    visit({ address: rest.address, length }, leaveIf, isLast);
    leaveIf(isLast);
    const passed = local(length.add(separator.length));
    rest.address.set(rest.address.add(passed));
    rest.length.set(rest.length.sub(passed));
  });
}

export function countParts(text: ByteSpan, separator: ByteSpan): I32 {
  const count = local(0);
  forEachPart(text, separator, () => count.set(count.add(1)));
  return count;
}
