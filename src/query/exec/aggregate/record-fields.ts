import { f64x2, i64x2 } from '../../../core/wasm/simd.js';
import { hoist, store, type Variable } from '../../../core/wasm/statements.js';
import { type F64, type I32, type I64, load } from '../../../core/wasm/values.js';
import { FIELD_BYTES } from './group-format.js';

export interface Addend {
  readonly at: number;
  readonly amount: I64;
}

/** How a loop reaches a group's record. A field's value is read where it is used. */
export interface Fields {
  /** The record's address, for fields that are never kept in variables. */
  readonly address: I32;
  integer(at: number): Variable<I64>;
  float(at: number): Variable<F64>;
  /** Adds an amount to each of some integer fields, which must be listed by ascending offset. */
  addAll(addends: readonly Addend[]): void;
  /** Adds to the floats that lie side by side from `at` on. */
  addFloats(at: number, amounts: readonly F64[]): void;
}

export function fieldsAt(address: I32): Fields {
  return {
    address,
    integer: (at) => Object.assign(load.i64(address, at), { set: (value: I64) => store.i64(address, value, at) }),
    float: (at) => Object.assign(load.f64(address, at), { set: (value: F64) => store.f64(address, value, at) }),
    // V8 checks the bounds of every access, so neighbours are added two at a time.
    addAll(addends) {
      for (let i = 0; i < addends.length; i++) {
        const { at, amount } = addends[i];
        if (addends[i + 1]?.at !== at + FIELD_BYTES) store.i64(address, load.i64(address, at).add(amount), at);
        else store.v128(address, i64x2.add(load.v128(address, at), i64x2.of(amount, addends[++i].amount)), at);
      }
    },
    addFloats(start, amounts) {
      for (let i = 0, at = start; i < amounts.length; i += 2, at += 2 * FIELD_BYTES) {
        if (i === amounts.length - 1) store.f64(address, load.f64(address, at).add(amounts[i]), at);
        else store.v128(address, f64x2.add(load.v128(address, at), f64x2.of(amounts[i], amounts[i + 1])), at);
      }
    },
  };
}

/** Keeps the fields that `write` uses in variables, and then stores them. `address` is known as the loop starts. */
export function withFieldsInVariables(address: I32, write: (fields: Fields) => void): void {
  const memory = fieldsAt(address);
  const variables = new Map<number, { readonly variable: unknown; save(): void }>();
  const held = <V extends I64 | F64>(at: number, field: Variable<V>): Variable<V> => {
    if (!variables.has(at)) {
      const variable = hoist(field as I64) as I64 as V;
      variables.set(at, { variable, save: () => field.set(variable) });
    }
    return variables.get(at)?.variable as Variable<V>;
  };
  const integer = (at: number): Variable<I64> => held(at, memory.integer(at));
  const float = (at: number): Variable<F64> => held(at, memory.float(at));
  write({
    address,
    integer,
    float,
    addAll(addends) {
      for (const { at, amount } of addends) integer(at).set(integer(at).add(amount));
    },
    addFloats(at, amounts) {
      for (const [i, amount] of amounts.entries()) {
        const field = float(at + i * FIELD_BYTES);
        field.set(field.add(amount));
      }
    },
  });
  for (const { save } of variables.values()) save();
}
