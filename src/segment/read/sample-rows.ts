import type { Vector } from '../../core/vectors/vector.js';
import type { ColumnReader } from '../segment.js';

/** Some of a column's rows, spread over the segment so that no period in the data is met. */
export function sampleRows(column: ColumnReader, rows: number, most = 4096): Vector {
  const count = Math.min(rows, most);
  const stride = Math.floor(rows / count);
  const picked = Int32Array.from(
    { length: count },
    (_, i) => Math.floor((i * rows) / count) + Math.floor(((i * Math.SQRT2) % 1) * stride),
  );
  return column.pick(picked, count);
}
