// Kernels for lists of i32 row numbers.

import { Kernel } from '../../core/wasm/kernel.js';
import { forRange, local, store, when } from '../../core/wasm/statements.js';
import { load } from '../../core/wasm/values.js';

export const shiftRows = new Kernel('shiftRows', ['i32', 'i32', 'i32', 'i32'], null, (rows, count, shift, out) => {
  forRange(0, count.mul(4), 4, (at) => store.i32(out.add(at), load.i32(rows.add(at)).add(shift)));
});

/** Writes `first` plus each row as an f64. With no list, the rows count from 0. */
export const numberRows = new Kernel('numberRows', ['i32', 'i32', 'f64', 'i32'], null, (rows, count, first, out) => {
  forRange(0, count, 1, (i) => {
    const row = local(i);
    when(rows, () => row.set(load.i32(rows.add(i.mul(4)))));
    store.f64(out.add(i.mul(8)), first.add(row.toF64()));
  });
});
