// Typed WebAssembly expressions. An expression is evaluated wherever it is used, so `local` should hold any that is
// used twice. Operators are named as in the specification; those of integers are unsigned unless they end in S.

import { byte, type Code, signed, signedLong, unsigned, type ValueType } from './binary.js';

export interface WasmValue<Type extends ValueType = ValueType> {
  readonly type: Type;
  readonly code: Code;
}

const INTEGER_OPERATORS = {
  add: 0x6a,
  sub: 0x6b,
  mul: 0x6c,
  divS: 0x6d,
  div: 0x6e,
  remS: 0x6f,
  rem: 0x70,
  and: 0x71,
  or: 0x72,
  xor: 0x73,
  shl: 0x74,
  shrS: 0x75,
  shr: 0x76,
  rotl: 0x77,
};
const INTEGER_TESTS = {
  eq: 0x46,
  ne: 0x47,
  ltS: 0x48,
  lt: 0x49,
  gtS: 0x4a,
  gt: 0x4b,
  leS: 0x4c,
  le: 0x4d,
  geS: 0x4e,
  ge: 0x4f,
};
const BIT_COUNTS = { clz: 0x67, ctz: 0x68, popcnt: 0x69 };
/** How far the opcodes for i64 lie past those for i32. */
const I64_SHIFT = { operators: 0x12, tests: 0x0b };
const FLOAT_OPERATORS = { add: 0xa0, sub: 0xa1, mul: 0xa2, div: 0xa3 };
/** `nearest` rounds halves to the even neighbour, and `fround` to the nearest 32-bit float. */
const FLOAT_FUNCTIONS = {
  abs: 0x99,
  ceil: 0x9b,
  floor: 0x9c,
  trunc: 0x9d,
  nearest: 0x9e,
  sqrt: 0x9f,
  fround: '\xb6\xbb',
};
const FLOAT_TESTS = { eq: 0x61, ne: 0x62, lt: 0x63, gt: 0x64, le: 0x65, ge: 0x66 };

type Binary<Table, ValueOrNumber, Result> = {
  readonly [Name in keyof Table]: (other: ValueOrNumber | number) => Result;
};
type Unary<Table, Result> = { readonly [Name in keyof Table]: () => Result };

/** Also an address, and a truth value: any number but 0 is true. */
export interface I32
  extends WasmValue<'i32'>,
    Binary<typeof INTEGER_OPERATORS & typeof INTEGER_TESTS, I32, I32>,
    Unary<typeof BIT_COUNTS, I32> {
  toI64(): I64;
  toI64S(): I64;
  toF64(): F64;
}

export interface I64
  extends WasmValue<'i64'>,
    Binary<typeof INTEGER_OPERATORS, I64, I64>,
    Binary<typeof INTEGER_TESTS, I64, I32>,
    Unary<typeof BIT_COUNTS, I64> {
  /** The low 32 bits. */
  toI32(): I32;
  /** Signed. */
  toF64(): F64;
  /** The float that has these bits. */
  asF64(): F64;
}

export interface F64
  extends WasmValue<'f64'>,
    Binary<typeof FLOAT_OPERATORS, F64, F64>,
    Binary<typeof FLOAT_TESTS, F64, I32>,
    Unary<typeof FLOAT_FUNCTIONS, F64> {
  bits(): I64;
  /** Signed, and rounded toward zero. */
  toI64(): I64;
}

export type V128 = WasmValue<'v128'>;

export interface WasmValues {
  readonly i32: I32;
  readonly i64: I64;
  readonly f64: F64;
  readonly v128: V128;
}

/** A plain number stands for a constant of the type that is needed. */
export type ValueOrNumber<Type extends ValueType> = WasmValue<Type> | number;

function valueClass(type: ValueType): new (code: Code) => WasmValue {
  return class {
    readonly type = type;
    readonly code: Code;

    constructor(code: Code) {
      this.code = code;
    }
  };
}

const CLASSES = { i32: valueClass('i32'), i64: valueClass('i64'), f64: valueClass('f64'), v128: valueClass('v128') };

export function valueFrom<Type extends ValueType>(type: Type, code: Code): WasmValues[Type] {
  return new CLASSES[type](code) as WasmValues[Type];
}

