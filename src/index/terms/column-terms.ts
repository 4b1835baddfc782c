import { dataViewOf } from '../../core/bytes.js';
import { rankInterned } from '../../core/sorting/rank.js';
import { type BytesVector, type DictionaryVector, sliceVector } from '../../core/vectors/vector.js';
import { withCapacity } from '../../core/vectors/vector-builder.js';
import { gatherVector, plainBytes } from '../../core/vectors/vector-ops.js';
import { type ColumnReader, PAGE_ROWS } from '../../segment/segment.js';
import { withPageMemory } from '../../segment/write/page-memory.js';
import { bitmapWeight } from '../bitmap/layout.js';
import type { TermFinder } from './term-finder.js';

/** The rows of this many pairs of a term and a row are held at once. More take further passes over the codes. */
const WINDOW_PAIRS = 1 << 23;

/** Rows are listed this many at a time, so that the lister's own array stays small. */
const RUN_ROWS = 2048;

/** Terms are coded from 1 here, and a NULL row is taken to have the one term with this code. */
const NULL_CODE = 0;

/** The distinct terms of each of some values. Those of value `i` are `codes[offsets[i], offsets[i + 1])`. */
interface TermLists {
  readonly offsets: Int32Array;
  readonly codes: Uint16Array | Int32Array;
}

/** Some consecutive rows. Each has the list with its own number, or else the one that `listOfRow` gives. */
interface RunTerms extends TermLists {
  readonly firstRow: number;
  readonly rows: number;
  readonly listOfRow: Int32Array | null;
}

/** A column's rows grouped by term: all that a term index holds, before it is encoded. */
export class ColumnTerms {
  readonly rows: number;
  /** The terms that some row has, ascending. */
  readonly values: BytesVector;
  /** How many pairs come before each position. NULL's position and the end follow those of the terms. */
  readonly starts: Int32Array;
  private readonly runs: RunTerms[];
  private readonly positionOfCode: Int32Array;

  constructor(column: ColumnReader, finder: TermFinder) {
    this.runs = findTerms(column, finder);
    this.rows = this.runs.reduce((rows, run) => rows + run.rows, 0);
    const counts = new Int32Array(finder.terms.size + 1);
    for (const run of this.runs) countPairs(run, counts);

    const { values, codes: ranks } = rankInterned(finder.terms);
    const codeOfRank = new Int32Array(ranks.length);
    for (let i = 0; i < ranks.length; i++) codeOfRank[ranks[i]] = i + 1;
    const used = codeOfRank.filter((code) => counts[code] > 0);
    const usedRanks = used.map((code) => ranks[code - 1]);
    this.values = used.length === values.length ? values : gatherVector(values, usedRanks, used.length);
    this.positionOfCode = new Int32Array(counts.length);
    this.starts = new Int32Array(used.length + 2);
    for (let position = 0; position <= used.length; position++) {
      const code = position < used.length ? used[position] : NULL_CODE;
      this.positionOfCode[code] = position;
      this.starts[position + 1] = this.starts[position] + counts[code];
    }
  }

  /** The positions that have enough rows to get a bitmap. */
  frequentPositions(): number[] {
    const { starts } = this;
    const threshold = bitmapWeight(this.rows);
    const positions: number[] = [];
    for (let at = 0; at + 1 < starts.length; at++) if (starts[at + 1] - starts[at] >= threshold) positions.push(at);
    return positions;
  }

  /**
   * Shows the rows of all positions but the `frequent`, in order and in runs of `runLength`, and then those of each
   * frequent one. The arrays are valid only during the call.
   */
  visitRows(
    frequent: readonly number[],
    runLength: number,
    visitRare: (rows: Int32Array, start: number) => void,
    visitFrequent: (rows: Int32Array, id: number) => void,
    windowPairs = WINDOW_PAIRS,
  ): void {
    const { starts } = this;
    const total = starts[starts.length - 1];
    const sizeAt = (position: number): number => starts[position + 1] - starts[position];
    const rare = frequent.reduce((left, position) => left - sizeAt(position), total);
    const places = new Int32Array(starts.length - 1);
    for (let position = 0, id = 0, before = 0; position < places.length; position++) {
      const isFrequent = id < frequent.length && frequent[id] === position;
      places[position] = isFrequent ? rare + before : starts[position] - before;
      if (isFrequent) before += sizeAt(frequent[id++]);
    }

    const window = new Int32Array(Math.min(total, windowPairs));
    let windowStart = -window.length;
    const rowsAt = (start: number, length: number): Int32Array => {
      if (start + length > windowStart + window.length) {
        windowStart = start;
        const cursors = this.positionOfCode.map((position) => places[position] - start);
        for (const run of this.runs) scatterRows(run, cursors, window);
      }
      return window.subarray(start - windowStart, start - windowStart + length);
    };
    for (let start = 0; start < rare; start += runLength)
      visitRare(rowsAt(start, Math.min(runLength, rare - start)), start);
    for (const [id, position] of frequent.entries()) visitFrequent(rowsAt(places[position], sizeAt(position)), id);
  }
}

