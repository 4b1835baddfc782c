import type { BytesVector } from '../../../core/vectors/vector.js';
import type { ByteSpan } from '../../../core/wasm/byte-kernels.js';
import { blend, constant, type F64, type I32, type I64, type WasmValue } from '../../../core/wasm/values.js';

/** A test that gives 1 or 0. Null if it is known to give 0, so that no code need be written for it. */
export type Flag = I32 | null;

/** The entry of a vector, or of its dictionary, that a value was read from. */
export interface Entry {
  readonly index: I32;
  /** Gives the dictionary of the frame that the loop is about to run on. Absent if the vector has none. */
  readonly dictionary?: () => BytesVector;
}

export type { ByteSpan };

interface Nullable {
  /** While this flag is set, the operand's other fields are arbitrary but safe to evaluate. */
  readonly isNull: Flag;
}

export interface TestOperand extends Nullable {
  readonly form: 'test';
  readonly value: I32;
}

/** Any exact value that fits 64 bits. */
export interface IntegerOperand extends Nullable {
  readonly form: 'integer';
  readonly value: I64;
  readonly entry?: Entry;
}

export interface FloatOperand extends Nullable {
  readonly form: 'float';
  readonly value: F64;
}

/** Text, or an integer that may not fit 64 bits, left where it lies. */
export interface BytesOperand extends Nullable {
  readonly form: 'bytes';
  /** Writes the code that finds the bytes. A loop that needs only the dictionary code never calls it. */
  span(): ByteSpan;
  readonly entry?: Entry;
}

/** How a loop holds one value of the current row. Its expressions are cheap, and can be repeated. */
export type LoopOperand = TestOperand | IntegerOperand | FloatOperand | BytesOperand;

export function anyFlag(flags: readonly Flag[]): Flag {
  return flags.reduce((any, flag) => (any && flag ? any.or(flag) : (any ?? flag)), null);
}

export function anyNull(operands: readonly Nullable[]): Flag {
  return anyFlag(operands.map(({ isNull }) => isNull));
}

export function valueOfFlag(flag: Flag): I32 {
  return flag ?? constant('i32', 0);
}

export function unlessNull(isNull: Flag, test: I32): I32 {
  return isNull ? test.and(isNull.xor(1)) : test;
}

export function orIfNull<V extends WasmValue>(isNull: Flag, fallback: V | number, value: V): V {
  if (!isNull) return value;
  if (value.type !== 'f64' || fallback !== 0) return blend(isNull.eq(0), value, fallback);
  return blend(isNull.eq(0), (value as WasmValue as F64).bits(), 0).asF64() as WasmValue as V;
}

export function asInteger(operand: LoopOperand): I64 {
  if (operand.form === 'test') return operand.value.toI64();
  if (operand.form !== 'integer') throw new Error(`an integer was expected, not ${operand.form}`);
  return operand.value;
}

export function asFloat(operand: LoopOperand): F64 {
  return operand.form === 'float' ? operand.value : asInteger(operand).toF64();
}

/** A test that holds only when the operand is true, as WHERE needs. */
export function isTrue(operand: LoopOperand): I32 {
  return unlessNull(operand.isNull, asTest(operand));
}

export function asTest(operand: LoopOperand): I32 {
  return operand.form === 'test' ? operand.value : asInteger(operand).ne(0);
}
