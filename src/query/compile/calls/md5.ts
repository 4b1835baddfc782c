// MD5, as RFC 1321 defines it. Calling `node:crypto` costs several times as much as hashing a short text does.
import { Kernel, threadField } from '../../../core/wasm/kernel.js';
import { copyMemory, fillMemory, forRange, local, store } from '../../../core/wasm/statements.js';
import { type I32, load, select } from '../../../core/wasm/values.js';
import { spellHex } from '../expressions/write-spelling.js';
import { type Inliners, textResult } from './inlined.js';
import { spanOrEmpty } from './new-text.js';

const BLOCK_BYTES = 64;
const START = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];

interface Round {
  mix(b: I32, c: I32, d: I32): I32;
  /** Which word of the block a step adds, before it is taken modulo 16. */
  word(step: number): number;
  readonly turns: readonly number[];
}

const ROUNDS: readonly Round[] = [
  { mix: (b, c, d) => c.xor(d).and(b).xor(d), word: (step) => step, turns: [7, 12, 17, 22] },
  { mix: (b, c, d) => b.xor(c).and(d).xor(c), word: (step) => 5 * step + 1, turns: [5, 9, 14, 20] },
  { mix: (b, c, d) => b.xor(c).xor(d), word: (step) => 3 * step + 5, turns: [4, 11, 16, 23] },
  { mix: (b, c, d) => d.xor(-1).or(b).xor(c), word: (step) => 7 * step, turns: [6, 10, 15, 21] },
];

/** The text's last bytes with their padding, which make one block or two. */
const TAIL = threadField(2 * BLOCK_BYTES);
const DIGEST = threadField(16);

/** What the 64 steps over one block make of the state. */
function writeSteps(state: readonly I32[], block: I32): I32[] {
  let [a, b, c, d] = state;
  for (let step = 0; step < 64; step++) {
    const { mix, word, turns } = ROUNDS[step >> 4];
    const sine = Math.floor(Math.abs(Math.sin(step + 1)) * 2 ** 32) | 0;
    const sum = a.add(load.i32(block, 4 * (word(step) % 16))).add(sine);
    [a, b, c, d] = [d, local(b.add(sum.add(mix(b, c, d)).rotl(turns[step % 4]))), b, c];
  }
  return [a, b, c, d];
}

const digestText = new Kernel('digestText', ['i32', 'i32'], null, (address, length) => {
  const whole = local(length.and(-BLOCK_BYTES));
  const left = local(length.sub(whole));
  const tailBytes = local(left.add(8).and(-BLOCK_BYTES).add(BLOCK_BYTES));
  fillMemory(TAIL.address, 0, tailBytes);
  copyMemory(TAIL.address, address.add(whole), left);
  store.u8(TAIL.address.add(left), 0x80);
  store.i64(TAIL.address.add(tailBytes).sub(8), length.toI64().shl(3));
  const state = START.map((word) => local(word | 0));
  forRange(0, whole.add(tailBytes), BLOCK_BYTES, (at) => {
    const block = local(select(at.lt(whole), address.add(at), TAIL.address.add(at.sub(whole))));
    const mixed = writeSteps(state, block);
    for (const [i, word] of state.entries()) word.set(word.add(mixed[i]));
  });
  for (const [i, word] of state.entries()) store.i32(DIGEST.address, word, 4 * i);
});

export const MD5_INLINERS: Inliners = {
  // A BYTEA is not held as its own bytes.
  md5: ({ args }) =>
    args[0].type.kind === 'text'
      ? {
          write(writer, [operand], isNull) {
            const { address, length } = spanOrEmpty(writer, operand);
            digestText.call(address, length);
            return textResult(isNull, spellHex(writer, load.v128(DIGEST.address)));
          },
        }
      : undefined,
};
