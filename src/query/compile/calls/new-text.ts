// Text functions whose results are written to the loop's own memory.
import { MAX_TEXT_LENGTH, textTooLong } from '../../../core/text/long-text.js';
import { countEscapes, MARK_BYTES, writeStringElement } from '../../../core/vectors/encode-elements.js';
import { skipCharacters, writeCharacterCount, writeCopy } from '../../../core/wasm/byte-kernels.js';
import { local, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64 } from '../../../core/wasm/values.js';
import { expandsText } from '../../expr/effects.js';
import { constantText } from '../../expr/json-paths.js';
import { writeTake } from '../loops/loop-memory.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { type ByteSpan, type LoopOperand, orIfNull, valueOfFlag } from '../loops/operand.js';
import { type CallInliner, type Inliners, numberIn, textResult } from './inlined.js';
import { countParts, forEachPart, isSeparator, separatorOf } from './text-parts.js';

/** A frame's results are all held at once, so a `replace` that can make text more times as long is done row by row. */
const MAX_GROWTH = 8;
/** So is padding to a greater width. */
const MAX_PADDED_WIDTH = 128;
/** In UTF-8. */
const MAX_CHARACTER_BYTES = 4;

/** Text of at most `size` bytes. `fill` advances the address that it is given. */
export function buildText(writer: LoopWriter, size: I64, fill: (to: Variable<I32>) => void): ByteSpan {
  const most = local(size);
  writer.failIf(most.gt(MAX_TEXT_LENGTH * MAX_CHARACTER_BYTES), textTooLong);
  const address = writeTake(most.toI32());
  const to = local(address);
  fill(to);
  const length = local(to.sub(address));
  when(length.gt(MAX_TEXT_LENGTH), () =>
    writer.failIf(writeCharacterCount({ address, length }).gt(MAX_TEXT_LENGTH), textTooLong),
  );
  return { address, length };
}

export function append(piece: ByteSpan, to: Variable<I32>): void {
  writeCopy(piece, to);
  to.set(to.add(piece.length));
}

/** A NULL has no bytes. */
export function spanOrEmpty(writer: LoopWriter, operand: LoopOperand): ByteSpan {
  const { address, length } = writer.spanOf(operand);
  return { address, length: local(orIfNull(operand.isNull, 0, length)) };
}

function totalSize(pieces: readonly ByteSpan[]): I64 {
  return pieces.map(({ length }) => length.toI64()).reduce((sum, length) => sum.add(length));
}

function joinPieces(writer: LoopWriter, pieces: readonly ByteSpan[]): ByteSpan {
  return buildText(writer, totalSize(pieces), (to) => {
    for (const piece of pieces) append(piece, to);
  });
}

/** `||` gives NULL if a part is NULL, where `concat` leaves that part out. */
function concatenation(skipsNulls: boolean): CallInliner {
  return (call) =>
    expandsText(call)
      ? undefined
      : {
          skipsNulls,
          write(writer, operands, isNull) {
            const pieces = operands.map((operand) => spanOrEmpty(writer, operand));
            return textResult(skipsNulls ? null : isNull, joinPieces(writer, pieces));
          },
        };
}

/** Leaves out NULLs, and their separators. */
const joinWithSeparator: CallInliner = (call) =>
  expandsText(call)
    ? undefined
    : {
        write(writer, operands) {
          const [separator, ...pieces] = operands.map((operand) => spanOrEmpty(writer, operand));
          const hasAny = local(0);
          const joined = buildText(writer, totalSize(pieces.flatMap((piece) => [separator, piece])), (to) => {
            for (const [i, piece] of pieces.entries()) {
              when(valueOfFlag(operands[i + 1].isNull).eq(0), () => {
                when(hasAny, () => append(separator, to));
                append(piece, to);
                hasAny.set(1);
              });
            }
          });
          return textResult(operands[0].isNull, joined);
        },
      };

/** For a constant width, and a fill of one byte. Text that is wider already is cut. */
function padder(side: 'left' | 'right'): CallInliner {
  return ({ args: [, widthArg, fillArg] }) => {
    const width = numberIn(widthArg) ?? -1;
    const fill = Buffer.from(fillArg ? (constantText(fillArg) ?? '') : ' ');
    if (width < 0 || width > MAX_PADDED_WIDTH || fill.length !== 1) return undefined;
    return {
      write(writer, [operand], isNull) {
        const { address, length } = spanOrEmpty(writer, operand);
        const text = { address, length: local(skipCharacters.call(address, length, writer.i32(width))) };
        const missing = local(writer.i32(width).sub(writeCharacterCount(text)));
        const padding = { address: writer.array(Buffer.alloc(width, fill)), length: missing };
        return textResult(isNull, joinPieces(writer, side === 'left' ? [padding, text] : [text, padding]));
      },
    };
  };
}

const replace: CallInliner = ({ args: [whole, sought, substitute] }) => {
  const [from = 0, to = Infinity] = [sought, substitute].map((arg) => {
    const text = constantText(arg);
    return text === undefined ? undefined : Buffer.byteLength(text);
  });
  const grows = to > from;
  if (!isSeparator(sought) || to > from * MAX_GROWTH || (grows && expandsText(whole))) return undefined;
  return {
    write(writer, operands, isNull) {
      const [text, soughtSpan, replacement] = operands.map((operand) => spanOrEmpty(writer, operand));
      const separator = separatorOf(sought, soughtSpan);
      const growth = grows
        ? countParts(text, separator)
            .toI64()
            .mul(writer.i64(to - from))
        : 0;
      const replaced = buildText(writer, text.length.toI64().add(growth), (out) =>
        forEachPart(text, separator, (part, leaveIf, isLast) => {
          append(part, out);
          leaveIf(isLast);
          append(replacement, out);
        }),
      );
      return textResult(isNull, replaced);
    },
  };
};

/** For text with no characters, `string_split` gives one empty element, and `string_to_array` none. */
function splitter(ofNoText: 'one' | 'none'): CallInliner {
  return ({ args }) =>
    args.length === 2 && isSeparator(args[1])
      ? {
          write(writer, operands, isNull) {
            const text = spanOrEmpty(writer, operands[0]);
            const separator = separatorOf(args[1], writer.spanOf(operands[1]));
            const escapes = local(countEscapes.call(text.address, text.length));
            const marks = countParts(text, separator).toI64().mul(MARK_BYTES);
            const array = buildText(writer, marks.add(text.length.toI64()).add(escapes.toI64()), (to) =>
              when(ofNoText === 'one' ? constant('i32', 1) : text.length, () =>
                forEachPart(text, separator, (part) => writeStringElement(part, escapes, to)),
              ),
            );
            return textResult(isNull, array);
          },
        }
      : undefined;
}

export const NEW_TEXT_INLINERS: Inliners = {
  textcat: concatenation(false),
  concat: concatenation(true),
  concat_ws: joinWithSeparator,
  lpad: padder('left'),
  rpad: padder('right'),
  replace,
  string_split: splitter('one'),
  string_to_array: splitter('none'),
};
