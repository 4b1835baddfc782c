import type { WindowName } from '../../logical/plan.js';
import { FRAMED_FUNCTIONS } from './framed-functions.js';
import { joinPartitions } from './joined-partitions.js';
import { forEachPartition, RowBoundary, type WindowFunction } from './window-input.js';

/** `next` is given the rank of the row before, the row's number in its partition, and whether it starts new peers. */
function ranking(next: (rank: number, rowNumber: number, isNew: boolean) => number): WindowFunction {
  return ({ rows, boundaries }, allocate) => {
    const { length } = boundaries;
    const values = allocate(Int32Array, length);
    for (let at = 0, rank = 0, rowNumber = 0; at < length; at++) {
      if (boundaries[at] === RowBoundary.Partition) rank = rowNumber = 0;
      rank = next(rank, ++rowNumber, boundaries[at] !== RowBoundary.None);
      values[rows[at]] = rank;
    }
    return { kind: 'number', length, nulls: null, values };
  };
}

/** Where the rows do not divide evenly, the first tiles take one more. */
const ntile: WindowFunction = ({ rows, boundaries, options: { n = 1 } }, allocate) => {
  const values = allocate(Int32Array, rows.length);
  forEachPartition(boundaries, (first, next) => {
    const [least, longTiles] = [Math.floor((next - first) / n), (next - first) % n];
    for (let at = first, tile = 1; at < next; tile++) {
      const end = at + least + Number(tile <= longTiles);
      for (; at < end; at++) values[rows[at]] = tile;
    }
  });
  return { kind: 'number', length: rows.length, nulls: null, values };
};

/** `share` is given the number of rows before a run of peers, the number up to its end, and the partition's size. */
function distribution(share: (before: number, through: number, size: number) => number): WindowFunction {
  return ({ rows, boundaries }, allocate) => {
    const values = allocate(Float64Array, rows.length);
    forEachPartition(boundaries, (first, next) => {
      for (let at = first, end = first + 1; at < next; end++) {
        while (end < next && boundaries[end] === RowBoundary.None) end++;
        const value = share(at - first, end - first, next - first);
        for (; at < end; at++) values[rows[at]] = value;
      }
    });
    return { kind: 'number', length: rows.length, nulls: null, values };
  };
}

export const WINDOW_FUNCTIONS: Readonly<Record<WindowName, WindowFunction>> = {
  row_number: ranking((_, rowNumber) => rowNumber),
  rank: ranking((rank, rowNumber, isNew) => (isNew ? rowNumber : rank)),
  dense_rank: ranking((rank, _, isNew) => rank + Number(isNew)),
  ntile,
  percent_rank: distribution((before, _, size) => before / Math.max(size - 1, 1)),
  cume_dist: distribution((_, through, size) => through / size),
  join: joinPartitions(false),
  join_distinct: joinPartitions(true),
  ...FRAMED_FUNCTIONS,
};
