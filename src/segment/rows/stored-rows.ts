// Row sets that outlast the work on their segment, and that any thread may read.

import type { Allocate } from '../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../segment.js';
import { BITS_OFFSET, combineSets, LINE_ROWS, MASKS, OPERATION, PAGE_BYTES } from './kernels.js';
import { pagesFor } from './pages.js';
import type { RowSet } from './row-set.js';

/** A set in an arena. It is laid out as a `RowSet` is, but ends with its segment's last page. */
export interface StoredRows {
  readonly address: number;
  readonly count: number;
}

/** Some of a table's rows, by segment. A segment with none of them has no set. */
export type KeptRows = readonly (StoredRows | undefined)[];

export function allocateSet(segmentRows: number, allocate: Allocate): Uint8Array {
  return allocate(Uint8Array, BITS_OFFSET + pagesFor(segmentRows) * PAGE_BYTES);
}

export function storeRows(rows: RowSet, count: number, segmentRows: number, allocate: Allocate): StoredRows {
  const address = allocateSet(segmentRows, allocate).fill(0, 0, BITS_OFFSET).byteOffset;
  rows.machine.use(combineSets)(OPERATION.or, address, rows.address);
  return { address, count };
}

/** Keeps only the rows that are in the stored set too. */
export function narrowToStored(rows: RowSet, address: number): void {
  rows.machine.use(combineSets)(OPERATION.and, rows.address, address);
}

/** Adds a row to a set that began as all zeros. Threads may add at once to different pages. */
export function markRow(set: Uint8Array, row: number): void {
  const line = ((row % PAGE_ROWS) / LINE_ROWS) | 0;
  set[((row / PAGE_ROWS) | 0) * MASKS.bytes + MASKS.live + (line >>> 3)] |= 1 << (line & 7);
  set[BITS_OFFSET + (row >>> 3)] |= 1 << (row & 7);
}
