import { spend } from '../../../core/threads/work-meter.js';
import { isFloat, type SqlType } from '../../../core/values/types.js';
import type { Exact } from '../../../core/values/values.js';
import { MAX_WIDE_BYTES } from '../../../core/values/wide-integers.js';
import type {
  ArrayType,
  BytesVector,
  DictionaryVector,
  NumberArray,
  NumberVector,
  Vector,
} from '../../../core/vectors/vector.js';
import type { KernelArgument, KernelArrays } from '../../../core/wasm/arrays.js';
import { readInt64, writeInt64 } from '../../../core/wasm/byte-kernels.js';
import {
  type Block,
  currentBlock,
  finish,
  forRange,
  hoist,
  local,
  store,
  type Variable,
  when,
} from '../../../core/wasm/statements.js';
import { constant, type F64, type I32, type I64, load } from '../../../core/wasm/values.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { Frame } from '../frame.js';
import { fitsInt64, type Layout } from '../layout.js';
import type { LayoutScope } from '../scope.js';
import type { Inputs } from './inputs.js';
import { asInteger, type ByteSpan, type Entry, type Flag, type LoopOperand, orIfNull } from './operand.js';

/** Puts one argument in its place, before each run. */
export type ArgumentFiller = (arrays: KernelArrays, address: number) => void;
export const ARGUMENT_BYTES = 8;

/** What a loop returns when it stops early. A lower number identifies the `failIf` that ended it. */
export const STOPPED = -1;

/** Nanoseconds to write the code that uses one argument, and to compile it. */
const ARGUMENT_COST = 10_000;

/** A value, or a function that gives it anew before each run. */
type Given<T> = T | (() => T);

function valueGiven<T extends KernelArgument>(given: Given<T>): T {
  return typeof given === 'function' ? given() : given;
}

/** The parameters that every loop has. */
export interface LoopParameters {
  readonly argumentList: I32;
  readonly start: I32;
  readonly end: I32;
  readonly total: Variable<I32>;
}

/**
 * Writes a loop over the rows of a frame. Literals and addresses reach it as arguments, so users' text cannot become
 * code, and queries of one shape share a module and its optimised machine code.
 */
export class LoopWriter {
  readonly scope: LayoutScope;
  /** A frame's rows may come in several stretches, each from `start` up to `end`. */
  readonly start: I32;
  readonly end: I32;
  /** A number that starts at 0, is carried from one stretch to the next, and is the loop's result. */
  readonly total: Variable<I32>;
  readonly fillers: ArgumentFiller[] = [];
  readonly failures: (() => unknown)[] = [];
  private readonly argumentList: I32;
  private readonly inputs: Inputs;
  private readonly shared = new Map<unknown, unknown>();
  private current: I32 | undefined;
  /** The values of the current row whose code has been written, each with the block in which it stays valid. */
  private known = new Map<unknown, { readonly value: unknown; readonly block: Block }>();

  constructor(scope: LayoutScope, inputs: Inputs, { argumentList, start, end, total }: LoopParameters) {
    this.scope = scope;
    this.inputs = inputs;
    this.argumentList = argumentList;
    this.start = start;
    this.end = end;
    this.total = total;
  }

  i32(value: Given<number>): I32 {
    return this.argument(load.i32, ({ machine }, at) => machine.view.setInt32(at, valueGiven(value), true));
  }

  i64(value: Exact): I64 {
    return this.argument(load.i64, ({ machine }, at) => machine.view.setBigInt64(at, BigInt(value), true));
  }

  f64(value: number): F64 {
    return this.argument(load.f64, ({ machine }, at) => machine.view.setFloat64(at, value, true));
  }

  /** An array's address. */
  array(array: Given<KernelArgument>): I32 {
    return this.address((arrays) => arrays.pass(valueGiven(array)) as number);
  }

  /** The address of working memory that lasts for one run. */
  buffer(bytes: number): I32 {
    return this.address((arrays) => arrays.reserve(bytes));
  }

  /** Ends the run, which throws what `failure` gives, if the test holds. */
  failIf(test: I32, failure: () => unknown): void {
    when(test, () => this.fail(failure));
  }

  fail(failure: () => unknown): void {
    finish(constant('i32', STOPPED - this.failures.push(failure)));
  }

