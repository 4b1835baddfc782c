import { sum } from '../../../core/sum.js';
import type { SpillFile } from '../../../core/system/spill-file.js';
import { concatBatches, totalLength } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { columnMap, type Frame, frameOf } from '../../compile/frame.js';
import type { Layout } from '../../compile/layout.js';
import type { ColumnId } from '../../expr/expr.js';
import type { MorselSource, Workspace } from '../pipeline/pipeline.js';
import { readPiece, type SpilledPiece } from './piece.js';

/** Rows in a temporary file, in order. No layout has a dictionary. */
export interface SpilledRows {
  readonly kind: 'spilled';
  readonly file: SpillFile;
  readonly ids: readonly ColumnId[];
  readonly layouts: readonly Layout[];
  readonly pieces: readonly SpilledPiece[];
}

/** Nanoseconds to read one byte back. */
const READ_COST = 0.5;

const MAX_CHUNK_BYTES = 4 << 20;
const CHUNK_MEMORY_SHARE = 1 / 128;

/** About how many bytes a thread writes, or reads back, at a time. */
export function chunkBytes(memoryLimit: number): number {
  return Math.min(MAX_CHUNK_BYTES, memoryLimit * CHUNK_MEMORY_SHARE);
}

export function spilledBytes(pieces: readonly SpilledPiece[]): number {
  return sum(pieces, ({ bytes }) => bytes);
}

/** Cuts a list into the longest runs whose items, if there are several, weigh no more than `most`. */
export function runsOf<T>(items: readonly T[], most: number, weigh: (item: T) => number): T[][] {
  const runs: T[][] = [];
  let weight = Infinity;
  for (const item of items) {
    const own = weigh(item);
    weight += own;
    if (weight > most) {
      runs.push([]);
      weight = own;
    }
    runs[runs.length - 1].push(item);
  }
  return runs;
}

export function spilledSource(
  { file, ids, layouts, pieces }: SpilledRows,
  { scratch, context }: Workspace,
): MorselSource {
  const most = chunkBytes(context.memory.limit);
  const morsels = runsOf(pieces, 1, ({ bytes, length }) => Math.max(bytes / most, length / PAGE_ROWS));
  const types = layouts.map(({ type }) => type);
  return {
    morsels: morsels.length,
    declare(scope): void {
      for (const [i, id] of ids.entries()) scope.define(id, layouts[i]);
    },
    cost: (perRow) => totalLength(pieces) * perRow + spilledBytes(pieces) * READ_COST,
    read(morsel): Frame[] {
      const batches = morsels[morsel].map((piece) => readPiece(file, piece, scratch.allocate));
      const { columns, length } = batches.length > 1 ? concatBatches(batches, types, scratch.allocate) : batches[0];
      return [frameOf(columnMap(ids, columns), length)];
    },
  };
}
