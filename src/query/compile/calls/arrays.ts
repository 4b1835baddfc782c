// Functions that read an array where it lies. See core/values/array-values.ts for how it is held.
import { LOWER_BOUND, NO_DIGITS } from '../../../core/values/array-values.js';
import { elementType, isExact, isString } from '../../../core/values/types.js';
import { writeElementCount, writeStringDecoding } from '../../../core/vectors/decode-elements.js';
import { END, NINE, NULL_START, ZERO } from '../../../core/vectors/encode-elements.js';
import { forRange, local, repeatWhile, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select } from '../../../core/wasm/values.js';
import { writeTake } from '../loops/loop-memory.js';
import { asInteger, type ByteSpan, type LoopOperand, valueOfFlag } from '../loops/operand.js';
import { type CallInliner, type Inliners, integerResult, numberIn, textResult } from './inlined.js';
import { append, buildText, spanOrEmpty } from './new-text.js';
import { TEXT_INLINERS } from './text.js';
import { isSeparator } from './text-parts.js';

const COUNTS = { min: 0, max: 0x7fff_ffff };
const [MINUS, LOWER_BOUND_BYTE] = Buffer.from(`-${LOWER_BOUND}`);

/** The subscript of the first element. */
function writeLowerBound({ address, length }: ByteSpan): I64 {
  const bound = local(constant('i64', 1));
  const at = local(address.add(length).sub(1));
  when(length.ne(0).and(load.u8(at).ne(END)), () => {
    const unit = local(constant('i64', 1));
    bound.set(0);
    repeatWhile(load.u8(at).ne(LOWER_BOUND_BYTE), () => {
      bound.set(select(load.u8(at).eq(MINUS), bound.mul(-1), bound.add(unit.mul(load.u8AsI64(at).sub(ZERO)))));
      unit.set(unit.mul(10));
      at.set(at.sub(1));
    });
  });
  return bound;
}

/** Moves past the end of the element that `at` lies in. */
function skipElement(at: Variable<I32>): void {
  repeatWhile(load.u8(at).ne(END), () => at.set(at.add(1)));
  at.set(at.add(1));
}

/** Undoes `encodeBody`, for a value that fits 64 bits. */
function readInteger(body: I32): I64 {
  const digits = local(load.u8(body).sub(NO_DIGITS));
  const isNegative = local(digits.ltS(0));
  const value = local(constant('i64', 0));
  forRange(0, select(isNegative, digits.mul(-1), digits), 1, (place) =>
    value.set(value.mul(10).add(load.u8AsI64(body.add(place), 1).sub(select(isNegative, constant('i64', NINE), ZERO)))),
  );
  return value;
}

const elementAt: CallInliner = ({ type }) =>
  isString(type) || isExact(type)
    ? {
        givesNull: true,
        write(writer, [operand, subscript], isEitherNull): LoopOperand {
          const array = spanOrEmpty(writer, operand);
          const place = local(asInteger(subscript).sub(writeLowerBound(array)));
          const isNull = local(valueOfFlag(isEitherNull).or(place.ge(writeElementCount(array).toI64())));
          const at = local(array.address);
          when(isNull.eq(0), () => {
            forRange(0, place.toI32(), 1, () => skipElement(at));
            isNull.set(load.u8(at).eq(NULL_START));
          });
          if (isExact(type)) {
            const value = local(constant('i64', 0));
            when(isNull.eq(0), () => value.set(readInteger(local(at.add(1)))));
            return integerResult(isNull, value);
          }
          const [address, to] = [local(at), local(at)];
          when(isNull.eq(0), () => {
            const next = local(at);
            skipElement(next);
            address.set(writeTake(local(next.sub(at))));
            to.set(address);
            writeStringDecoding(at, to);
          });
          return textResult(isNull, { address, length: local(to.sub(address)) });
        },
      }
    : undefined;

/** For text, with its NULLs left out. */
const arrayToString: CallInliner = ({ args }) =>
  args.length === 2 && elementType(args[0].type)?.kind === 'text' && isSeparator(args[1])
    ? {
        write(writer, operands, isNull) {
          const [array, separator] = operands.map((operand) => spanOrEmpty(writer, operand));
          const count = writeElementCount(array);
          const [at, hasAny] = [local(array.address), local(0)];
          const size = count.toI64().mul(separator.length.toI64()).add(array.length.toI64());
          const joined = buildText(writer, size, (to) =>
            forRange(0, count, 1, () => {
              when(load.u8(at).ne(NULL_START), () => {
                when(hasAny, () => append(separator, to));
                hasAny.set(1);
              });
              writeStringDecoding(at, to);
            }),
          );
          return textResult(isNull, joined);
        },
      }
    : undefined;

const cardinality: CallInliner = () => ({
  bounds: COUNTS,
  write: (writer, [array], isNull) => integerResult(isNull, writeElementCount(spanOrEmpty(writer, array)).toI64()),
});

export const ARRAY_INLINERS: Inliners = {
  cardinality,
  len: (call, layouts) => (call.args[0].type.kind === 'array' ? cardinality : TEXT_INLINERS.length)(call, layouts),
  // An empty array has no dimensions, and so no length.
  array_length: ({ args: [, dimension] }) =>
    dimension && numberIn(dimension) !== 1
      ? undefined
      : {
          bounds: COUNTS,
          givesNull: true,
          write(writer, [array]) {
            const count = writeElementCount(spanOrEmpty(writer, array));
            return integerResult(count.eq(0), count.toI64());
          },
        },
  'array.at': elementAt,
  array_to_string: arrayToString,
};