export function codeOf(type: ValueType, operand: ValueOrNumber<ValueType>): Code {
  if (typeof operand !== 'number') return operand.code;
  if (type === 'i32') return `\x41${signed(operand | 0)}`;
  if (type === 'i64') return `\x42${signed(operand)}`;
  if (type === 'f64') return `\x44${byte(...new Uint8Array(Float64Array.of(operand).buffer))}`;
  return `\xfd\x0c${byte(operand).repeat(16)}`;
}

/** The constant of a vector is that of each of its bytes. */
export function constant<Type extends ValueType>(type: Type, value: number): WasmValues[Type] {
  return valueFrom(type, codeOf(type, value));
}

/** For a constant that a number cannot hold. Only its low 64 bits count. */
export function int64(value: bigint): I64 {
  return valueFrom('i64', `\x42${signedLong(BigInt.asIntN(64, value))}`);
}

function define(type: ValueType, result: ValueType, table: Record<string, number | Code>, shift = 0): void {
  for (const name in table) {
    const entry = table[name];
    const opcode = typeof entry === 'string' ? entry : byte(entry + shift);
    CLASSES[type].prototype[name] = function (this: WasmValue, other?: ValueOrNumber<ValueType>): WasmValue {
      return new CLASSES[result](this.code + (other === undefined ? '' : codeOf(type, other)) + opcode);
    };
  }
}

define('i32', 'i32', { ...INTEGER_OPERATORS, ...INTEGER_TESTS, ...BIT_COUNTS });
define('i32', 'i64', { toI64: 0xad, toI64S: 0xac });
define('i32', 'f64', { toF64: 0xb8 });
define('i64', 'i64', { ...INTEGER_OPERATORS, ...BIT_COUNTS }, I64_SHIFT.operators);
define('i64', 'i32', INTEGER_TESTS, I64_SHIFT.tests);
define('i64', 'i32', { toI32: 0xa7 });
define('i64', 'f64', { toF64: 0xb9, asF64: 0xbf });
define('f64', 'f64', { ...FLOAT_OPERATORS, ...FLOAT_FUNCTIONS });
define('f64', 'i32', FLOAT_TESTS);
define('f64', 'i64', { toI64: '\xfc\x06', bits: 0xbd });

/** Both choices are evaluated, so there is no branch to mispredict. */
export function select<V extends WasmValue>(test: I32, ifTrue: V, ifFalse: V | number): V {
  return valueFrom(ifTrue.type, `${ifTrue.code}${codeOf(ifTrue.type, ifFalse)}${test.code}\x1b`) as WasmValue as V;
}

/**
 * As `select`, for a test that follows the data. Some versions of V8 compile a select of integers to a branch after all,
 * so this masks them. `ifFalse` is evaluated twice.
 */
export function blend<V extends WasmValue>(test: I32, ifTrue: V, ifFalse: V | number): V {
  if (ifTrue.type !== 'i32' && ifTrue.type !== 'i64') return select(test, ifTrue, ifFalse);
  const mask = (ifTrue.type === 'i32' ? test.ne(0) : test.ne(0).toI64()).mul(-1) as I64;
  const [first, second] = [ifTrue as WasmValue as I64, ifFalse as I64 | number];
  return first.xor(second).and(mask).xor(second) as WasmValue as V;
}

/** `a` should be cheap to evaluate twice, and so should `b`. */
export function least(a: I32, b: I32 | number): I32 {
  return select(a.lt(b), a, b);
}

export function without(bits: I64, others: I64): I64 {
  return bits.and(others.xor(-1));
}

function loader<Type extends ValueType>(type: Type, opcode: Code): (address: I32, offset?: number) => WasmValues[Type] {
  return (address, offset = 0) => valueFrom(type, address.code + opcode + unsigned(offset));
}

/** Reads from any address plus a constant. Each opcode ends with an alignment, which only atomic reads must keep. */
export const load = {
  u8: loader('i32', '\x2d\x00'),
  u16: loader('i32', '\x2f\x00'),
  i32: loader('i32', '\x28\x00'),
  u8AsI64: loader('i64', '\x31\x00'),
  u16AsI64: loader('i64', '\x33\x00'),
  i32AsI64: loader('i64', '\x34\x00'),
  i64: loader('i64', '\x29\x00'),
  f64: loader('f64', '\x2b\x00'),
  v128: loader('v128', '\xfd\x00\x00'),
  atomicI64: loader('i64', '\xfe\x11\x03'),
};

/** Gives the number that was there before. */
export function atomicAdd(address: I32, amount: number): I32 {
  return valueFrom('i32', `${address.code}${codeOf('i32', amount)}\xfe\x1e\x02\x00`);
}
