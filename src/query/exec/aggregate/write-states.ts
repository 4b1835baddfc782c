// For each kind of state: how it starts, how it takes a row, and how it takes another thread's state.

import { DOUBLE } from '../../../core/values/types.js';
import { WIDE_ZERO } from '../../../core/values/wide-integers.js';
import { writeOrderOfBytes } from '../../../core/wasm/byte-kernels.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { copyMemory, forRange, local, store, when } from '../../../core/wasm/statements.js';
import { blend, constant, type F64, type I32, type I64, int64, load, select } from '../../../core/wasm/values.js';
import { checkFloat } from '../../compile/expressions/write-arithmetic.js';
import { compareFloats } from '../../compile/expressions/write-compare.js';
import { writeExpr, writeHeld } from '../../compile/expressions/write-expr.js';
import type { LoopWriter } from '../../compile/loops/loop-writer.js';
import {
  asFloat,
  asInteger,
  type ByteSpan,
  type Flag,
  type LoopOperand,
  orIfNull,
  unlessNull,
} from '../../compile/loops/operand.js';
import type { Expr } from '../../expr/expr.js';
import { type BitName, FIELD_BYTES, fieldsOf, holdsBytes, type State, WIDE_SUM_WORDS } from './group-format.js';
import type { TableView } from './group-table.js';
import { type Addend, type Fields, fieldsAt } from './record-fields.js';
import { spanInRecord } from './write-group-keys.js';
import { addMoment, mergeMoments } from './write-moments.js';

type Extreme = State & { kind: 'min' | 'max' };

/** A min or max of text holds an address (0 if there is no value yet), a length, and at this offset its capacity. */
const ROOM_AT = FIELD_BYTES;

export function writeInitialStates(record: I32, states: readonly State[]): void {
  for (const state of states) {
    for (let field = 0; field < fieldsOf(state); field++)
      store.i64(record, initialWord(state), state.at + field * FIELD_BYTES);
  }
}

export function initialWord(state: State): I64 {
  if (state.kind === 'bit_and') return int64(-1n);
  if (!('form' in state) || state.form === 'bytes') return constant('i64', 0);
  // NaN is the greatest of all floats.
  if (state.form === 'float') return constant('f64', state.kind === 'min' ? Number.NaN : -Infinity).bits();
  return int64(state.kind === 'min' ? (1n << 63n) - 1n : 1n << 63n);
}

/** Reads the current row's value for a state. */
function writeArgument(writer: LoopWriter, state: State): LoopOperand | undefined {
  return state.argument
    ? ('form' in state || state.kind === 'count' ? writeHeld : writeExpr)(writer, state.argument)
    : undefined;
}

/** Adds the current row to states that hold no bytes. Only counts heed `weight`, the rows that it stands for. */
export function writeUpdates(
  writer: LoopWriter,
  states: readonly State[],
  fieldsOfRow: () => Fields,
  weight: I64,
): void {
  const operands = states.map((state) => writeArgument(writer, state));
  const fields = fieldsOfRow();
  const addends: Addend[] = [];
  for (const [i, state] of states.entries()) {
    const operand = operands[i] as LoopOperand;
    if (state.kind === 'count')
      addends.push({ at: state.at, amount: orIfNull(operands[i]?.isNull ?? null, 0, weight) });
    else if (state.kind === 'sum' && state.words === 1)
      addends.push({ at: state.at, amount: orIfNull(operand.isNull, 0, asInteger(operand)) });
    else writeUpdate(writer, state, operand, fields);
  }
  fields.addAll(addends);
}

function writeUpdate(writer: LoopWriter, state: State, operand: LoopOperand, fields: Fields): void {
  const { at } = state;
  const { isNull } = operand;
  switch (state.kind) {
    case 'floatSum':
      addFloat(writer, fields, at, local(orIfNull(isNull, 0, asFloat(operand))));
      return;
    case 'sum': {
      if (state.words === WIDE_SUM_WORDS) {
        const { address, length } = writer.spanOf(operand);
        ifPresent(isNull, () => addWide.call(fields.address.add(at), address, length));
        return;
      }
      const value = local(orIfNull(isNull, 0, asInteger(operand)));
      addWords(fields, at, [value, value.shrS(63)]);
      return;
    }
    case 'moments':
      ifPresent(isNull, () => addMoment(fields, at, [local(asFloat(operand))]));
      return;
    case 'comoments': {
      const other = writeExpr(writer, state.paired as Expr);
      const add = (): void => addMoment(fields, at, [local(asFloat(operand)), local(asFloat(other))]);
      ifPresent(isNull, () => ifPresent(other.isNull, add));
      return;
    }
    case 'bit_and':
    case 'bit_or':
    case 'bit_xor':
      ifPresent(isNull, () => addBits(state.kind as BitName, fields, at, asInteger(operand)));
      return;
    case 'min':
    case 'max':
      offerNumber(state, fields, operand);
  }
}