  /** Ends the run with no error. */
  stop(): void {
    finish(constant('i32', STOPPED));
  }

  /** The number of rows in the frame that the loop is about to run on. */
  get frameRows(): number {
    return this.inputs.frame.count;
  }

  /** The current row's place in the frame. */
  get row(): I32 {
    if (!this.current) throw new Error('there is no current row');
    return this.current;
  }

  forEachRow(write: (row: I32) => void, start = this.start, end = this.end): void {
    forRange(start, end, 1, (row) => this.atRow(row, () => write(row)));
  }

  /** Makes `row` the current one, for as long as `write` runs. */
  atRow<T>(row: I32, write: () => T): T {
    const { current, known } = this;
    this.current = row;
    this.known = new Map();
    const result = write();
    this.current = current;
    this.known = known;
    return result;
  }

  /** Writes the code for a value of the current row only if no enclosing block has it already. */
  once<T>(key: unknown, write: () => T): T {
    const known = this.known.get(key);
    if (known?.block.isOpen) return known.value as T;
    const value = write();
    this.known.set(key, { value, block: currentBlock() });
    return value;
  }

  /** As `once`, for a value that depends only on the loop's arguments, and so is valid anywhere in the loop. */
  oncePerLoop<T>(key: unknown, make: () => T): T {
    if (!this.shared.has(key)) this.shared.set(key, make());
    return this.shared.get(key) as T;
  }

  /** The current row's number in a part's source. */
  rowIn(part: number): I32 {
    const rowsOf = (frame: Frame): Int32Array | null => frame.parts[part]?.rows ?? null;
    if (!rowsOf(this.inputs.frame)) return this.row;
    return this.once(`row ${part}`, () => {
      const rows = this.sharedArray(`rows ${part}`, () => rowsOf(this.inputs.frame));
      return local(load.i32(rows.add(this.row.shl(2))));
    });
  }

  /** The number that `keepRows` needs in its list in order to keep the current row. */
  keptRow(): I32 {
    return this.inputs.frame.parts.length === 1 ? this.rowIn(0) : this.row;
  }

  /** A column, or an expression that was computed ahead of the loop. Undefined for any other expression. */
  input(expr: Expr): LoopOperand | undefined {
    const slot = this.inputs.slotOf(expr);
    if (slot === undefined) return undefined;
    return this.once(slot, () => {
      const vector = (): Vector => this.inputs.vectors[slot];
      const row = this.rowIn(this.inputs.parts[slot]);
      if (!this.inputs.flags[slot]) return this.read(slot, vector, row, this.scope.layoutOf(expr));
      const { isNull, entry } = this.readEntry(slot, vector, row);
      const flags = this.sharedArray(`flags ${slot}`, () => this.inputs.flags[slot] ?? null);
      return { form: 'test', isNull, value: local(load.u8(flags.add(entry.index))) };
    });
  }

  /** Where the current row's value lies in a column that is held as bytes or as codes. */
  entryOf(id: ColumnId): { isNull: Flag; entry: Entry } {
    const slot = this.inputs.slotOfColumn(id);
    return this.readEntry(slot, () => this.inputs.vectors[slot], this.rowIn(this.inputs.parts[slot]));
  }

  /** Reads from a vector that is the same for every frame. */
  element(vector: Vector, row: I32, layout: Layout): LoopOperand {
    return this.read(vector, () => vector, row, layout);
  }

  /** An operand's bytes. An integer is written out as a wide one, which is valid until the next row. */
  spanOf(operand: LoopOperand): ByteSpan {
    if (operand.form === 'bytes') return operand.span();
    const address = this.buffer(MAX_WIDE_BYTES);
    return { address, length: local(writeInt64.call(asInteger(operand), address)) };
  }

  private argument<V extends I32 | I64 | F64>(read: (address: I32, offset: number) => V, fill: ArgumentFiller): V {
    spend(ARGUMENT_COST);
    return hoist(read(this.argumentList, (this.fillers.push(fill) - 1) * ARGUMENT_BYTES) as I32) as I32 as V;
  }

  private address(place: (arrays: KernelArrays) => number): I32 {
    return this.argument(load.i32, (arrays, at) => arrays.machine.view.setInt32(at, place(arrays), true));
  }

