// A sieve finds the places where a literal may lie, sixteen at a time, by testing only the literal's rarest bytes.

import { i8x16, v128 } from '../../../core/wasm/simd.js';
import { local, loop, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, load, type V128 } from '../../../core/wasm/values.js';
import { type ByteTest, type LikeCharacter, testFor } from './character.js';

/** Two probes pass too many places in text of a small alphabet, and a fourth costs more than it saves. */
const PROBES = 3;
/** A probe is a distance from the literal's start, then a test's value and mask. */
const PROBE_BYTES = 3;
/**
 * The distances hold only while each letter takes its fewest bytes. So one more probe passes, whatever the others say,
 * each place where a longer spelling may start.
 */
const LONGER_PROBE = PROBES * PROBE_BYTES;
/** 1 if there is no longer spelling and the probes mask nothing, which halves the work. */
const IS_EXACT = LONGER_PROBE + PROBE_BYTES;
export const SIEVE_BYTES = IS_EXACT + 1;
/** The most characters to make a sieve from, which keeps a distance within a byte. */
export const SIEVE_CHARACTERS = 64;

const NO_BYTE: ByteTest = { value: 1, mask: 0 };

/**
 * For each byte, a guess at how rare it is in text, from 1 up. The first byte of a multi-byte character counts as
 * common.
 */
const RARITY = new Uint8Array(256).fill(32, 0, 0x80).fill(16, 0x80, 0xc0).fill(1, 0xc0);
for (const [rank, byte] of Buffer.from(' e0taoinsr1lhd2cu./-mpfg,3456789wybvk').entries())
  RARITY[byte] = 2 + (rank >> 1) + (rank >> 2);

/** Writes the sieve for a literal at `at`. Returns a score, which is higher for a sieve that should pass fewer places. */
export function encodeSieve(literal: readonly LikeCharacter[], to: Uint8Array, at: number): number {
  // The three rarest probes so far, each with its rarity in the high bits. A literal with fewer repeats its first
  // probe.
  let first = 0;
  let second = 0;
  let third = 0;
  let distance = 0;
  const longerStarts: number[] = [];
  for (const character of literal) {
    for (const test of character.tests) {
      // With its free bits set, a test of either case is as rare as the small letter.
      const probe = (RARITY[test.value | (test.mask ^ 0xff)] << 24) | probeOf(distance++, test);
      third = Math.max(third, Math.min(second, probe));
      second = Math.max(second, Math.min(first, probe));
      first = Math.max(first, probe);
    }
    for (const byte of character.longerStarts) longerStarts.push(byte);
  }
  encodeProbe(first, to, at);
  encodeProbe(second || first, to, at + PROBE_BYTES);
  encodeProbe(third || first, to, at + 2 * PROBE_BYTES);
  encodeProbe(probeOf(0, longerStarts.length > 0 ? testFor(longerStarts) : NO_BYTE), to, at + LONGER_PROBE);
  to[at + IS_EXACT] = +(longerStarts.length === 0 && (first & (second || first) & (third || first) & 0xff) === 0xff);
  return (first >> 24) + (second >> 24) + (third >> 24);
}

function probeOf(distance: number, { value, mask }: ByteTest): number {
  return (distance << 16) | (value << 8) | mask;
}

function encodeProbe(probe: number, to: Uint8Array, at: number): void {
  to[at] = probe >> 16;
  to[at + 1] = probe >> 8;
  to[at + 2] = probe;
}

/**
 * Emits the loading of a sieve. The result emits a search, which advances `at` to the first place that passes, or else
 * to `end` or beyond. It reads up to 272 bytes past `end`.
 */
export function loadSieve(sieve: I32): (at: Variable<I32>, end: I32) => void {
  const field = (offset: number): V128 => local(i8x16.splat(load.u8(sieve, offset)));
  const [longer, ...probes] = [LONGER_PROBE, 0, PROBE_BYTES, 2 * PROBE_BYTES].map((offset) => {
    const distance = local(load.u8(sieve, offset));
    const [value, mask] = [field(offset + 1), field(offset + 2)];
    const bytes = (at: I32): V128 => load.v128(at.add(distance));
    return {
      exact: (at: I32) => i8x16.eq(bytes(at), value),
      masked: (at: I32) => i8x16.eq(v128.and(bytes(at), mask), value),
    };
  });
  const all = (test: 'exact' | 'masked', at: I32): V128 => probes.map((probe) => probe[test](at)).reduce(v128.and);
  return (at, end) =>
    when(
      load.u8(sieve, IS_EXACT),
      () => advance(at, end, all('exact', at)),
      () => advance(at, end, v128.or(all('masked', at), longer.masked(at))),
    );
}

/** `passing` is evaluated at each step. */
function advance(at: Variable<I32>, end: I32, passing: V128): void {
  loop((leaveIf) => {
    leaveIf(at.ge(end));
    const passed = local(passing);
    when(v128.anyTrue(passed), () => {
      at.set(at.add(i8x16.bitmask(passed).ctz()));
      leaveIf(constant('i32', 1));
    });
    at.set(at.add(16));
  });
}
