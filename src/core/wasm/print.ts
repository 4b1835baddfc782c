// A kernel as WebAssembly text, for people to read. Most instructions go by the names that the emitter gives them.

import type { Code, ValueType } from './binary.js';
import { f64x2, i8x16, i16x8, i32x4, i64x2, v128 } from './simd.js';
import { type FunctionBody, store, writeBody } from './statements.js';
import { load, valueFrom, type WasmValue } from './values.js';

class CodeReader {
  private readonly bytes: Buffer;
  private at = 0;

  constructor(code: Code) {
    this.bytes = Buffer.from(code, 'latin1');
  }

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  take(count: number): Buffer {
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  /** LEB128. */
  integer(isSigned = false): bigint {
    for (let value = 0n, bits = 7; ; bits += 7) {
      const [byte] = this.take(1);
      value |= BigInt(byte & 0x7f) << BigInt(bits - 7);
      if (byte < 0x80) return isSigned ? BigInt.asIntN(bits, value) : value;
    }
  }

  /** A byte from 0xfc up is a prefix, and becomes the result's high byte. */
  opcode(): number {
    const [first] = this.take(1);
    return first < 0xfc ? first : (first << 8) + Number(this.integer());
  }
}

/** Reads what follows an opcode, and gives it as text. */
type Immediates = (reader: CodeReader, callees: readonly string[]) => string | bigint;
type Instruction = readonly [name: string, immediates?: Immediates];

const index: Immediates = (reader) => reader.integer();
const signed: Immediates = (reader) => reader.integer(true);
const lanes: Immediates = (reader) => reader.take(16).join(' ');
const skip =
  (count: number): Immediates =>
  (reader) => {
    reader.take(count);
    return '';
  };
const offset: Immediates = (reader) => {
  const [, bytes] = [reader.integer(), reader.integer()];
  return bytes === 0n ? '' : `offset=${bytes}`;
};

/** Instructions that the emitter's tables lack, or list only as part of a longer sequence. */
const OTHER_INSTRUCTIONS: readonly (readonly [opcode: number, Instruction])[] = [
  [0x02, ['block', skip(1)]],
  [0x03, ['loop', skip(1)]],
  [0x04, ['if', skip(1)]],
  [0x05, ['else']],
  [0x0b, ['end']],
  [0x0c, ['br', index]],
  [0x0d, ['br_if', index]],
  [0x0f, ['return']],
  [0x10, ['call', (reader, callees) => `$${callees[Number(reader.integer())]}`]],
  [0x1a, ['drop']],
  [0x1b, ['select']],
  [0x20, ['local.get', index]],
  [0x21, ['local.set', index]],
  [0x23, ['global.get $threadBase', skip(1)]],
  [0x41, ['i32.const', signed]],
  [0x42, ['i64.const', signed]],
  [0x44, ['f64.const', (reader) => `${reader.take(8).readDoubleLE()}`]],
  [0xb6, ['f32.demote_f64']],
  [0xbb, ['f64.promote_f32']],
  [0xfc0a, ['memory.copy', skip(2)]],
  [0xfc0b, ['memory.fill', skip(1)]],
  [0xfd0c, ['v128.const', lanes]],
  [0xfd0d, ['i8x16.shuffle', lanes]],
  [0xfd12, ['i64x2.splat']],
  [0xfd1b, ['i32x4.extract_lane', index]],
  [0xfd1d, ['i64x2.extract_lane', index]],
  [0xfd1e, ['i64x2.replace_lane', index]],
  [0xfd22, ['f64x2.replace_lane', index]],
  [0xfe1e, ['i32.atomic.rmw.add', offset]],
];

/** Learns each opcode by having the emitter write it, with operands that take no code. */
function learnInstructions(): Record<number, Instruction> {
  const learned: Record<number, Instruction> = {};
  const blank = (type: ValueType): WasmValue => valueFrom(type, '');
  const scalars = { i32: blank('i32'), i64: blank('i64'), f64: blank('f64') };
  for (const [group, table] of Object.entries({ ...scalars, v128, i8x16, i16x8, i32x4, i64x2, f64x2, load, store })) {
    const isAccess = table === load || table === store;
    for (const name in table) {
      const write: unknown = Reflect.get(table, name);
      if (typeof write !== 'function') continue;
      let value: WasmValue | undefined;
      const statement = writeBody(() => {
        value = write.call(table, scalars.i32, scalars.i32, []);
      });
      learned[new CodeReader(value?.code ?? statement.code).opcode()] = [
        `${group}.${name}`,
        isAccess ? offset : undefined,
      ];
    }
  }
  return { ...learned, ...Object.fromEntries(OTHER_INSTRUCTIONS) };
}

let instructions: Record<number, Instruction> | undefined;

export interface Declaration {
  readonly name: string;
  readonly parameters: readonly ValueType[];
  readonly result: ValueType | null;
}

/** One instruction to a line, indented by its blocks. */
export function printKernel({ name, parameters, result }: Declaration, body: FunctionBody): string {
  instructions ??= learnInstructions();
  const clause = (word: string, types: readonly string[]): string =>
    types.length > 0 ? ` (${word} ${types.join(' ')})` : '';
  const locals = body.locals.slice(parameters.length);
  const lines = [
    `(func $${name}${clause('param', parameters)}${clause('result', result ? [result] : [])}${clause('local', locals)}`,
  ];
  const callees = (body.callees as Declaration[]).map((callee) => callee.name);
  const reader = new CodeReader(body.prologue + body.code);
  for (let depth = 1; !reader.isDone; ) {
    const opcode = reader.opcode();
    const [word, immediates] = instructions[opcode] ?? [`unknown 0x${opcode.toString(16)}`];
    if (word === 'end' || word === 'else') depth--;
    lines.push(depth === 0 ? ')' : `${'  '.repeat(depth)}${word} ${immediates?.(reader, callees) ?? ''}`.trimEnd());
    if (['block', 'loop', 'if', 'else'].includes(word)) depth++;
  }
  return lines.join('\n');
}