  private sharedArray(key: unknown, array: () => KernelArgument): I32 {
    return this.oncePerLoop(key, () => this.array(array));
  }

  /** The address of one of a vector's arrays. `source` identifies the vector among those that the loop reads. */
  private arrayOf(source: number | Vector, name: string, array: () => NumberArray | null): I32 {
    return this.sharedArray(typeof source === 'number' ? `${name} ${source}` : array(), array);
  }

  private readNull(source: number | Vector, vector: () => Vector, row: I32): Flag {
    return vector().nulls && local(load.u8(this.arrayOf(source, 'nulls', () => vector().nulls).add(row)));
  }

  private readEntry(source: number | Vector, vector: () => Vector, row: I32): { isNull: Flag; entry: Entry } {
    const read = (): { isNull: Flag; entry: Entry } => this.readEntryAnew(source, vector, row);
    return typeof source === 'number' ? this.once(`entry ${source}`, read) : read();
  }

  private readEntryAnew(source: number | Vector, vector: () => Vector, row: I32): { isNull: Flag; entry: Entry } {
    const isNull = this.readNull(source, vector, row);
    if (vector().kind !== 'dictionary') return { isNull, entry: { index: row } };
    const coded = vector as () => DictionaryVector;
    const codes = this.arrayOf(source, 'codes', () => coded().codes);
    const index = local(orIfNull(isNull, 0, loadInteger(coded().codes, codes, row).toI32()));
    return { isNull, entry: { index, dictionary: () => coded().dictionary } };
  }

  private read(source: number | Vector, vector: () => Vector, row: I32, layout: Layout): LoopOperand {
    if (vector().kind === 'number') {
      const values = (): NumberArray => (vector() as NumberVector).values;
      const isNull = this.readNull(source, vector, row);
      return readNumber(values(), this.arrayOf(source, 'values', values), row, layout.type, isNull);
    }
    const { isNull, entry } = this.readEntry(source, vector, row);
    const entries = entry.dictionary ?? (vector as () => BytesVector);
    const span = (): ByteSpan =>
      this.once(entry, () => {
        const offset = local(this.arrayOf(source, 'offsets', () => entries().offsets).add(entry.index.shl(2)));
        const first = local(load.i32(offset));
        const address = local(this.arrayOf(source, 'bytes', () => entries().bytes).add(first));
        // A column of nothing but NULLs has an empty dictionary, so a NULL's offsets can be anything.
        return { address, length: local(orIfNull(isNull, 0, load.i32(offset, 4).sub(first))) };
      });
    return fitsInt64(layout)
      ? { form: 'integer', isNull, value: readInt64(span()), entry }
      : { form: 'bytes', isNull, span, entry };
  }
}

/** `like` is an array of the kind that lies at `address`. */
function readNumber(like: NumberArray, address: I32, row: I32, type: SqlType, isNull: Flag): LoopOperand {
  if (!isFloat(type)) return { form: 'integer', isNull, value: local(loadInteger(like, address, row)) };
  const value =
    like instanceof Float64Array ? load.f64(address.add(row.shl(3))) : loadInteger(like, address, row).toF64();
  return { form: 'float', isNull, value: local(value) };
}

function loadInteger(like: NumberArray, address: I32, row: I32): I64 {
  if (like instanceof Uint8Array) return load.u8AsI64(address.add(row));
  if (like instanceof Uint16Array) return load.u16AsI64(address.add(row.shl(1)));
  return like instanceof Int32Array
    ? load.i32AsI64(address.add(row.shl(2)))
    : load.f64(address.add(row.shl(3))).toI64();
}

export function storeInteger(type: ArrayType, address: I32, row: I32, value: I64): void {
  if (type === Uint8Array) store.u8(address.add(row), value.toI32());
  else if (type === Uint16Array) store.u16(address.add(row.shl(1)), value.toI32());
  else if (type === Int32Array) store.i32(address.add(row.shl(2)), value.toI32());
  else store.f64(address.add(row.shl(3)), value.toF64());
}

/** The address of an item in an array of 32-bit words. */
export function wordAt(array: I32, index: I32): I32 {
  return array.add(index.shl(2));
}
