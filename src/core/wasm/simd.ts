// The vector instructions that kernels use, named as in the specification.

import { byte, unsigned, type ValueType } from './binary.js';
import {
  codeOf,
  constant,
  type F64,
  type I32,
  type I64,
  type V128,
  type ValueOrNumber,
  valueFrom,
  type WasmValues,
} from './values.js';

function unary<From extends ValueType, To extends ValueType>(
  opcode: number,
  from: From,
  to: To,
): (operand: ValueOrNumber<From>) => WasmValues[To] {
  return (operand) => valueFrom(to, `${codeOf(from, operand)}\xfd${unsigned(opcode)}`);
}

function lanewise(opcode: number): (vector: V128) => V128 {
  return unary(opcode, 'v128', 'v128');
}

function binary<Right = V128>(opcode: number, right: ValueType = 'v128'): (a: V128, b: Right) => V128 {
  return (a, b) => valueFrom('v128', `${a.code}${codeOf(right, b as ValueOrNumber<ValueType>)}\xfd${unsigned(opcode)}`);
}

export const v128 = {
  not: lanewise(0x4d),
  and: binary(0x4e),
  andNot: binary(0x4f),
  or: binary(0x50),
  xor: binary(0x51),
  anyTrue: unary(0x53, 'v128', 'i32'),
};

/** Each of `lanes` is a place among the lanes of `a` and then `b`, which have this many bytes each. */
function shuffler(laneBytes: number): (a: V128, b: V128, lanes: readonly number[]) => V128 {
  return (a, b, lanes) => {
    const bytes = lanes.flatMap((lane) => Array.from({ length: laneBytes }, (_, i) => laneBytes * lane + i));
    return valueFrom('v128', `${a.code}${b.code}\xfd\x0d${byte(...bytes)}`);
  };
}

export const i8x16 = {
  splat: unary(0x0f, 'i32', 'v128'),
  shuffle: shuffler(1),
  eq: binary(0x23),
  gtS: binary(0x27),
  swizzle: binary(0x0e),
  popcnt: lanewise(0x62),
  bitmask: unary(0x64, 'v128', 'i32'),
  narrowS: binary(0x65),
  narrowU: binary(0x66),
  shrU: binary<ValueOrNumber<'i32'>>(0x6d, 'i32'),
  add: binary(0x6e),
};

export const i16x8 = {
  splat: unary(0x10, 'i32', 'v128'),
  shuffle: shuffler(2),
  leU: binary(0x34),
  addPairsU: lanewise(0x7d),
  narrowS: binary(0x85),
  narrowU: binary(0x86),
  shrU: binary<ValueOrNumber<'i32'>>(0x8d, 'i32'),
  add: binary(0x8e),
  sub: binary(0x91),
  mul: binary(0x95),
};

export const i32x4 = {
  splat: unary(0x11, 'i32', 'v128'),
  lane: (vector: V128, lane: number): I32 => valueFrom('i32', `${vector.code}\xfd\x1b${byte(lane)}`),
  shuffle: shuffler(4),
  ne: binary(0x38),
  leU: binary(0x3e),
  addPairsU: lanewise(0x7f),
  shrU: binary<ValueOrNumber<'i32'>>(0xad, 'i32'),
  add: binary(0xae),
  sub: binary(0xb1),
  mul: binary(0xb5),
  minS: binary(0xb6),
  maxS: binary(0xb8),
};

export const i64x2 = {
  splat: unary(0x12, 'i64', 'v128'),
  low: (vector: V128): I64 => valueFrom('i64', `${vector.code}\xfd\x1d\0`),
  of: (low: I64, high: I64): V128 => valueFrom('v128', `${low.code}\xfd\x12${high.code}\xfd\x1e\x01`),
  add: binary(0xce),
};

/** Processors have one instruction for this shuffle. */
const EACH_HALF_REVERSED = Array.from({ length: 16 }, (_, lane) => lane ^ 7);

/** The number with its eight bytes in the reverse order. */
export function swapBytes(value: I64): I64 {
  return i64x2.low(i8x16.shuffle(i64x2.splat(value), constant('v128', 0), EACH_HALF_REVERSED));
}

export const f64x2 = {
  of: (low: F64, high: F64): V128 => valueFrom('v128', `${low.code}\xfd\x14${high.code}\xfd\x22\x01`),
  splat: unary(0x14, 'f64', 'v128'),
  ne: binary(0x48),
  le: binary(0x4b),
  ge: binary(0x4c),
  add: binary(0xf0),
  sub: binary(0xf1),
  mul: binary(0xf2),
  div: binary(0xf3),
  /** These give the first operand's lane if the second's is NaN. */
  pmin: binary(0xf6),
  pmax: binary(0xf7),
  convertLowS: lanewise(0xfe),
  convertLowU: lanewise(0xff),
};
