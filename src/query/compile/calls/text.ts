import { skipCharacters, writeCharacterCount, writeEqualBytes } from '../../../core/wasm/byte-kernels.js';
import { local, when } from '../../../core/wasm/statements.js';
import type { I32 } from '../../../core/wasm/values.js';
import type { ByteSpan } from '../loops/operand.js';
import { type CallInliner, type Inlined, type Inliners, integerResult, numberIn } from './inlined.js';

function measure(lengthOf: (text: ByteSpan) => I32): CallInliner {
  return () => ({
    bounds: { min: 0, max: 0x7fff_ffff },
    write: (writer, [text], isNull) => integerResult(isNull, lengthOf(writer.spanOf(text)).toI64()),
  });
}

/** Skips some characters, and keeps `count` of the rest, or all. */
function slice(skip: number, count?: number): Inlined | undefined {
  if (skip < 0 || (count ?? 0) < 0) return undefined;
  return {
    write(writer, [text], isNull) {
      const whole = writer.spanOf(text);
      const skipped = skip === 0 ? 0 : local(skipCharacters.call(whole.address, whole.length, writer.i32(skip)));
      const address = local(whole.address.add(skipped));
      const rest = whole.length.sub(skipped);
      const length = local(count === undefined ? rest : skipCharacters.call(address, rest, writer.i32(count)));
      return { form: 'bytes', isNull, span: () => ({ address, length }) };
    },
  };
}

const characters = measure(writeCharacterCount);
const bytes = measure(({ length }) => length);

export const TEXT_INLINERS: Inliners = {
  length: characters,
  // A BYTEA is held as one character for each byte.
  octet_length: (call, layouts) => (call.args[0].type.kind === 'bytea' ? characters : bytes)(call, layouts),
  substring: ({ args: [, from, count] }) => slice((numberIn(from) ?? 0) - 1, count && (numberIn(count) ?? -1)),
  left: ({ args: [, count] }) => slice(0, numberIn(count) ?? -1),
  starts_with: () => ({
    write(writer, operands, isNull) {
      const [text, prefix] = operands.map((operand) => writer.spanOf(operand));
      const value = local(text.length.ge(prefix.length));
      when(value, () => value.set(writeEqualBytes({ address: text.address, length: prefix.length }, prefix)));
      return { form: 'test', isNull, value };
    },
  }),
};
