import { threadField } from '../../../core/wasm/kernel.js';
import { forRange, local, store, when } from '../../../core/wasm/statements.js';
import { type I32, least, load } from '../../../core/wasm/values.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { BLOCK_ROWS } from '../hash/slots.js';
import type { State } from './group-format.js';
import type { GroupTable } from './group-table.js';

/** Records that take less than this stay in the processor's cache by themselves. */
const MIN_PREFETCHED_BYTES = 1 << 19;

/** The prefetching loop stores what it read here, or the compiler would remove the reads. */
const READINGS = threadField(4);

/**
 * Visits the rows, whose groups are listed in `groups`. An update is too long for the processor to fetch the records of
 * many at once, so a short loop first reads those of a block of rows.
 */
export function forEachPrefetched(
  writer: LoopWriter,
  table: GroupTable,
  groups: I32,
  states: readonly State[],
  visit: (row: I32) => void,
): void {
  const view = table.viewFor(writer);
  const isLarge = local(load.i32(view.size).ge(writer.i32(Math.ceil(MIN_PREFETCHED_BYTES / table.format.stride))));
  const places = new Set([states[0].at, states[states.length - 1].at]);
  forRange(writer.start, writer.end, BLOCK_ROWS, (start) => {
    const end = local(least(start.add(BLOCK_ROWS), writer.end));
    when(isLarge, () => {
      const readings = local(0);
      forRange(start, end, 1, (row) => {
        const record = view.recordOf(load.i32(wordAt(groups, row)));
        for (const at of places) readings.set(readings.or(load.i32(record, at)));
      });
      store.i32(READINGS.address, readings);
    });
    writer.forEachRow(visit, start, end);
  });
}