/** Where the column has a dictionary, each entry's terms are found once. */
function findTerms(column: ColumnReader, finder: TermFinder): RunTerms[] {
  const lister = new TermLister(finder);
  const dictionary = column.dictionary();
  const shared = dictionary && lister.list(dictionary);
  return column.zones.flatMap((_, page) =>
    withPageMemory((allocate): RunTerms[] => {
      const vector = column.page(page, allocate);
      const firstRow = page * PAGE_ROWS;
      if (shared && vector.kind === 'dictionary')
        return [{ ...shared, firstRow, rows: vector.length, listOfRow: entriesOf(vector) }];
      const runs: RunTerms[] = [];
      for (let start = 0; start < vector.length; start += RUN_ROWS) {
        const run = plainBytes(sliceVector(vector, start, Math.min(start + RUN_ROWS, vector.length)));
        runs.push({ ...lister.list(run), firstRow: firstRow + start, rows: run.length, listOfRow: null });
      }
      return runs;
    }),
  );
}

function entriesOf({ codes, nulls, length, dictionary }: DictionaryVector): Int32Array {
  const entries = new Int32Array(codes.subarray(0, length));
  if (nulls) for (let row = 0; row < length; row++) if (nulls[row]) entries[row] = dictionary.length;
  return entries;
}

class TermLister {
  private readonly finder: TermFinder;
  private codes: Int32Array = new Int32Array(1024);
  /** For each term, the number of the last value that had it. */
  private lastValues: Int32Array = new Int32Array(1024);
  private values = 0;

  constructor(finder: TermFinder) {
    this.finder = finder;
  }

  /** One more list follows those of the values: NULL's. */
  list({ bytes, offsets: bounds, nulls, length }: BytesVector): TermLists {
    const { finder } = this;
    const view = dataViewOf(bytes);
    const offsets = new Int32Array(length + 2);
    for (let i = 0; i <= length; i++) {
      finder.count = 0;
      const isNull = i === length || (nulls !== null && nulls[i] !== 0);
      if (!isNull) finder.find(bytes, view, bounds[i], bounds[i + 1]);
      if (offsets[i] + finder.count >= this.codes.length)
        this.codes = withCapacity(this.codes, offsets[i] + finder.count + 1);
      if (isNull) this.codes[offsets[i]] = NULL_CODE;
      offsets[i + 1] = isNull ? offsets[i] + 1 : this.keepDistinct(offsets[i]);
    }
    const codes = this.codes.subarray(0, offsets[length + 1]);
    return { offsets, codes: finder.terms.size <= 0xffff ? new Uint16Array(codes) : codes.slice() };
  }

  private keepDistinct(start: number): number {
    const { found, count, terms } = this.finder;
    if (terms.size > this.lastValues.length) this.lastValues = withCapacity(this.lastValues, terms.size);
    const { codes, lastValues } = this;
    const value = ++this.values;
    let end = start;
    for (let i = 0; i < count; i++) {
      if (lastValues[found[i]] === value) continue;
      lastValues[found[i]] = value;
      codes[end++] = found[i] + 1;
    }
    return end;
  }
}

function countPairs({ rows, listOfRow, offsets, codes }: RunTerms, counts: Int32Array): void {
  const countBetween = (start: number, end: number): void => {
    for (let at = start; at < end; at++) counts[codes[at]]++;
  };
  if (listOfRow === null) countBetween(0, offsets[rows]);
  else for (let row = 0; row < rows; row++) countBetween(offsets[listOfRow[row]], offsets[listOfRow[row] + 1]);
}

/** Puts each row at the next place of each of its terms, if that is in the window. */
function scatterRows(run: RunTerms, cursors: Int32Array, window: Int32Array): void {
  const { firstRow, rows, listOfRow, offsets, codes } = run;
  for (let row = 0; row < rows; row++) {
    const list = listOfRow === null ? row : listOfRow[row];
    for (let at = offsets[list], end = offsets[list + 1]; at < end; at++) {
      const place = cursors[codes[at]]++;
      if (place >= 0 && place < window.length) window[place] = firstRow + row;
    }
  }
}
