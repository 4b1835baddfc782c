import { perArrayKind } from '../../../core/array-kernels.js';
import type { NumberArray } from '../../../core/vector.js';
import { keepRows, locate } from '../../compile/frame.js';
import type { RowFilter } from '../../compile/row-kernels.js';
import type { BitTable } from '../../compile/write-within.js';
import type { ColumnId } from '../../expr/expr.js';
import type { KeyBits } from '../key-bits.js';

/** A filter that passes more rows than this has too many keys for seeking each to beat testing every row. */
export const MAX_SEEK_PASS_RATE = 0.15;

/** Seeking one key costs about as much as testing this many rows; skipping a word of absent keys, as one. */
const ROWS_PER_SEEK = 8;

/** Lists the rows whose value is in the table, by searching the ascending `values` for each of its keys. */
const seekKeys = perArrayKind(
  (values: NumberArray, length: number, { min, max, words }: BitTable, out: Int32Array): number => {
    const last = values[length - 1];
    const [low, high] = [Math.max(values[0], min) - min, Math.min(last, max) - min];
    if (low > high) return 0;
    const rowsPerValue = length / (last - values[0] + 1);
    let found = 0;
    let row = 0;
    for (let word = low >>> 5; word <= high >>> 5; word++) {
      for (let bits = words[word]; bits !== 0; bits &= bits - 1) {
        const key = min + word * 32 + (31 - Math.clz32(bits & -bits));
        if (key > last) return found;
        if (values[row] < key) {
          // Guess from the average spacing, widen the guess until it brackets the key, then halve the bracket.
          let before = row;
          let after = Math.min(row + 1 + (((key - values[row]) * rowsPerValue) | 0), length - 1);
          for (let step = 4; values[after] < key; step *= 4) {
            before = after;
            after = Math.min(after + step, length - 1);
          }
          for (let step = 8; after - step > before; step *= 4) {
            if (values[after - step] < key) before = after - step;
            else after -= step;
          }
          for (let left = after - before; left > 1; left -= left >> 1)
            before += (left >> 1) & (0 - +(values[before + (left >> 1)] < key));
          row = before + 1;
        }
        for (; values[row] === key; row++) {
          out[found++] = row;
          if (row === length - 1) return found;
        }
      }
    }
    return found;
  },
);

/** A join filter on a scan's ascending column. It leaves to `tester` the frames for which seeking would not pay. */
export function seekingFilter(bits: KeyBits, column: ColumnId, tester: RowFilter): Pick<RowFilter, 'apply'> {
  const keysPerValue = bits.count / (bits.max - bits.min + 1);
  return {
    apply(frame, allocate) {
      const { vector } = locate(frame, column);
      if (vector.kind !== 'number' || frame.parts[0].rows) return tester.apply(frame, allocate);
      const { values } = vector;
      const span = Math.min(values[frame.count - 1], bits.max) - Math.max(values[0], bits.min);
      if (span * (keysPerValue * ROWS_PER_SEEK + 1 / 32) > frame.count) return tester.apply(frame, allocate);
      const rows = allocate(Int32Array, frame.count);
      return keepRows(frame, rows, seekKeys(values)(values, frame.count, bits, rows), allocate);
    },
  };
}
