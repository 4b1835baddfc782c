import { partition } from '../../core/partition.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import { Bitset, pagesFor, takeEmptyBitset } from './bitset.js';
import { combine, countAll, evaluate, type Formula, formulaOf, keepMatching } from './formula.js';
import type { LiveRows } from './live-rows.js';

/** Some of one segment's rows, described but not yet found. It can be evaluated densely, or as a list if it is small. */
export interface RowSet {
  readonly segmentRows: number;
  /** How many row ids listing the set handles. Infinity if it can only be evaluated densely. */
  readonly listSize: number;
  /** About how many nanoseconds it takes to narrow that many other rows down to those in this set. */
  cost(candidates: number): number;
  /** With `live`, of the rows that are not deleted. */
  count(live?: LiveRows): number;
  /** The formula for those rows, if the set has one that costs no more than its own. */
  liveFormula?(live: LiveRows): Formula | undefined;
  formula(): Formula;
  /** Keeps those of `rows[start, end)` that are in the set, if that needs no formula. Returns their end. */
  keep?(rows: Int32Array, start: number, end: number): number;
  /** Appends the rows to `out` from `at`, in any order, and returns the new end. Only for a set that `isSparse`. */
  list(out: Int32Array, at: number): number;
}

/** Up to this many rows a page, testing each against the other bitmaps beats a pass over all their words. */
const SPARSE_ROWS_PER_PAGE = 384;

export function sparseLimit(segmentRows: number): number {
  return pagesFor(segmentRows) * SPARSE_ROWS_PER_PAGE;
}

export function isSparse(set: RowSet): boolean {
  return set.listSize <= sparseLimit(set.segmentRows);
}

/** Lends `use` the rows of a sparse set, in any order. */
export function withList<T>(set: RowSet, use: (rows: Int32Array, count: number) => T): T {
  return withScratch<Int32Array, T>(Int32Array, set.listSize, (rows) => use(rows, set.list(rows, 0)));
}

/** How many of the set's rows are in `bits`, which stays the caller's. */
export function countWithin(set: RowSet, bits: Bitset): number {
  if (isSparse(set)) return withList(set, (rows, count) => bits.countAmong(rows, 0, count));
  const own = evaluate(set.formula(), set.segmentRows);
  const count = own.countShared(bits);
  own.release();
  return count;
}

/** `parts` come most selective first. */
export function intersectionOf(parts: readonly RowSet[]): RowSet {
  if (parts.length === 1) return parts[0];
  const flat: RowSet[] = [];
  for (const part of parts) {
    if (part instanceof Intersection) flat.push(...part.parts);
    else flat.push(part);
  }
  return new Intersection(flat);
}

export function unionOf(parts: readonly RowSet[]): RowSet {
  return parts.length === 1 ? parts[0] : new Union(parts);
}

function toFormula(set: RowSet): Formula {
  return set.formula();
}

class Intersection implements RowSet {
  readonly parts: readonly RowSet[];
  readonly segmentRows: number;
  readonly listSize: number;
  /** The part whose rows are listed and then narrowed by each of the others. */
  private readonly driver: RowSet;

  constructor(parts: readonly RowSet[]) {
    this.parts = parts;
    this.driver = parts.reduce((best, part) => (part.listSize < best.listSize ? part : best));
    this.segmentRows = this.driver.segmentRows;
    this.listSize = this.driver.listSize;
  }

  cost(candidates: number): number {
    return totalCost(this.parts, Math.min(candidates, this.listSize));
  }

  count(live?: LiveRows): number {
    const { parts, segmentRows } = this;
    if (isSparse(this)) return countListed(this, live);
    if (!live) return countAll(parts, toFormula, segmentRows);
    for (const part of parts) {
      const formula = part.liveFormula?.(live);
      if (formula) return countAll(parts, (each) => (each === part ? formula : each.formula()), segmentRows);
    }
    return countAll([...parts, live], toFormula, segmentRows);
  }

  formula(): Formula {
    return combine('&', this.parts, toFormula, this.segmentRows);
  }

  list(out: Int32Array, at: number): number {
    let end = this.driver.list(out, at);
    for (const part of this.parts) {
      if (part !== this.driver && end > at)
        end = part.keep?.(out, at, end) ?? keepMatching(part.formula(), out, at, end);
    }
    return end;
  }
}

/** Empty between uses: taking a few rows out again is far quicker than clearing a whole set. */
let seen: Bitset | undefined;

class Union implements RowSet {
  readonly segmentRows: number;
  readonly listSize: number;
  private readonly parts: readonly RowSet[];

  constructor(parts: readonly RowSet[]) {
    this.parts = parts;
    this.segmentRows = parts[0].segmentRows;
    this.listSize = parts.reduce((size, part) => size + part.listSize, 0);
  }

  cost(candidates: number): number {
    return totalCost(this.parts, candidates);
  }

  count(live?: LiveRows): number {
    const { parts } = this;
    if (isSparse(this)) return countListed(this, live);

    const [sparse, dense] = partition(parts, isSparse);
    const few = sparse.length > 0 ? unionOf(sparse) : null;
    if (few && isSparse(few)) {
      const many = unionOf(dense);
      return many.count(live) + few.count(live) - intersectionOf([few, many]).count(live);
    }
    // An index knows its own counts, which leaves one AND for roaring to count and no pass of ours.
    if (parts.length === 2 && !parts.some(isBranch)) {
      return parts[0].count(live) + parts[1].count(live) - intersectionOf(parts).count(live);
    }
    return countAll(live ? [this, live] : [this], toFormula, this.segmentRows);
  }

  formula(): Formula {
    const { parts, segmentRows } = this;
    const [sparse, dense] = partition(parts, isSparse);
    if (sparse.length === 0) return combine('|', parts, toFormula, segmentRows);
    // However many small parts there are, together they make one input.
    const bits = takeEmptyBitset(pagesFor(segmentRows));
    for (const part of sparse) withList(part, (rows, count) => bits.addNew(rows, 0, count));
    const inputs = [null, ...dense];
    return combine('|', inputs, (part) => part?.formula() ?? formulaOf(bits), segmentRows);
  }

  list(out: Int32Array, at: number): number {
    const listed = this.parts.reduce((end, part) => part.list(out, end), at);
    seen ??= new Bitset(pagesFor(MAX_SEGMENT_ROWS));
    const end = seen.addNew(out, at, listed);
    seen.flip(out, at, end);
    return end;
  }
}

function countListed(set: RowSet, live: LiveRows | undefined): number {
  return withList(set, (rows, count) => live?.keep(rows, 0, count) ?? count);
}

function totalCost(parts: readonly RowSet[], candidates: number): number {
  return parts.reduce((cost, part) => cost + part.cost(candidates), 0);
}

function isBranch(set: RowSet): boolean {
  return set instanceof Intersection || set instanceof Union;
}
