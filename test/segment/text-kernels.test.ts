import { compressSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { callKernel, withKernelArrays } from '../../src/core/wasm/arrays.js';
import { currentMachine } from '../../src/core/wasm/machine.js';
import { expandBlock } from '../../src/segment/encoding/text-kernels.js';

const GUARD = 0xee;
const OVERRUN = 32;

/** Stretches of noise, and repeats at every kind of distance and length. */
function sample(random) {
  const bytes = [];
  for (const size = random.between(1, 8192); bytes.length < size; ) {
    const length = random.between(1, random.pick([4, 20, 40, 700]));
    const distance = random.between(1, random.pick([3, 20, 5000]));
    const repeats = distance <= bytes.length && random.fraction() < 0.6;
    for (let i = 0; i < length; i++) bytes.push(repeats ? bytes.at(-distance) : random.between(0, 255));
  }
  return Buffer.from(bytes);
}

function expand(block, length) {
  const machine = currentMachine();
  return withKernelArrays(machine, (arrays) => {
    const [at, out] = [arrays.addressOf(block), arrays.reserve(length + 2 * OVERRUN)];
    machine.bytes.fill(GUARD, out, out + length + 2 * OVERRUN);
    const isSound = callKernel(expandBlock, at, at + block.length, out, length);
    const beyond = machine.bytes.subarray(out + length + OVERRUN, out + length + 2 * OVERRUN);
    expect(beyond.every((byte) => byte === GUARD)).toBe(true);
    return isSound ? Buffer.from(machine.bytes.slice(out, out + length)) : undefined;
  });
}

test('a block decodes to what the library compressed, and a damaged one stays within its room', () => {
  const random = new RandomSequence(1, 'blocks');
  for (let i = 0; i < 300; i++) {
    const raw = sample(random);
    const block = compressSync(raw).subarray(4);
    expect(expand(block, raw.length)?.equals(raw)).toBe(true);
    expect(expand(block, raw.length - 1)).toBeUndefined();
    expect(expand(block.subarray(0, -1), raw.length)).toBeUndefined();
    block[random.between(0, block.length - 1)] = random.between(0, 255);
    expand(block, raw.length);
  }
});
