import { sum } from '../../core/sum.js';
import { liveRows, type SegmentEntry } from '../catalog.js';
import { type SegmentGauge, sizeOfLiveRows } from '../seal/segment-size.js';

/** How readily segments are rewritten. */
export interface Urgency {
  /** A segment is rewritten once this share of its rows is deleted: at most 1/share rows written per row deleted. */
  readonly deletedShare: number;
  /**
   * Small segments are merged once the others add up to this many times the largest. Each merge thus multiplies the
   * size of a row's segment by 1 + growth or more, which bounds how often the row is written again.
   */
  readonly growth: number;
}

export const WHILE_BUSY: Urgency = { deletedShare: 0.25, growth: 3 };
export const WHILE_IDLE: Urgency = { deletedShare: 0.05, growth: 0.5 };

/** A segment at least this full is merged only by VACUUM: merging it would save queries too little. */
const LARGE = 0.25;

/** Keeps the sources' rows, deleted ones too, countable in 32 bits. */
const MAX_SOURCES = 256;

/**
 * A commit and its sweep take time in proportion to the table's count of segments. So merges share one commit until
 * they have read this many rows per segment of the table, which keeps committing cheap beside merging.
 */
const ROWS_PER_COMMITTED_SEGMENT = 1024;

/** Segments to be rewritten as one, in table order. */
type Merge = SegmentEntry[];

/** The share of one segment that the live rows would take. */
function fullness(segment: SegmentEntry, empty: SegmentGauge): number {
  return empty.plus(sizeOfLiveRows(segment)).fullness;
}

/** Splits segments, in order, into groups that each fit in one. */
function pack(segments: readonly SegmentEntry[], empty: SegmentGauge): SegmentEntry[][] {
  const groups: SegmentEntry[][] = [];
  let gauge = empty;
  for (const segment of segments) {
    const size = sizeOfLiveRows(segment);
    const group = groups.at(-1);
    gauge = gauge.plus(size);
    if (group && group.length < MAX_SOURCES && gauge.fullness <= 1) group.push(segment);
    else {
      groups.push([segment]);
      gauge = empty.plus(size);
    }
  }
  return groups;
}

/** Splits merges, in order, into those of each commit. */
function byCommit(merges: readonly Merge[], tableSegments: number): Merge[][] {
  const commits: Merge[][] = [];
  let rows = Infinity;
  for (const merge of merges) {
    if (rows >= ROWS_PER_COMMITTED_SEGMENT * tableSegments) {
      commits.push([]);
      rows = 0;
    }
    commits[commits.length - 1].push(merge);
    rows += sum(merge, (segment) => segment.rows);
  }
  return commits;
}

/** The merges of the next commit, or undefined if none is worth it. `empty` gauges a new segment of the table. */
export function nextMerges(
  sealed: readonly SegmentEntry[],
  empty: SegmentGauge,
  { deletedShare, growth }: Urgency,
): Merge[] | undefined {
  const small = sealed.filter((segment) => fullness(segment, empty) < LARGE).sort((a, b) => liveRows(a) - liveRows(b));
  let count = 0;
  let smaller = 0;
  for (const [place, segment] of small.entries()) {
    if (smaller >= growth * liveRows(segment)) count = place + 1;
    smaller += liveRows(segment);
  }
  const chosen = new Set(small.slice(0, count));
  const groups = pack(
    sealed.filter((segment) => chosen.has(segment)),
    empty,
  );
  // The last of several groups holds the leftovers, so merging it may not make a large enough segment.
  const merges = (groups.length > 1 ? groups.slice(0, -1) : groups).filter((group) => group.length > 1);
  const worn = sealed.filter(({ deleted, rows }) => deleted && deleted.count >= deletedShare * rows);
  return byCommit(merges.length > 0 ? merges : worn.map((segment) => [segment]), sealed.length).at(0);
}

/** Every merge that would drop deleted rows or leave fewer segments, by commit. */
export function vacuumMerges(sealed: readonly SegmentEntry[], empty: SegmentGauge): Merge[][] {
  const improvable = sealed.filter((segment) => segment.deleted || fullness(segment, empty) < 1);
  const merges = pack(improvable, empty).filter((group) => group.length > 1 || group[0].deleted);
  return byCommit(merges, sealed.length);
}
