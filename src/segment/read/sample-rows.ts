import { spreadPlaces } from '../../core/spread-places.js';
import type { Vector } from '../../core/vectors/vector.js';
import type { ColumnReader } from '../segment.js';

/** Up to `most` of a column's `rows` values, from all over the segment. */
export function sampleRows(column: ColumnReader, rows: number, most = 4096): Vector {
  const picked = Int32Array.from(spreadPlaces(rows, most));
  return column.pick(picked, picked.length);
}
