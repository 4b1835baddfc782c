import { i64x2 } from '../../../core/wasm/simd.js';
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
  write({
    address,
    integer,
    float: (at) => held(at, memory.float(at)),
    addAll(addends) {
      for (const { at, amount } of addends) integer(at).set(integer(at).add(amount));
    },
  });
  for (const { save } of variables.values()) save();
}
