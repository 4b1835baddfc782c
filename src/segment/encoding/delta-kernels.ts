// Kernels that pick rows from a page of deltas, by summing from the anchor before each.

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { i16x8 } from '../../core/wasm/simd.js';
import { forRange, local, store, when } from '../../core/wasm/statements.js';
import { constant, load } from '../../core/wasm/values.js';
import { PACKED, ROWS } from './decode-kernels.js';
import { fieldReader, fitsLanes, sumsWithin } from './lanes.js';
import { ANCHOR_ROWS, type PackedLayout } from './layout.js';

/** Whether `pickSums` can take these deltas: all the fields from one anchor to the next must add up within 16 bits. */
export function areTinyDeltas({ width }: PackedLayout): boolean {
  return fitsLanes(width, 16) && 2 ** width * ANCHOR_ROWS <= 2 ** 16;
}

/** For each row from an anchor on, the sum of the fields up to its own. */
const FIELD_SUMS = threadField(2 * ANCHOR_ROWS);

/** Picks rows of a page of deltas as i32, given its anchors. Rows that follow one anchor share the work of summing. */
export const pickSums = new Kernel(
  'pickSums',
  [...PACKED, 'i32', ...ROWS, 'i32'],
  null,
  (fields, width, base, step, anchors, rows, count, origin, out) => {
    const [read, unused] = [fieldReader(16, width), local(constant('i32', 16).sub(width))];
    const [least, factor] = [base, step].map((each) => local(each.toI64().toI32()));
    const [sums, summed, first] = [local(FIELD_SUMS.address), local(-1), local(0)];
    forRange(0, count.mul(4), 4, (at) => {
      const row = local(load.i32(rows.add(at)).sub(origin));
      when(row.div(ANCHOR_ROWS).ne(summed), () => {
        summed.set(row.div(ANCHOR_ROWS));
        const [from, carried] = [local(fields.add(summed.mul(width).mul(ANCHOR_ROWS / 8))), local(constant('v128', 0))];
        forRange(sums, sums.add(2 * ANCHOR_ROWS), 32, (to) => {
          for (const [i, eight] of read(from).entries()) {
            const own = sumsWithin(16, i16x8.shrU(eight, unused));
            store.v128(to, i16x8.add(own, carried), 16 * i);
            carried.set(i16x8.add(carried, i16x8.shuffle(own, own, new Array<number>(8).fill(7))));
          }
          from.set(from.add(width.mul(2)));
        });
        // The anchor already has the first row's delta.
        first.set(load.i32(anchors.add(summed.mul(4))).sub(load.u16(sums).mul(factor)));
      });
      const steps = local(row.and(ANCHOR_ROWS - 1));
      store.i32(out.add(at), first.add(steps.mul(least)).add(load.u16(sums.add(steps.mul(2))).mul(factor)));
    });
  },
);

/** For each row, the number of its anchor. */
export const findAnchors = new Kernel('findAnchors', [...ROWS, 'i32'], null, (rows, count, origin, out) => {
  forRange(0, count.mul(4), 4, (at) => store.i32(out.add(at), load.i32(rows.add(at)).sub(origin).div(ANCHOR_ROWS)));
});
