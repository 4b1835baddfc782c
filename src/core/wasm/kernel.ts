import { debuglog } from 'node:util';
import { BitloomError } from '../errors.js';
import { byte, type Code, list, sized, TYPE_CODES, unsigned, type ValueType } from './binary.js';
import { printKernel } from './print.js';
import { callTo, declare, emit, type Variable, writeBody } from './statements.js';
import { codeOf, type I32, type ValueOrNumber, valueFrom, type WasmValue, type WasmValues } from './values.js';

/** In WebAssembly's pages of 64 KiB. It is one short of the most, so that an array of bytes can span it all. */
const MEMORY_PAGES = 2 ** 16 - 1;
export const MEMORY_BYTES = MEMORY_PAGES * 2 ** 16;

export interface SharedMemory {
  readonly buffer: SharedArrayBuffer;
}

export type Exported = (...args: number[]) => number;

/** The part of the global that is used. TypeScript declares it only for browsers. */
declare const WebAssembly: {
  Memory: new (limits: { initial: number; maximum: number; shared: true }) => SharedMemory;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: { run: Exported } };
};

/** Takes address space at once, and real memory only where it is touched. It never grows, so no view goes stale. */
export function createMemory(): SharedMemory {
  try {
    return new WebAssembly.Memory({ initial: MEMORY_PAGES, maximum: MEMORY_PAGES, shared: true });
  } catch (cause) {
    const remedy = 'run Node without --jitless, and allow it 10 GiB more of address space (ulimit -v)';
    throw new BitloomError('limit', `cannot make a WebAssembly memory: ${remedy}`, {}, { cause });
  }
}

type Types = readonly ValueType[];
type Result = ValueType | null;
type Body<P extends Types, R extends Result> = (
  ...parameters: { [K in keyof P]: Variable<WasmValues[P[K]]> }
) => R extends ValueType ? WasmValue<R> : void;

/** A module in the binary format, and the kernels that it imports. */
export interface Assembly {
  readonly bytes: Code;
  readonly callees: readonly Kernel[];
}

let kernelCount = 0;

const debug = debuglog('bitloom-kernels');

/**
 * One WebAssembly function, as a module of its own. Its body is written and compiled when it is first used, so a
 * process pays only for the kernels that it runs. One with no body is supplied by JavaScript.
 */
export class Kernel<const P extends Types = Types, R extends Result = Result> {
  readonly id = kernelCount++;
  readonly name: string;
  private readonly parameters: P;
  private readonly result: R;
  private readonly write: unknown;
  private assembled: Assembly | undefined;
  /** The kernel as text, if that is to be printed. */
  private listing: string | undefined;
  private module: object | undefined;

  constructor(name: string, parameters: P, result: R, write?: Body<P, R>) {
    this.name = name;
    this.parameters = parameters;
    this.result = result;
    this.write = write;
  }

  /** A call from another kernel's body: an expression if there is a result, and else a statement. */
  call(...args: { [K in keyof P]: ValueOrNumber<P[K]> }): R extends ValueType ? WasmValues[R] : undefined {
    const code = this.parameters.map((type, i) => codeOf(type, args[i])).join('') + callTo(this);
    return (this.result ? valueFrom(this.result, code) : emit(code)) as never;
  }

  /** `link` gives the function for each kernel that this one calls. */
  instantiate(memory: SharedMemory, threadBase: number, link: (callee: Kernel) => Exported): Exported {
    const { bytes, callees } = this.assembly;
    if (this.listing && !this.module) debug('\n%s', this.listing);
    this.module ??= new WebAssembly.Module(Buffer.from(bytes, 'latin1'));
    return new WebAssembly.Instance(this.module, { env: { memory, threadBase }, callees: callees.map(link) }).exports
      .run;
  }

  /** Writes the body, if that has not been done. */
  get assembly(): Assembly {
    this.assembled ??= this.assemble();
    return this.assembled;
  }

  private get signature(): Code {
    return `\x60${list(this.parameters.map((type) => TYPE_CODES[type]))}${list(this.result ? [TYPE_CODES[this.result]] : [])}`;
  }

  private assemble(): Assembly {
    const write = this.write as (...parameters: WasmValue[]) => WasmValue | undefined;
    const body = writeBody(() => {
      const result = write(...this.parameters.map(declare));
      emit(`${this.result ? result?.code : ''}\x0b`);
    });
    if (debug.enabled)
      this.listing = printKernel({ name: this.name, parameters: this.parameters, result: this.result }, body);
    const callees = body.callees as Kernel[];
    const own = unsigned(callees.length);
    const locals = body.locals.slice(this.parameters.length).map((type) => `\x01${TYPE_CODES[type]}`);
    const bytes = [
      HEADER,
      section('type', [...callees.map((callee) => callee.signature), this.signature]),
      section('import', [
        ...ENVIRONMENT,
        ...callees.map((_, i) => `${sized('callees')}${sized(`${i}`)}\0${unsigned(i)}`),
      ]),
      section('function', [own]),
      section('export', [`${sized('run')}\0${own}`]),
      section('code', [sized(list(locals) + body.prologue + body.code)]),
      // Profilers show this name.
      `\0${sized(`${sized('name')}\x01${sized(list([own + sized(this.name)]))}`)}`,
    ];
    return { bytes: bytes.join(''), callees };
  }
}

const HEADER = '\0asm\x01\0\0\0';
const SECTIONS = { type: 1, import: 2, function: 3, export: 7, code: 10 };

/** Every module imports the shared memory, and as a constant the address of its thread's fields. */
const ENVIRONMENT = [
  `${sized('env')}${sized('memory')}\x02\x03${unsigned(MEMORY_PAGES)}${unsigned(MEMORY_PAGES)}`,
  `${sized('env')}${sized('threadBase')}\x03${TYPE_CODES.i32}\0`,
];

function section(kind: keyof typeof SECTIONS, items: readonly Code[]): Code {
  return byte(SECTIONS[kind]) + sized(list(items));
}

/** Memory of which each thread has its own copy. Its content is arbitrary at first. */
export interface ThreadField {
  /** From the machine's `base`. */
  readonly offset: number;
  readonly address: I32;
}

/** A thread keeps its fields in one slab of the heap. */
const MAX_FIELD_BYTES = 2 ** 20;
let fieldBytes = 0;

export function threadField(bytes: number): ThreadField {
  const offset = fieldBytes;
  fieldBytes += Math.ceil(bytes / 64) * 64;
  if (fieldBytes > MAX_FIELD_BYTES) throw new Error("the threads' fields have outgrown their slab");
  return { offset, address: valueFrom('i32', '\x23\0').add(offset) };
}
