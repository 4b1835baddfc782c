import { sum } from '../../../core/sum.js';
import { BIGINT } from '../../../core/values/types.js';
import { type Batch, sliceBatch } from '../../../core/vectors/vector.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { load } from '../../../core/wasm/values.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { columnMap, type Frame, frameOf } from '../../compile/frame.js';
import { boundedLayout } from '../../compile/layout.js';
import { wordAt } from '../../compile/loops/loop-writer.js';
import type { Scratch } from '../memory/scratch.js';
import type { MorselSource, RelationSpec, SeriesSpec, SourceSpec } from './pipeline.js';

/** Before any filter. */
export function sourceRows(source: SourceSpec): number {
  switch (source.kind) {
    case 'scan':
      return sum(source.table.segments, ({ rows }) => rows);
    case 'files':
      return source.files.rows;
    case 'series':
      return source.count;
    case 'relation':
      return source.relation.length;
    case 'spilled':
      return totalLength(source.pieces);
  }
}

export function relationSource({ relation, ids, only }: RelationSpec, scratch: Scratch): MorselSource {
  const morsels: { batch: Batch; start: number }[] = [];
  for (const batch of relation.batches) {
    for (let start = 0; start < batch.length; start += PAGE_ROWS) morsels.push({ batch, start });
  }
  return {
    morsels: morsels.length,
    declare(scope): void {
      for (const [i, id] of ids.entries()) scope.define(id, relation.layouts[i]);
    },
    cost: (perRow) => relation.length * perRow,
    read(morsel): Frame[] {
      const { batch, start } = morsels[morsel];
      const { length, columns: vectors } = sliceBatch(batch, start, Math.min(start + PAGE_ROWS, batch.length));
      const columns = columnMap(ids, vectors);
      const rows = only ? scratch.allocate(Int32Array, length) : null;
      const count =
        only && rows ? flaggedRows(only.flags.subarray(start, start + length), +only.matched, rows) : length;
      return count > 0 ? [{ count, parts: [{ columns, rows }] }] : [];
    },
  };
}

/** Writes the positions whose flag is `wanted`, and returns how many. */
export function flaggedRows(flags: Uint8Array, wanted: number, out: Int32Array): number {
  return callKernel(listFlagged, flags, flags.length, wanted, filled(out));
}

const listFlagged = new Kernel('listFlagged', ['i32', 'i32', 'i32', 'i32'], 'i32', (flags, length, wanted, out) => {
  const count = local(0);
  forRange(0, length, 1, (row) => {
    store.i32(wordAt(out, count), row);
    count.set(count.add(load.u8(flags.add(row)).eq(wanted)));
  });
  return count;
});

export function seriesSource({ id, count }: SeriesSpec, scratch: Scratch): MorselSource {
  return {
    morsels: Math.ceil(count / PAGE_ROWS),
    declare: (scope) => scope.define(id, boundedLayout(BIGINT, false, 0, count - 1)),
    cost: (perRow) => count * perRow,
    read(morsel): Frame[] {
      const start = morsel * PAGE_ROWS;
      const length = Math.min(PAGE_ROWS, count - start);
      const values = scratch.allocate(Float64Array, length);
      for (let i = 0; i < length; i++) values[i] = start + i;
      return [frameOf(new Map([[id, { kind: 'number', length, nulls: null, values }]]), length)];
    },
  };
}
