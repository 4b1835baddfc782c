// Text functions that visit single characters of UTF-8.
import { continuesCharacter } from '../../../core/wasm/byte-kernels.js';
import { local, repeatWhile, store, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load } from '../../../core/wasm/values.js';
import { type Inlined, type Inliners, integerResult, textResult } from './inlined.js';
import { buildText, spanOrEmpty } from './new-text.js';

const MAX_CODE_POINT = 0x10ffff;

/** How many bytes follow the one that starts a character. */
function continuationsAfter(first: I32): I32 {
  return local(first.ge(0xc0).add(first.ge(0xe0)).add(first.ge(0xf0)));
}

const firstCodePoint: Inlined = {
  bounds: { min: 0, max: MAX_CODE_POINT },
  write(writer, [operand], isNull) {
    const { address, length } = spanOrEmpty(writer, operand);
    const code = local(0);
    when(length, () => code.set(load.u8(address)));
    const continuations = continuationsAfter(code);
    when(continuations, () => {
      code.set(code.and(constant('i32', 0x3f).shr(continuations)));
      const at = local(1);
      repeatWhile(at.le(continuations), () => {
        code.set(code.shl(6).or(load.u8(address.add(at)).and(0x3f)));
        at.set(at.add(1));
      });
    });
    return integerResult(isNull, code.toI64());
  },
};

const reverse: Inlined = {
  write(writer, [operand], isNull) {
    const { address, length } = spanOrEmpty(writer, operand);
    const reversed = buildText(writer, length.toI64(), (to) => {
      const end = local(length);
      repeatWhile(end.gt(0), () => {
        const start = local(end.sub(1));
        repeatWhile(start.gt(0).and(continuesCharacter(load.u8(address.add(start)))), () => start.set(start.sub(1)));
        // No character has more than four bytes, and the next one overwrites what is copied beyond it.
        store.i32(to, load.i32(address.add(start)));
        to.set(to.add(end.sub(start)));
        end.set(start);
      });
    });
    return textResult(isNull, reversed);
  },
};

export const CHARACTER_INLINERS: Inliners = {
  ascii: () => firstCodePoint,
  reverse: () => reverse,
};
