import type { Batch, Vector } from '../../core/vectors/vector.js';
import { type Allocate, allocateNew, firstRows, gatherNumbers } from '../../core/vectors/vector-ops.js';
import type { ColumnId } from '../expr/expr.js';

/** Columns that share row numbers. A scan's are read only when asked for. */
export interface ColumnSource {
  get(id: ColumnId): Vector | undefined;
}

export interface FramePart {
  readonly columns: ColumnSource;
  /** The source row behind each row of the frame; null if they are the same. */
  readonly rows: Int32Array | null;
}

/**
 * The rows that pass between operators. Filters and joins rewrite only the row numbers, and each join adds
 * a part, so a column's values are not touched until something needs them.
 */
export interface Frame {
  readonly count: number;
  readonly parts: readonly FramePart[];
  /** How many table rows each row stands for, when a scan gives an aggregate a summary from an index. */
  readonly weights?: Int32Array;
}

export const NO_FRAME: Frame = { count: 0, parts: [] };
/** Stands for a part whose rows are the frame's own. */
export const NO_PART = -1;
const NO_COLUMNS: ColumnSource = new Map();

/** A frame with no columns, for a loop that only needs row numbers: those in `rows`, or else all below `count`. */
export function frameOfRows(count: number, rows: Int32Array | null = null): Frame {
  return { count, parts: [{ columns: NO_COLUMNS, rows }] };
}

export function frameOf(columns: ColumnSource, count: number): Frame {
  return { count, parts: [{ columns, rows: null }] };
}

/** A batch's rows, with its columns' places as their ids. */
export function frameOfPlaces({ columns, length }: Batch): Frame {
  return frameOf({ get: (place) => columns[place] }, length);
}

export function columnMap(ids: readonly ColumnId[], vectors: readonly Vector[]): Map<ColumnId, Vector> {
  return new Map(ids.map((id, i) => [id, vectors[i]]));
}

export interface ColumnLocation {
  readonly part: number;
  readonly vector: Vector;
}

export function locate({ parts }: Frame, id: ColumnId): ColumnLocation {
  for (let part = parts.length - 1; part >= 0; part--) {
    const vector = parts[part].columns.get(id);
    if (vector) return { part, vector };
  }
  throw new Error(`column #${id} is not in the frame`);
}

/** The frame's rows at the first `count` of `positions`. */
export function selectFrameRows(frame: Frame, positions: Int32Array, count: number, allocate: Allocate): Frame {
  const parts = frame.parts.map(({ columns, rows }) => ({
    columns,
    rows: rows ? gatherNumbers(rows, positions, count, allocate) : positions,
  }));
  return { count, parts };
}

/** As `selectFrameRows`, but for a frame of one part the list holds that part's own row numbers, which saves a pass. */
export function keepRows(frame: Frame, kept: Int32Array, count: number, allocate: Allocate): Frame {
  const { parts } = frame;
  return parts.length === 1
    ? { count, parts: [{ columns: parts[0].columns, rows: kept }] }
    : selectFrameRows(frame, kept, count, allocate);
}

/** The frame's rows, up to `size` at a time. */
export function* splitFrame(frame: Frame, size: number): Generator<Frame> {
  for (let start = 0; start < frame.count; start += size) {
    const count = Math.min(size, frame.count - start);
    const positions = firstRows(count).map((row) => start + row);
    yield selectFrameRows(frame, positions, count, allocateNew);
  }
}
