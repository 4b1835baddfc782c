import { copyBytes } from '../../../core/bytes.js';
import { checkTextLength } from '../../../core/text/long-text.js';
import type { BytesVector } from '../../../core/vectors/vector.js';
import { checkVectorBytes } from '../../../core/vectors/vector.js';
import { toBytesVector } from '../../../core/vectors/vector-builder.js';
import type { WindowName } from '../../logical/plan.js';
import { FRAMED_FUNCTIONS } from './framed-functions.js';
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

/** Joins each partition's values, each after its separator, and gives the text to the partition's first row. */
function joining(distinct: boolean): WindowFunction {
  return ({ rows, boundaries, args }, allocate) => {
    const { length } = boundaries;
    const [values, separators] = args.map(toBytesVector);
    const forEachPiece = (visit: (owner: number, text: BytesVector, row: number) => void): void => {
      for (let at = 0, owner = -1; at < length; at++) {
        const row = rows[at];
        if (boundaries[at] === RowBoundary.Partition) owner = -1;
        if (values.nulls?.[row] || (distinct && boundaries[at] === RowBoundary.None)) continue;
        if (owner < 0) owner = row;
        else if (!separators.nulls?.[row]) visit(owner, separators, row);
        visit(owner, values, row);
      }
    };

    const nulls = allocate(Uint8Array, length).fill(1);
    const offsets = allocate(Int32Array, length + 1).fill(0);
    let total = 0;
    forEachPiece((owner, text, row) => {
      const size = text.offsets[row + 1] - text.offsets[row];
      nulls[owner] = 0;
      offsets[owner + 1] += size;
      total += size;
      checkTextLength(offsets[owner + 1]);
      checkVectorBytes(total);
    });
    for (let row = 0; row < length; row++) offsets[row + 1] += offsets[row];

    const bytes = allocate(Uint8Array, total);
    const ends = offsets.slice(0, length);
    forEachPiece((owner, text, row) => {
      copyBytes(text.bytes, text.offsets[row], text.offsets[row + 1], bytes, ends[owner]);
      ends[owner] += text.offsets[row + 1] - text.offsets[row];
    });
    return { kind: 'bytes', length, nulls, offsets, bytes };
  };
}

export const WINDOW_FUNCTIONS: Readonly<Record<WindowName, WindowFunction>> = {
  row_number: ranking((_, rowNumber) => rowNumber),
  rank: ranking((rank, rowNumber, isNew) => (isNew ? rowNumber : rank)),
  dense_rank: ranking((rank, _, isNew) => rank + Number(isNew)),
  ntile,
  percent_rank: distribution((before, _, size) => before / Math.max(size - 1, 1)),
  cume_dist: distribution((_, through, size) => through / size),
  join: joining(false),
  join_distinct: joining(true),
  ...FRAMED_FUNCTIONS,
};
