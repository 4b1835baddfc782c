import { dataViewOf } from '../../core/bytes.js';
import { plainBytes } from '../../core/vectors/vector-ops.js';
import { sampleRows } from '../../segment/read/sample-rows.js';
import { pagesFor } from '../../segment/rows/pages.js';
import { type ColumnReader, PAGE_ROWS } from '../../segment/segment.js';
import { rowIdWidth } from '../bitmap/layout.js';
import { finderOf } from './build.js';
import type { TermKind } from './layout.js';

/** A term's offset and running count in the dictionary. */
const ENTRY_BYTES = 2;

/** About how many bytes `buildTermIndex` would give, from a sample. */
export function expectedTermBytes(kind: TermKind, column: ColumnReader, rows: number): number {
  const { bytes, offsets, nulls, length } = plainBytes(sampleRows(column, rows));
  const finder = finderOf(kind);
  const view = dataViewOf(bytes);
  const counts: number[] = [];
  for (let row = 0; row < length; row++) {
    finder.count = 0;
    if (!nulls?.[row]) finder.find(bytes, view, offsets[row], offsets[row + 1]);
    for (const code of new Set(finder.found.subarray(0, finder.count))) counts[code] = (counts[code] ?? 0) + 1;
  }
  const scale = rows / length;
  const [once, twice] = [1, 2].map((times) => counts.filter((count) => count === times).length);
  // Chao's estimate: each term that was seen once stands for some unseen ones, and for more if few were seen twice.
  const termsPerSingle = Math.min(scale, 1 + once / (2 * twice + 1));
  const bounds = finder.terms.values().offsets;
  const size = counts.reduce((total, count, code) => {
    const entries = (bounds[code + 1] - bounds[code] + ENTRY_BYTES) * (count === 1 ? termsPerSingle : 1);
    return total + entries + Math.min(pagesFor(rows) * PAGE_ROWS, count * scale * rowIdWidth(rows)) / 8;
  }, 0);
  return Math.ceil(size);
}
