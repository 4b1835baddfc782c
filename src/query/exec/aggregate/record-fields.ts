import { hoist, store, type Variable } from '../../../core/wasm/statements.js';
import { type F64, type I32, type I64, load } from '../../../core/wasm/values.js';

/** How a loop reaches a group's record. A field's value is read where it is used. */
export interface Fields {
  /** For what is always changed in memory. */
  readonly address: I32;
  integer(at: number): Variable<I64>;
  float(at: number): Variable<F64>;
}

export function fieldsAt(address: I32): Fields {
  return {
    address,
    integer: (at) => Object.assign(load.i64(address, at), { set: (value: I64) => store.i64(address, value, at) }),
    float: (at) => Object.assign(load.f64(address, at), { set: (value: F64) => store.f64(address, value, at) }),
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
  write({ address, integer: (at) => held(at, memory.integer(at)), float: (at) => held(at, memory.float(at)) });
  for (const { save } of variables.values()) save();
}
