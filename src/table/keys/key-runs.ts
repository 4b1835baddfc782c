import { gallop } from '../../core/gallop.js';
import { sum } from '../../core/sum.js';
import { type Batch, sliceBatch, type Vector } from '../../core/vectors/vector.js';
import { concatBatches, gatherBatch } from '../../core/vectors/vector-ops.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../segment/segment.js';
import type { TableSchema } from '../catalog.js';
import { pagesOf } from '../read/read-rows.js';
import type { SegmentView } from '../read/segment-view.js';
import { keyComparator, keyOrder } from './compare-rows.js';

/** Few enough to sort in some milliseconds. */
const RUN_ROWS = 2 * PAGE_ROWS;

/** Every key of some segments that lies in one range, in order. Of equal keys, the earlier segment's comes first. */
export interface KeyRun {
  readonly keys: readonly Vector[];
  /** For each key, its segment's place in the table times `MAX_SEGMENT_ROWS`, plus its row. */
  readonly rowIds: Float64Array;
  /** False if no two keys can be equal. */
  readonly mayRepeat: boolean;
}

/** Reads one segment's keys, holding a page of them at a time. */
class KeyCursor {
  /** What is left of the page. Undefined at the segment's end. */
  rest: Batch | undefined;
  nextRowId: number;
  private readonly pages: Iterator<Batch, undefined>;

  constructor(pages: Iterable<Batch>, place: number) {
    this.pages = pages[Symbol.iterator]();
    this.rest = this.pages.next().value;
    this.nextRowId = place * MAX_SEGMENT_ROWS;
  }

  isOpen(): this is OpenKeyCursor {
    return this.rest !== undefined;
  }

  take(this: OpenKeyCursor, count: number): Batch {
    const { rest } = this;
    this.moveOn(count < rest.length ? sliceBatch(rest, count, rest.length) : undefined);
    this.nextRowId += count;
    return sliceBatch(rest, 0, count);
  }

  private moveOn(rest: Batch | undefined): void {
    this.rest = rest ?? this.pages.next().value;
  }
}

type OpenKeyCursor = KeyCursor & { readonly rest: Batch };

/**
 * Chooses a cut-off key: the least of the keys that lie `step` rows into each page. Gives each page's number of rows up
 * to it.
 */
function cutAt(pages: readonly Batch[], step: number): number[] {
  const lastRow = ({ length }: Batch): number => Math.min(step, length) - 1;
  const least = pages.reduce((a, b) => (keyComparator(a.columns, b.columns)(lastRow(a), lastRow(b)) <= 0 ? a : b));
  const bound = lastRow(least);
  return pages.map((page) => {
    const compare = keyComparator(page.columns, least.columns);
    return gallop(0, lastRow(page) + 1, (row) => compare(row, bound) <= 0);
  });
}

function cut(pages: readonly Batch[]): number[] {
  for (let step = PAGE_ROWS; ; step >>= 2) {
    const counts = cutAt(pages, step);
    if (step === 1 || sum(counts, (count) => count) <= RUN_ROWS) return counts;
  }
}

/**
 * Merges the keys of segments that are each sorted and repeat none. Each key is read once and sorted at most once,
 * however the segments overlap. `firstPlace` is the first one's place in its table.
 */
export function* keyRuns(views: readonly SegmentView[], firstPlace: number, schema: TableSchema): Iterable<KeyRun> {
  const columns = schema.keyColumnIds.map((id) => views[0].definition(id));
  const types = columns.map(({ type }) => type);
  const cursors = views.map((view, at) => new KeyCursor(pagesOf(view, columns), firstPlace + at));
  for (;;) {
    const open = cursors.filter((cursor) => cursor.isOpen());
    if (open.length === 0) return;
    const counts = cut(open.map(({ rest }) => rest));
    const rowIds = new Float64Array(sum(counts, (count) => count));
    const parts: Batch[] = [];
    let filled = 0;
    for (const [at, cursor] of open.entries()) {
      if (counts[at] === 0) continue;
      for (let row = 0; row < counts[at]; row++) rowIds[filled++] = cursor.nextRowId + row;
      parts.push(cursor.take(counts[at]));
    }
    yield parts.length === 1
      ? { keys: parts[0].columns, rowIds, mayRepeat: false }
      : sorted(concatBatches(parts, types), rowIds);
  }
}

function sorted(keys: Batch, rowIds: Float64Array): KeyRun {
  const order = keyOrder(keys.columns);
  const sortedIds = new Float64Array(order.length);
  for (let at = 0; at < order.length; at++) sortedIds[at] = rowIds[order[at]];
  return { keys: gatherBatch(keys, order, order.length).columns, rowIds: sortedIds, mayRepeat: true };
}
