import { WIDE_INT64_BYTES } from '../../../core/values/wide-integers.js';
import { lowBytes, readInt64 } from '../../../core/wasm/byte-kernels.js';
import { local, loop } from '../../../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, int64, load, select } from '../../../core/wasm/values.js';
import { asInteger, type ByteSpan, type LoopOperand, orIfNull } from '../loops/operand.js';

/** 2^64 over the golden ratio. Multiplying by it mixes every bit into the top ones, which tables index by. */
const MULTIPLIER = 0x9e37_79b9_7f4a_7c15n;
const NAN_BITS = 0x7ff8n << 48n;

/** The shift that turns a hash into a slot of a table with at least `slots`. */
export function shiftFor(slots: number): number {
  return Math.max(Math.clz32(Math.min(Math.max(slots, 32), 2 ** 30) - 1), 2);
}

/**
 * A value to hash. An integer that is held as bytes must hash as it does in any other form, so it is told apart from
 * text.
 */
export interface HashedValue {
  readonly operand: LoopOperand;
  readonly isText: boolean;
}

/** A hash of 32 bits, whose top ones are the best mixed. */
export function writeHash(values: readonly HashedValue[]): I32 {
  const hash = values.reduce(
    (sofar, value) => mix(sofar, orIfNull(value.operand.isNull, -1, wordOf(value))),
    constant('i64', 0),
  );
  return local(hash.shr(32).toI32());
}

/** The bits of a float, but the same for all NaNs, and for 0 and -0. */
export function canonicalBits(value: F64): I64 {
  return select(value.eq(value), value.add(0).bits(), int64(NAN_BITS));
}

function mix(hash: I64, word: I64): I64 {
  return local(hash.rotl(29).xor(word).mul(int64(MULTIPLIER)));
}

function wordOf({ operand, isText }: HashedValue): I64 {
  if (operand.form === 'float') return mix(constant('i64', 0), canonicalBits(operand.value).rotl(32));
  if (operand.form !== 'bytes') return asInteger(operand);
  const span = operand.span();
  return isText ? wordOfBytes(span) : select(span.length.le(WIDE_INT64_BYTES), readInt64(span), wordOfBytes(span));
}

function wordOfBytes({ address, length }: ByteSpan): I64 {
  const hash = local(length.toI64());
  const at = local(0);
  loop((leaveIf) => {
    leaveIf(length.sub(at).le(8));
    hash.set(mix(hash, load.i64(address.add(at))));
    at.set(at.add(8));
  });
  const last = mix(hash, load.i64(address.add(at)).and(lowBytes(local(length.sub(at)))));
  // Texts often differ only in a word's last bytes, which a product carries to its top bits alone.
  return last.rotl(32);
}

/** A Bloom filter with one probe: a bit for each value of a hash's top bits. */
export interface HashBits {
  readonly words: Int32Array;
  readonly shift: number;
}

/** With this many bits for each value, about one absent value in 16 passes the filter. */
const BITS_PER_VALUE = 16;

export function hashBitsFor(values: number, allocate: (words: number) => Int32Array): HashBits {
  const shift = shiftFor(BITS_PER_VALUE * values);
  return { shift, words: allocate(2 ** (27 - shift)).fill(0) };
}
