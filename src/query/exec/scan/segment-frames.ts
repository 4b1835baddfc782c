import type { Bounds } from '../../../core/values.js';
import type { Vector } from '../../../core/vector.js';
import { vectorOf, withCapacity } from '../../../core/vector-builder.js';
import { Cache } from '../../../segment/cache.js';
import { type ColumnReader, MAX_SEGMENT_ROWS, PAGE_ROWS, type Passing } from '../../../segment/segment.js';
import type { SegmentView } from '../../../table/segment-view.js';
import { type ColumnSource, type Frame, frameOf } from '../../compile/frame.js';
import type { ColumnId } from '../../expr/expr.js';
import type { ScanColumn } from '../../logical/plan.js';
import type { Selection } from '../access/selection.js';
import type { Scratch } from '../memory/scratch.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { recoder } from './recoder.js';
import type { ScanProfile } from './scan-profile.js';
import type { ScanSpec } from './scan-spec.js';
import { CodeReader } from './table-codes.js';

/** A number of rows, with no columns. */
export function countFrame(count: number): Frame {
  return { count: count > 0 ? 1 : 0, parts: [], weights: Int32Array.of(count) };
}

interface ScannedColumns extends ColumnSource {
  /** As `get`, but the frame does not hold on to a column that it had not yet read. */
  pass(id: ColumnId, passing: Passing): Vector | undefined;
}

export function areScanned(columns: ColumnSource): columns is ScannedColumns {
  return 'pass' in columns;
}

type ReadColumn = (reader: ColumnReader, coder: CodeReader | undefined, passing?: Passing) => Vector;

/** Makes a scan's frames. A column is read when an operator first asks for it, so perhaps never. */
export class SegmentFrames {
  private readonly spec: ScanSpec;
  private readonly scratch: Scratch;
  private readonly profile: ScanProfile;
  private readonly passing: Passing;
  private readonly places = new Map<ColumnId, number>();
  private readonly recoders: ((vector: Vector) => Vector)[] = [];
  private readonly codeReaders: readonly (CodeReader | undefined)[];
  private kept = countFrame(0);
  private rowIdValues: Float64Array = new Float64Array(0);

  constructor(spec: ScanSpec, { scratch, context }: Workspace, profile: ScanProfile) {
    this.spec = spec;
    this.scratch = scratch;
    this.profile = profile;
    const cache = context.local(Cache);
    this.passing = {
      allocate: scratch.allocatePage,
      admits: (distance) => cache.admits(distance),
    };
    this.codeReaders = spec.columns.map(({ column }) => {
      const codes = spec.codes?.get(column.id);
      return codes && new CodeReader(codes);
    });
    for (const [place, { column }] of spec.columns.entries()) this.places.set(column.id, place);
  }

  sourceOf(id: ColumnId): ScanColumn['source'] {
    return this.spec.columns[this.places.get(id) as number].source;
  }

  ofPage(segment: number, view: SegmentView, page: number, selection: Selection): Frame {
    this.scratch.freePages();
    const start = page * PAGE_ROWS;
    const length = Math.min(PAGE_ROWS, view.rows - start);
    const count = selection.countIn(page);
    const rows = count === length ? null : this.scratch.allocate(Int32Array, length);
    if (rows) selection.rowsIn(page, rows);
    const rowIds = (): Vector => this.rowIds(segment * MAX_SEGMENT_ROWS + start, null, length);
    const read: ReadColumn = (reader, coder, passing) => {
      const vector = reader.page(page, passing ?? this.passing);
      return coder?.ofPage(vector, segment, page, this.kept.parts[0].rows, this.kept.count) ?? vector;
    };
    return { count, parts: [{ columns: this.lazyColumns(view, count, read, rowIds), rows }] };
  }

  /** Takes what the scan's filters left of the last frame. They read no codes, so only these rows need them. */
  narrowTo(kept: Frame): void {
    this.kept = kept;
  }

  ofPickedRows(segment: number, view: SegmentView, selection: Selection): Frame {
    const rows = this.scratch.allocate(Int32Array, selection.count);
    const count = selection.allRows(rows);
    const rowIds = (): Vector => this.rowIds(segment * MAX_SEGMENT_ROWS, rows, count);
    const read: ReadColumn = (reader, coder, passing) => {
      const vector = reader.pick(rows, count, passing);
      return coder?.ofPicked(vector, segment, rows) ?? vector;
    };
    return frameOf(this.lazyColumns(view, count, read, rowIds), count);
  }

  ofValues(id: ColumnId, values: Vector, weights: Int32Array): Frame {
    const columns = new Map([[id, this.conform(this.places.get(id) as number, values)]]);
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

  private lazyColumns(view: SegmentView, count: number, read: ReadColumn, rowIds: () => Vector): ScannedColumns {
    const vectors: Vector[] = [];
    let unread = count;
    const load = (place: number, passing?: Passing): Vector => {
      const { source } = this.spec.columns[place];
      if (source === 'rowId') return rowIds();
      this.profile.rowsRead += unread;
      unread = 0;
      return this.conform(place, read(view.column(source), this.codeReaders[place], passing));
    };
    return {
      get: (id) => {
        const place = this.places.get(id);
        if (place === undefined) return undefined;
        vectors[place] ??= load(place);
        return vectors[place];
      },
      pass: (id, passing) => {
        const place = this.places.get(id);
        return place === undefined ? undefined : (vectors[place] ?? load(place, passing));
      },
    };
  }

  private rowIds(first: number, rows: Int32Array | null, length: number): Vector {
    // Not scratch memory, which a join above may take back while the frame is still in use.
    this.rowIdValues = withCapacity(this.rowIdValues, length);
    const values = this.rowIdValues;
    for (let i = 0; i < length; i++) values[i] = first + (rows ? rows[i] : i);
    return { kind: 'number', length, nulls: null, values };
  }

  private conform(place: number, vector: Vector): Vector {
    const { dictionary } = this.spec.layouts[place];
    if (!dictionary) return vector;
    this.recoders[place] ??= recoder(dictionary);
    return this.recoders[place](vector);
  }
}
