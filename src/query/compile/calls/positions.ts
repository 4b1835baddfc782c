// `strpos` and `contains`, where what is sought may differ from row to row.
import { findText } from '../../../core/text/long-text.js';
import { MAX_VECTOR_BYTES } from '../../../core/vectors/vector.js';
import { writeCharacterCount } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { currentMachine, type Machine } from '../../../core/wasm/machine.js';
import { local, when } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import type { ByteSpan, LoopOperand } from '../loops/operand.js';
import { type Inliners, integerResult } from './inlined.js';
import { spanOrEmpty } from './new-text.js';
import { MAX_SEPARATOR_LENGTH, writeFind } from './text-parts.js';

/** As `findBytes`, but it meters its comparisons, of which there may be very many. */
const findLongBytes = new Kernel('findLongBytes', ['i32', 'i32', 'i32', 'i32'], 'i32');

class LongFinder {
  constructor(machine: Machine) {
    // Latin-1 has a character for each byte, so a place in the string is one in the bytes.
    const stringAt = (address: number, length: number): string =>
      Buffer.from(machine.buffer, address >>> 0, length).toString('latin1');
    machine.provide(findLongBytes, (text, length, sought, size) => {
      const offset = findText(stringAt(text, length), stringAt(sought, size));
      return offset < 0 ? length : offset;
    });
  }
}

/** `before` is the text up to the first place where the second operand lies. */
function writeSearch(writer: LoopWriter, operands: readonly LoopOperand[]): { isFound: I32; before: ByteSpan } {
  // The function must be there before the loop is linked.
  currentMachine().local(LongFinder);
  const [text, sought] = operands.map((operand) => spanOrEmpty(writer, operand));
  const offset = local(0);
  when(sought.length, () =>
    when(
      sought.length.le(MAX_SEPARATOR_LENGTH),
      () => offset.set(writeFind(text, sought)),
      () => offset.set(findLongBytes.call(text.address, text.length, sought.address, sought.length)),
    ),
  );
  const isFound = local(offset.lt(text.length).or(sought.length.eq(0)));
  return { isFound, before: { address: text.address, length: offset } };
}

export const POSITION_INLINERS: Inliners = {
  contains: () => ({
    write: (writer, operands, isNull) => ({ form: 'test', isNull, value: writeSearch(writer, operands).isFound }),
  }),
  strpos: () => ({
    bounds: { min: 0, max: MAX_VECTOR_BYTES },
    write(writer, operands, isNull) {
      const { isFound, before } = writeSearch(writer, operands);
      const place = local(0);
      when(isFound, () => place.set(writeCharacterCount(before).add(1)));
      return integerResult(isNull, place.toI64());
    },
  }),
};
