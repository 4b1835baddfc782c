// Kernels that decompress stored byte strings, and copy them out of the pool.

import { Kernel } from '../../core/wasm/kernel.js';
import {
  copyMemory,
  finish,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../core/wasm/statements.js';
import { constant, type I32, least, load, select } from '../../core/wasm/values.js';
import { MAX_RANGE_BYTES, PoolWindow, readWanted, want } from '../pool/kernels.js';
import { TEXT_BLOCK_BYTES } from './layout.js';

/** An LZ4 block is stored after its decompressed length. */
const LENGTH_BYTES = 4;
/** Half of an LZ4 token that says more of the length follows. */
const LONG_LENGTH = 15;
const MIN_MATCH = 4;

/** Copies forwards a vector at a time, and so writes up to 16 bytes too many. */
export function copyRoughly(to: I32, from: I32, length: I32): void {
  store.v128(to, load.v128(from));
  when(length.gt(16), () => forRange(16, length, 16, (at) => store.v128(to.add(at), load.v128(from.add(at)))));
}

/** Adds the bytes that continue a token's length. */
function extendLength(length: Variable<I32>, at: Variable<I32>, end: I32): void {
  when(length.eq(LONG_LENGTH), () =>
    loop((leaveIf) => {
      const more = local(load.u8(at));
      length.set(length.add(more));
      at.set(at.add(1));
      leaveIf(more.ne(0xff).or(at.ge(end)));
    }),
  );
}

/** Decodes an LZ4 block, and gives whether it is sound and makes `length` bytes. It may write 32 bytes past those. */
export const expandBlock = new Kernel('expandBlock', ['i32', 'i32', 'i32', 'i32'], 'i32', (at, end, out, length) => {
  const [to, full] = [local(out), local(out.add(length))];
  const refuseIf = (test: I32): void => when(test, () => finish(constant('i32', 0)));
  loop((leaveIf) => {
    const token = local(load.u8(at));
    const literals = local(token.shr(4));
    at.set(at.add(1));
    extendLength(literals, at, end);
    refuseIf(literals.gt(full.sub(to)));
    copyRoughly(to, at, literals);
    at.set(at.add(literals));
    to.set(to.add(literals));
    leaveIf(at.ge(end));

    const [distance, matched] = [local(load.u16(at)), local(token.and(LONG_LENGTH))];
    at.set(at.add(2));
    extendLength(matched, at, end);
    matched.set(matched.add(MIN_MATCH));
    refuseIf(
      distance
        .sub(1)
        .ge(to.sub(out))
        .or(matched.gt(full.sub(to))),
    );
    const from = local(to.sub(distance));
    when(
      distance.ge(16),
      () => {
        for (const part of [0, 16]) store.v128(to, load.v128(from, part), part);
        when(matched.gt(32), () => copyRoughly(local(to.add(32)), local(from.add(32)), local(matched.sub(32))));
      },
      () => forRange(0, matched, 1, (i) => store.u8(to.add(i), load.u8(from.add(i)))),
    );
    to.set(to.add(matched));
  });
  return at.eq(end).and(to.eq(full));
});

/**
 * Puts bytes `start` up to `end` of `size` at `out`, and gives whether their blocks are sound. `starts` has the content
 * offsets of those blocks as f64, and the first lies at `stored`. `spare` has room for one decompressed block.
 */
export const expandRange = new Kernel(
  'expandRange',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (starts, stored, start, end, size, spare, out) => {
    forRange(start.and(-TEXT_BLOCK_BYTES), end, TEXT_BLOCK_BYTES, (origin) => {
      const storedLength = local(load.f64(starts, 8).sub(load.f64(starts)).toI64().toI32());
      const length = local(least(local(size.sub(origin)), TEXT_BLOCK_BYTES));
      const raw = local(stored);
      // A block that compression did not shrink is stored as it is.
      when(storedLength.ne(length), () => {
        const isSound = expandBlock.call(stored.add(LENGTH_BYTES), stored.add(storedLength), spare, length);
        when(isSound.eq(0), () => finish(constant('i32', 0)));
        raw.set(spare);
      });
      const from = local(select(start.gt(origin), start, origin));
      copyMemory(out.add(from.sub(start)), raw.add(from.sub(origin)), least(local(origin.add(length)), end).sub(from));
      stored.set(stored.add(storedLength));
      starts.set(starts.add(8));
    });
    return constant('i32', 1);
  },
);

/** Lays values end to end: writes their `count + 1` offsets, and gives their size. The pool is made to hold them. */
export const placeValues = new Kernel(
  'placeValues',
  ['i32', 'i32', 'i32', 'i32'],
  'i32',
  (starts, ends, count, out) => {
    const size = local(0);
    store.i32(out, 0);
    forRange(0, count.mul(4), 4, (at) => {
      const start = local(load.i32(starts.add(at)));
      const length = local(load.i32(ends.add(at)).sub(start));
      when(length, () => want.call(start, length));
      size.set(size.add(length));
      store.i32(out.add(at), size, 4);
    });
    readWanted.call();
    return size;
  },
);

/** Copies values of the selected source end to end. It writes up to 16 bytes too many. */
export const copyValues = new Kernel('copyValues', ['i32', 'i32', 'i32', 'i32'], null, (starts, ends, count, out) => {
  const window = new PoolWindow();
  forRange(0, count.mul(4), 4, (at) => {
    const [start, end] = [local(load.i32(starts.add(at))), local(load.i32(ends.add(at)))];
    repeatWhile(start.lt(end), () => {
      const length = local(least(local(end.sub(start)), MAX_RANGE_BYTES));
      copyRoughly(out, local(window.at(start, length)), length);
      start.set(start.add(length));
      out.set(out.add(length));
    });
  });
});
