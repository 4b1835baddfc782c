import type { Bounds } from '../../../core/values/values.js';
import type { Vector } from '../../../core/vectors/vector.js';
import { vectorOf } from '../../../core/vectors/vector-builder.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled } from '../../../core/wasm/arrays.js';
import { ROWS_PER_PICK } from '../../../segment/costs.js';
import { type PageMask, pageLength } from '../../../segment/rows/pages.js';
import { numberRows, shiftRows } from '../../../segment/rows/row-lists.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../../../segment/segment.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { type ColumnSource, type Frame, frameOf } from '../../compile/frame.js';
import type { ColumnId } from '../../expr/expr.js';
import type { ScanColumn } from '../../logical/plan.js';
import type { Scratch } from '../memory/scratch.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { recode, recodeValues } from './recoder.js';
import type { ScanProfile } from './scan-profile.js';
import type { ScanSpec } from './scan-spec.js';

/** A number of rows, with no columns. */
export function countFrame(count: number): Frame {
  return { count: count > 0 ? 1 : 0, parts: [], weights: Int32Array.of(count) };
}

interface ScannedColumns extends ColumnSource {
  /** Reads a column as `get` does, but does not keep it in the frame, so its memory can be reused at once. */
  pass(id: ColumnId, allocate: Allocate): Vector | undefined;
}

export function areScanned(columns: ColumnSource): columns is ScannedColumns {
  return 'pass' in columns;
}

/** Makes a scan's frames. A column is read when an operator first asks for it, so perhaps never. */
export class SegmentFrames {
  private readonly spec: ScanSpec;
  private readonly scratch: Scratch;
  private readonly profile: ScanProfile;
  private readonly places = new Map<ColumnId, number>();
  /** Where the last frame's rows are, if its columns are read by the page. */
  private paged: { segment: number; view: SegmentView; start: number; length: number } | undefined;
  /** The number of rows in the last frame, until a column is read for them and the profile counts them as read. */
  private unread = 0;

  constructor(spec: ScanSpec, { scratch }: Workspace, profile: ScanProfile) {
    this.spec = spec;
    this.scratch = scratch;
    this.profile = profile;
    for (const [place, { column }] of spec.columns.entries()) this.places.set(column.id, place);
  }

  sourceOf(id: ColumnId): ScanColumn['source'] {
    return this.spec.columns[this.places.get(id) as number].source;
  }

  /** A set's `count` rows in one page, or in several if they are few. With `isCounted`, the profile has them. */
  ofRows(segment: number, view: SegmentView, set: RowSet, pages: PageMask, count: number, isCounted: boolean): Frame {
    const { allocatePage } = this.scratch;
    const page = 31 - Math.clz32(pages);
    const length = pageLength(page, view.rows);
    this.scratch.freePages();
    this.unread = isCounted ? 0 : count;
    this.paged = undefined;
    if (pages !== 1 << page || count * ROWS_PER_PICK < length) {
      return this.ofPicked(segment, view, set.list(pages, count, 0, allocatePage), count);
    }
    const start = page * PAGE_ROWS;
    const rows = count === length ? null : set.list(pages, count, start, allocatePage);
    this.paged = { segment, view, start, length };
    return { count, parts: [{ columns: this.lazyColumns(segment, view, start, length), rows }] };
  }

  /** Takes what the scan's filters left of the last frame. If those rows are few, other columns are read for them alone. */
  narrowTo(kept: Frame): Frame {
    const { paged } = this;
    const { count, parts } = kept;
    const { rows } = parts[0];
    if (!paged || !rows || count * ROWS_PER_PICK >= paged.length) return kept;
    const picked = this.scratch.allocatePage(Int32Array, count);
    callKernel(shiftRows, rows, count, paged.start, filled(picked));
    return this.ofPicked(paged.segment, paged.view, picked, count);
  }

  ofValues(id: ColumnId, values: Vector, weights: Int32Array): Frame {
    const { dictionary } = this.spec.layouts[this.places.get(id) as number];
    const columns = new Map([[id, dictionary ? recodeValues(values, dictionary) : values]]);
    return { ...frameOf(columns, values.length), weights: weights.subarray(0, values.length) };
  }

  ofExtremes(id: ColumnId, bounds: Bounds | null): Frame {
    const { type } = this.spec.layouts[this.places.get(id) as number];
    return this.ofValues(id, vectorOf(bounds ? [bounds.min, bounds.max] : [], type), Int32Array.of(1, 1));
  }

  /** Each row of a summary, as many times as its weight. */
  *repeatRows({ parts: [{ columns }] }: Frame, weights: Int32Array): Generator<Frame> {
    const rows = this.scratch.allocate(Int32Array, PAGE_ROWS);
    let count = 0;
    for (let value = 0; value < weights.length; value++) {
      for (let left = weights[value]; left > 0; ) {
        const taken = Math.min(left, PAGE_ROWS - count);
        rows.fill(value, count, count + taken);
        left -= taken;
        count = (count + taken) % PAGE_ROWS;
        if (count === 0) yield { count: PAGE_ROWS, parts: [{ columns, rows }] };
      }
    }
    if (count > 0) yield { count, parts: [{ columns, rows }] };
  }

  private ofPicked(segment: number, view: SegmentView, rows: Int32Array, count: number): Frame {
    return frameOf(this.lazyColumns(segment, view, rows, count), count);
  }

  /** For `count` rows of a segment: those listed, or the page that starts at this row. */
  private lazyColumns(segment: number, view: SegmentView, rows: Int32Array | number, count: number): ScannedColumns {
    const vectors: Vector[] = [];
    const load = (place: number, allocate: Allocate): Vector => {
      const { source } = this.spec.columns[place];
      if (source === 'rowId') return this.rowIds(segment * MAX_SEGMENT_ROWS, rows, count, allocate);
      this.profile.access.rowsRead += this.unread;
      this.unread = 0;
      const reader = view.column(source);
      const vector =
        typeof rows === 'number' ? reader.page(rows / PAGE_ROWS, allocate) : reader.pick(rows, count, allocate);
      const dictionary = this.spec.dictionaries[place];
      return dictionary ? recode(vector, dictionary, segment, rows, allocate) : vector;
    };
    return {
      get: (id) => {
        const place = this.places.get(id);
        if (place === undefined) return undefined;
        vectors[place] ??= load(place, this.scratch.allocatePage);
        return vectors[place];
      },
      pass: (id, allocate) => {
        const place = this.places.get(id);
        return place === undefined ? undefined : (vectors[place] ?? load(place, allocate));
      },
    };
  }

  private rowIds(first: number, rows: Int32Array | number, length: number, allocate: Allocate): Vector {
    const values = allocate(Float64Array, length);
    if (typeof rows === 'number') callKernel(numberRows, null, length, first + rows, filled(values));
    else callKernel(numberRows, rows, length, first, filled(values));
    return { kind: 'number', length, nulls: null, values };
  }
}
