// Text functions that measure, test or cut their operand where it lies.
import { MAX_VECTOR_BYTES } from '../../../core/vectors/vector.js';
import { skipCharacters, writeCharacterCount, writeEqualBytes } from '../../../core/wasm/byte-kernels.js';
import { local, loop, when } from '../../../core/wasm/statements.js';
import { type I32, type I64, load, select } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { constantText } from '../../expr/json-paths.js';
import { negativeLength } from '../../functions/text.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { asInteger, type ByteSpan, type LoopOperand, unlessNull } from '../loops/operand.js';
import { type CallInliner, type Inlined, type Inliners, integerResult, numberIn, textResult } from './inlined.js';
import { countParts, forEachPart, isSeparator, separatorOf } from './text-parts.js';

function measure(lengthOf: (...texts: ByteSpan[]) => I32): Inlined {
  return {
    bounds: { min: 0, max: MAX_VECTOR_BYTES },
    write: (writer, texts, isNull) =>
      integerResult(isNull, lengthOf(...texts.map((text) => writer.spanOf(text))).toI64()),
  };
}

function test(holds: (text: ByteSpan, other: ByteSpan) => I32): Inlined {
  return {
    write: (writer, [text, other], isNull) => ({
      form: 'test',
      isNull,
      value: local(holds(writer.spanOf(text), writer.spanOf(other))),
    }),
  };
}

/** `offsetOf` is given how much longer the text is than its affix. */
function hasAffix(offsetOf: (spare: I32) => I32 | number): Inlined {
  return test((text, affix) => {
    const isThere = local(text.length.ge(affix.length));
    when(isThere, () => {
      const address = local(text.address.add(offsetOf(text.length.sub(affix.length))));
      isThere.set(writeEqualBytes({ address, length: affix.length }, affix));
    });
    return isThere;
  });
}

/** `partOf` is given the text and the call's other operands. */
function cut(partOf: (text: ByteSpan, others: readonly LoopOperand[], writer: LoopWriter) => ByteSpan): Inlined {
  return {
    write: (writer, [text, ...others], isNull) => textResult(isNull, partOf(writer.spanOf(text), others, writer)),
  };
}

/** How many bytes the first `count` characters take. The count may be negative, or more than there are. */
function bytesOfFirst({ address, length }: ByteSpan, count: I64): I32 {
  const held = local(count);
  const bytes = local(0);
  when(held.gtS(0), () =>
    bytes.set(select(held.ltS(length.toI64()), skipCharacters.call(address, length, held.toI32()), length)),
  );
  return bytes;
}

function first(text: ByteSpan, count: I64): ByteSpan {
  return { address: text.address, length: bytesOfFirst(text, count) };
}

function after(text: ByteSpan, count: I64): ByteSpan {
  const skipped = bytesOfFirst(text, count);
  return { address: local(text.address.add(skipped)), length: local(text.length.sub(skipped)) };
}

/** As a place in the text, a negative count is one from its end. */
function fromEitherEnd(text: ByteSpan, count: I64, isFromEnd: I32): I64 {
  const place = local(count);
  when(isFromEnd, () => place.set(place.add(writeCharacterCount(text).toI64())));
  return place;
}

const substring: Inlined = {
  write(writer, [text, from, count], isNull) {
    const whole = writer.spanOf(text);
    const start = local(asInteger(from).sub(1));
    if (count) writer.failIf(unlessNull(isNull, asInteger(count).ltS(0)), negativeLength);
    return textResult(isNull, after(count ? first(whole, start.add(asInteger(count))) : whole, start));
  },
};

function splitPart(separatorArg: Expr, field: number): Inlined {
  return cut((text, [separatorOperand], writer) => {
    const separator = separatorOf(separatorArg, writer.spanOf(separatorOperand));
    const before = local(field > 0 ? writer.i32(field - 1) : countParts(text, separator).add(writer.i32(field)));
    const found = { address: local(text.address), length: local(0) };
    forEachPart(text, separator, (part, leaveIf) => {
      when(before.eq(0), () => {
        found.address.set(part.address);
        found.length.set(part.length);
      });
      leaveIf(before.leS(0));
      before.set(before.sub(1));
    });
    return found;
  });
}

/** For unwanted characters that are a constant of ASCII, and so can be told by one byte. */
function trimmer(ends: 'left' | 'right' | 'both'): CallInliner {
  return ({ args }) => {
    const unwanted = args[1] ? constantText(args[1]) : ' ';
    if (unwanted === undefined || Buffer.byteLength(unwanted) > unwanted.length) return undefined;
    return cut((text, _, writer) => {
      const flags = new Uint8Array(256);
      for (const byte of Buffer.from(unwanted)) flags[byte] = 1;
      const table = writer.array(flags);
      const [address, length] = [local(text.address), local(text.length)];
      const dropWhileUnwanted = (at: I32, step: number): void =>
        loop((leaveIf) => {
          leaveIf(length.eq(0));
          leaveIf(load.u8(table.add(load.u8(at))).eq(0));
          address.set(address.add(step));
          length.set(length.sub(1));
        });
      if (ends !== 'right') dropWhileUnwanted(address, 1);
      if (ends !== 'left') dropWhileUnwanted(address.add(length).sub(1), 0);
      return { address, length };
    });
  };
}

export const TEXT_INLINERS: Inliners = {
  length: () => measure(writeCharacterCount),
  // A BYTEA is held as one character for each byte.
  octet_length: ({ args }) => measure(args[0].type.kind === 'bytea' ? writeCharacterCount : ({ length }) => length),
  starts_with: () => hasAffix(() => 0),
  ends_with: () => hasAffix((spare) => spare),
  substring: () => substring,
  left: () => cut((text, [count]) => first(text, fromEitherEnd(text, asInteger(count), asInteger(count).ltS(0)))),
  right: () =>
    cut((text, [count]) => after(text, fromEitherEnd(text, asInteger(count).mul(-1), asInteger(count).geS(0)))),
  split_part({ args: [, separator, field] }) {
    const place = numberIn(field);
    return place && isSeparator(separator) ? splitPart(separator, place) : undefined;
  },
  btrim: trimmer('both'),
  ltrim: trimmer('left'),
  rtrim: trimmer('right'),
};
