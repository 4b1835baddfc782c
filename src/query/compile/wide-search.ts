import { equalBytes } from '../../core/bytes.js';
import { endsAsBytes } from '../../core/set-ends.js';
import { isPoint, type ValueSet } from '../../core/value-set.js';
import type { BytesVector } from '../../core/vector.js';
import type { ColumnId, Expr } from '../expr/expr.js';
import { type Frame, locate } from './frame.js';

/** An id's lowest digits vary the most. Three of them seldom occur by chance in a page. */
const NEEDLE_BYTES = 3;

/** Following up one find costs about as much as testing this many rows. */
const ROWS_PER_FIND = 32;

/** Finds the rows that equal an integer past 2^53 with Node's own search of their bytes, which tests many at once. */
export class WideSearch {
  private readonly column: ColumnId;
  private readonly value: Uint8Array;
  private isWorthwhile = true;

  static of(condition: Expr): WideSearch | undefined {
    if (condition.kind !== 'within' || condition.set.length !== 1) return undefined;
    const [[range], [arg]] = [condition.set, condition.args];
    const isWanted = arg.kind === 'column' && isPoint(range) && typeof range.low === 'bigint';
    return isWanted ? new WideSearch(arg.id, condition.set) : undefined;
  }

  private constructor(column: ColumnId, point: ValueSet) {
    const { bytes, offsets } = endsAsBytes(point);
    this.column = column;
    this.value = bytes.subarray(0, offsets[1]);
  }

  /** Lists the matching rows and returns how many. Undefined if it is better to test the frame row by row. */
  run(frame: Frame, out: Int32Array): number | undefined {
    if (!this.isWorthwhile || frame.parts.length !== 1 || frame.parts[0].rows) return undefined;
    const { vector } = locate(frame, this.column);
    return vector.kind === 'bytes' ? this.search(vector, frame.count, out) : undefined;
  }

  private search({ bytes, offsets, nulls }: BytesVector, count: number, out: Int32Array): number | undefined {
    const { value } = this;
    const needle = value.subarray(-NEEDLE_BYTES);
    const haystack = Buffer.from(bytes.buffer, bytes.byteOffset, offsets[count]);
    let kept = 0;
    let finds = 0;
    for (let at = haystack.indexOf(needle, offsets[0]); at >= 0; ) {
      this.isWorthwhile = finds++ * ROWS_PER_FIND <= count;
      if (!this.isWorthwhile) return undefined;
      const row = rowAt(offsets, count, at);
      if (!nulls?.[row] && equalBytes(bytes, offsets[row], offsets[row + 1], value, 0, value.length)) out[kept++] = row;
      at = haystack.indexOf(needle, offsets[row + 1]);
    }
    return kept;
  }
}

/** The row that holds the byte at `at`. */
function rowAt(offsets: Int32Array, count: number, at: number): number {
  let first = 0;
  for (let last = count - 1; first < last; ) {
    const middle = (first + last) >>> 1;
    if (offsets[middle + 1] <= at) first = middle + 1;
    else last = middle;
  }
  return first;
}
