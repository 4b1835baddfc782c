// WebAssembly statements. Each call appends one to the function whose body is being written.

import { type Code, unsigned, type ValueType } from './binary.js';
import {
  codeOf,
  constant,
  type I32,
  type I64,
  type ValueOrNumber,
  valueFrom,
  type WasmValue,
  type WasmValues,
} from './values.js';

export type Variable<V extends WasmValue> = V & { set(value: V | number): void };

/** A variable that was set in a block is sure to have its value only while that block is open. */
export interface Block {
  isOpen: boolean;
}

export interface FunctionBody {
  code: Code;
  /** What `hoist` has put ahead of the code. */
  prologue: Code;
  /** The parameters come first. */
  readonly locals: ValueType[];
  /** The functions that it calls, in the order of their numbers. */
  readonly callees: unknown[];
  /** Outermost first. */
  readonly blocks: Block[];
}

let body: FunctionBody;

export function writeBody(write: () => void): FunctionBody {
  // Writing one kernel may run another, which is then compiled in the midst of it.
  const outer = body;
  body = { code: '', prologue: '', locals: [], callees: [], blocks: [{ isOpen: true }] };
  try {
    write();
    return body;
  } finally {
    body = outer;
  }
}

/** As `local`, but the value is evaluated once, as the function starts. */
export function hoist<Type extends ValueType>(value: WasmValue<Type>): Variable<WasmValues[Type]> {
  const { code } = body;
  body.code = body.prologue;
  const variable = local(value);
  body.prologue = body.code;
  body.code = code;
  return variable;
}

export function emit(code: Code): void {
  body.code += code;
}

export function callTo(callee: unknown): Code {
  const known = body.callees.indexOf(callee);
  return `\x10${unsigned(known < 0 ? body.callees.push(callee) - 1 : known)}`;
}

/** A new variable, which is zero when the function starts. */
export function declare<Type extends ValueType>(type: Type): Variable<WasmValues[Type]> {
  const index = unsigned(body.locals.push(type) - 1);
  const set = (value: ValueOrNumber<ValueType>): void => emit(`${codeOf(type, value)}\x21${index}`);
  return Object.assign(valueFrom(type, `\x20${index}`), { set });
}

/** Evaluates `value` here, into a new variable. A plain number is an i32. */
export function local(value: number): Variable<I32>;
export function local<Type extends ValueType>(value: WasmValue<Type>): Variable<WasmValues[Type]>;
export function local(value: ValueOrNumber<ValueType>): Variable<WasmValue> {
  const variable = declare(typeof value === 'number' ? 'i32' : value.type) as Variable<WasmValue>;
  variable.set(value);
  return variable;
}

/** Evaluates `value` for its effect. */
export function drop(value: WasmValue): void {
  emit(`${value.code}\x1a`);
}

/** Leaves the function. */
export function finish(result?: WasmValue): void {
  emit(`${result?.code ?? ''}\x0f`);
}

function nested(opening: Code, write: () => void): void {
  emit(`${opening}\x40`);
  body.blocks.push({ isOpen: true });
  write();
  closeBlock();
  emit('\x0b');
}

function closeBlock(): void {
  (body.blocks.pop() as Block).isOpen = false;
}

export function currentBlock(): Block {
  return body.blocks[body.blocks.length - 1];
}

export function when(test: I32, then: () => void, otherwise?: () => void): void {
  nested(`${test.code}\x04`, () => {
    then();
    if (!otherwise) return;
    closeBlock();
    body.blocks.push({ isOpen: true });
    emit('\x05');
    otherwise();
  });
}

/** A call of `leave` goes to the end of the body, if its test is true or it has none. */
export function block(write: (leave: (test?: I32) => void) => void): void {
  nested('\x02', () => {
    const depth = body.blocks.length;
    write((test) => emit(`${test ? `${test.code}\x0d` : '\x0c'}${unsigned(body.blocks.length - depth)}`));
  });
}

/** Repeats the body until a call of `leaveIf` finds its test true. */
export function loop(write: (leaveIf: (test: I32) => void) => void): void {
  block((leave) =>
    nested('\x03', () => {
      write(leave);
      emit('\x0c\x00');
    }),
  );
}

export function repeatWhile(test: I32, write: () => void): void {
  when(test, () =>
    nested('\x03', () => {
      write();
      emit(`${test.code}\x0d\x00`);
    }),
  );
}

/** `end` is evaluated once. */
export function forRange(start: I32 | number, end: I32 | number, step: number, write: (at: I32) => void): void {
  const at = local(typeof start === 'number' ? constant('i32', start) : start);
  repeatWhile(at.lt(typeof end === 'number' ? end : local(end)), () => {
    write(at);
    at.set(at.add(step));
  });
}

/** Visits the place of each set bit, lowest first. */
export function forEachBit(bits: I64, write: (place: I32) => void): void {
  const rest = local(bits);
  repeatWhile(rest.ne(0), () => {
    write(local(rest.ctz().toI32()));
    rest.set(rest.and(rest.sub(1)));
  });
}

type StoreInstruction<Type extends ValueType> = (address: I32, value: ValueOrNumber<Type>, offset?: number) => void;

function storer<Type extends ValueType>(type: Type, opcode: Code): StoreInstruction<Type> {
  return (address, value, offset = 0) => emit(address.code + codeOf(type, value) + opcode + unsigned(offset));
}

/** The counterparts of `load`. */
export const store = {
  u8: storer('i32', '\x3a\x00'),
  u16: storer('i32', '\x3b\x00'),
  i32: storer('i32', '\x36\x00'),
  i64: storer('i64', '\x37\x00'),
  f64: storer('f64', '\x39\x00'),
  v128: storer('v128', '\xfd\x0b\x00'),
  atomicI64: storer('i64', '\xfe\x18\x03'),
};

export function fillMemory(to: I32, byte: number, length: I32 | number): void {
  emit(`${to.code}${codeOf('i32', byte)}${codeOf('i32', length)}\xfc\x0b\x00`);
}

/** The two ranges may overlap. */
export function copyMemory(to: I32, from: I32, length: I32 | number): void {
  emit(`${to.code}${from.code}${codeOf('i32', length)}\xfc\x0a\x00\x00`);
}