/** Adds the state in one record to that in another. Bytes stay where they lie. */
export function writeMerge(writer: LoopWriter, state: State, target: I32, source: I32): void {
  const { at } = state;
  const [to, from] = [fieldsAt(target), fieldsAt(source)];
  switch (state.kind) {
    case 'count':
    case 'sum': {
      const words = Array.from({ length: fieldsOf(state) }, (_, word) => local(from.integer(at + word * FIELD_BYTES)));
      addWords(to, at, words);
      return;
    }
    case 'floatSum':
      addFloat(writer, to, at, local(from.float(at)));
      return;
    case 'moments':
    case 'comoments':
      when(from.float(at).gt(0), () => mergeMoments(to, from, at, state.paired ? 2 : 1));
      return;
    case 'bit_and':
    case 'bit_or':
    case 'bit_xor':
      addBits(state.kind, to, at, from.integer(at));
      return;
    case 'min':
    case 'max':
      if (state.form === 'float') offerNumber(state, to, { form: 'float', isNull: null, value: local(from.float(at)) });
      else if (!holdsBytes(state))
        offerNumber(state, to, { form: 'integer', isNull: null, value: local(from.integer(at)) });
      else
        when(load.i32(source, at), () =>
          ifBetter(state, target, spanInRecord(source, at), () => to.integer(at).set(from.integer(at))),
        );
  }
}

/** Keeps the current row's text if it is the least or the greatest so far. It is safe to repeat. */
export function writeBytesOffer(writer: LoopWriter, state: State, table: TableView, record: I32): void {
  const operand = writeArgument(writer, state) as LoopOperand;
  const { at } = state;
  const span = writer.spanOf(operand);
  ifPresent(operand.isNull, () =>
    ifBetter(state as Extreme, record, span, () => {
      const room = local(load.i32(record, at + ROOM_AT));
      when(
        span.length.lt(room),
        () => copyMemory(load.i32(record, at), span.address, span.length),
        () => {
          room.set(span.length.add(1).add(room));
          store.i32(record, table.writeStore(span, room), at);
          store.i32(record, room, at + ROOM_AT);
        },
      );
      store.i32(record, span.length, at + 4);
    }),
  );
}

function ifPresent(isNull: Flag, write: () => void): void {
  if (isNull) when(isNull.eq(0), write);
  else write();
}

function ifBetter({ kind, at }: Extreme, record: I32, span: ByteSpan, write: () => void): void {
  const held = spanInRecord(record, at);
  const order = writeOrderOfBytes(span, held);
  when(held.address.eq(0).or(kind === 'max' ? order.gtS(0) : order.ltS(0)), write);
}

function offerNumber({ kind, form, at }: Extreme, fields: Fields, operand: LoopOperand): void {
  if (form === 'float') {
    // Adding zero turns -0 into 0, so the result does not depend on which came first, or on an index.
    const [value, held] = [local(asFloat(operand).add(0)), local(fields.float(at))];
    const isBetter = unlessNull(operand.isNull, compareFloats(kind === 'max' ? '>' : '<', value, held));
    when(isBetter, () => fields.float(at).set(value));
  } else {
    const [value, held] = [asInteger(operand), local(fields.integer(at))];
    fields
      .integer(at)
      .set(blend(unlessNull(operand.isNull, kind === 'max' ? value.gtS(held) : value.ltS(held)), value, held));
  }
}

/** Adds a number of as many words as the state has. */
function addWords(fields: Fields, at: number, words: readonly I64[]): void {
  let carry: I64 | undefined;
  for (const [i, word] of words.entries()) {
    const field = fields.integer(at + i * FIELD_BYTES);
    const partial = local(field.add(word));
    const sum = carry ? local(partial.add(carry)) : partial;
    field.set(sum);
    if (i < words.length - 1) carry = local((carry ? partial.lt(word).or(sum.lt(partial)) : partial.lt(word)).toI64());
  }
}

function addFloat(writer: LoopWriter, fields: Fields, at: number, value: F64): void {
  const held = local(fields.float(at));
  const sum = local(held.add(value));
  checkFloat(writer, sum, [held, value], DOUBLE, null);
  fields.float(at).set(sum);
}

function addBits(kind: BitName, fields: Fields, at: number, bits: I64): void {
  const held = fields.integer(at);
  held.set(kind === 'bit_and' ? held.and(bits) : kind === 'bit_or' ? held.or(bits) : held.xor(bits));
}

/** Adds a wide integer to a sum, a byte at a time. A negative one's digits are its two's complement, less one. */
const addWide = new Kernel('addWide', ['i32', 'i32', 'i32'], null, (sum, address, length) => {
  const carry = local(load.u8(address).lt(WIDE_ZERO));
  const padding = local(carry.mul(0xff));
  forRange(0, WIDE_SUM_WORDS * FIELD_BYTES, 1, (place) => {
    const at = local(length.sub(1).sub(place));
    carry.set(carry.add(load.u8(sum.add(place))).add(select(at.gtS(0), load.u8(address.add(at)), padding)));
    store.u8(sum.add(place), carry);
    carry.set(carry.shr(8));
  });
});
