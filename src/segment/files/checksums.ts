// Verifies a run of blocks with one call of the CRC library, since a call costs more than a block does.
//
// The CRC of a sound block, checksum included, is a constant. A CRC is linear, so starting it from another seed changes
// that by an amount that depends on the seeds alone. The CRC of a sound run is therefore known from its block numbers.

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import type { Machine } from '../../core/wasm/machine.js';
import { forEachBit, forRange, local } from '../../core/wasm/statements.js';
import { load } from '../../core/wasm/values.js';
import { BLOCK_BYTES, blockChecksum } from './sealed-format.js';

/** The CRC-32 of any bytes followed by their own CRC-32 is this constant. */
const RESIDUE = 0x2144_df1c;

/** For each bit of the seed, what it changes in the CRC of a block. */
const SEED_EFFECTS = threadField(32 * 4);

const checksumOfRun = new Kernel('checksumOfRun', ['i32', 'i32'], 'i32', (first, end) => {
  const checksum = local(RESIDUE);
  forRange(first.add(1), end, 1, (block) => {
    const wrongBits = local(checksum.xor(block.add(1)));
    checksum.set(RESIDUE);
    forEachBit(wrongBits.toI64(), (bit) => checksum.set(checksum.xor(load.i32(SEED_EFFECTS.address.add(bit.mul(4))))));
  });
  return checksum;
});

export class Checksums {
  private readonly machine: Machine;
  private hasEffects = false;

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** The number of the first of some blocks that fails its checksum, or -1. Only the last may be short. */
  findDamage(blocks: Uint8Array, first: number): number {
    if (blocks.length <= BLOCK_BYTES) return blockChecksum(blocks, first) === RESIDUE ? -1 : first;
    const whole = Math.floor(blocks.length / BLOCK_BYTES);
    const run = whole * BLOCK_BYTES === blocks.length ? blocks : blocks.subarray(0, whole * BLOCK_BYTES);
    const isSound = blockChecksum(run, first) === this.expected(first, first + whole);
    for (let block = isSound ? whole : 0; block * BLOCK_BYTES < blocks.length; block++) {
      const bytes = blocks.subarray(block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES);
      if (blockChecksum(bytes, first + block) !== RESIDUE) return first + block;
    }
    return -1;
  }

  private expected(first: number, end: number): number {
    const { words, base } = this.machine;
    if (!this.hasEffects) {
      const zeros = new Uint8Array(BLOCK_BYTES);
      const fromSeed = (seed: number): number => blockChecksum(zeros, seed - 1);
      for (let bit = 0; bit < 32; bit++)
        words[(base + SEED_EFFECTS.offset) / 4 + bit] = fromSeed(2 ** bit) ^ fromSeed(0);
      this.hasEffects = true;
    }
    return this.machine.use(checksumOfRun)(first, end) >>> 0;
  }
}
