// Sets of rows that indexes give, and their intersections, unions and complements. Each is computed only when it is
// applied.
import { sum } from '../core/sum.js';
import { bitmapCost } from '../segment/costs.js';
import { OPERATION } from '../segment/rows/kernels.js';
import type { PageMask } from '../segment/rows/pages.js';
import { EVERY_PAGE, type RowSet } from '../segment/rows/row-set.js';
import type { RowTest } from '../segment/segment.js';

export interface Matches {
  /**
   * How many rows match, deleted ones included. Even as an estimate, it is 0 only if none does, and the segment's size
   * only if all do.
   */
  readonly count: number;
  /** Whether `count` is only an estimate. */
  readonly isEstimated?: boolean;
  /** About how many nanoseconds `narrow` takes for that many rows. */
  cost(candidates: number): number;
  /** Keeps only these rows in the set. */
  narrow(rows: RowSet): void;
  /** How many of these rows are in the set, which may be changed. */
  countAmong(rows: RowSet): number;
  /** Adds these rows to a set, in the lines of `scope`. Returns false, and adds none, if it has no quick way to. */
  addTo(rows: RowSet, scope: RowSet): boolean;
}

/** Adds to `union` the rows that pass a test, in the lines of `scope` within some pages. */
export function addPassing(union: RowSet, scope: RowSet, pages: PageMask, test: RowTest): void {
  const own = scope.cover(pages);
  try {
    test(own);
    union.combine(OPERATION.or, own);
  } finally {
    own.release();
  }
}

/** The rows that are in all of `parts`. With none, that is every row. */
export function inAll(parts: readonly Matches[], segmentRows: number): Matches {
  const narrowing = parts.filter(({ count }) => count < segmentRows).sort((a, b) => a.count - b.count);
  return narrowing.length === 1 || narrowing[0]?.count === 0 ? narrowing[0] : new Intersection(narrowing, segmentRows);
}

/** The rows that are in any of `parts`. If no row is in two of them, their counts add up. */
export function inAny(parts: readonly Matches[], segmentRows: number, areDisjoint = false): Matches {
  const inhabited = parts.filter(({ count }) => count > 0);
  if (inhabited.length === 1) return inhabited[0];
  return (
    inhabited.find(({ count }) => count === segmentRows) ?? new UnionOfMatches(inhabited, segmentRows, areDisjoint)
  );
}

export function allBut(excluded: Matches, segmentRows: number): Matches {
  return new Complement(excluded, segmentRows);
}

/** A guess at a count, which must not claim that no row, or every row, matches. */
export function guessedCount(share: number, segmentRows: number): number {
  return Math.min(Math.max(share * segmentRows, 0.5), segmentRows - 0.5);
}

/** Counts and adds matching rows by way of `narrow`. It is the base for matches that have no quicker way. */
export abstract class PlainMatches {
  abstract narrow(rows: RowSet): void;

  countAmong(rows: RowSet): number {
    this.narrow(rows);
    return rows.count();
  }

  addTo(_rows: RowSet, _scope: RowSet): boolean {
    return false;
  }
}

class Intersection extends PlainMatches implements Matches {
  readonly count: number;
  readonly isEstimated: boolean;
  /** Smallest first. */
  private readonly parts: readonly Matches[];
  private readonly segmentRows: number;

  constructor(parts: readonly Matches[], segmentRows: number) {
    super();
    this.parts = parts;
    this.segmentRows = segmentRows;
    this.isEstimated = parts.length > 0;
    const share = parts.reduce((left, { count }) => (left * count) / segmentRows, 1);
    this.count = this.isEstimated ? guessedCount(share, segmentRows) : segmentRows;
  }

  cost(candidates: number): number {
    let [cost, left] = [0, candidates];
    for (const part of this.parts) {
      cost += part.cost(left);
      left *= part.count / this.segmentRows;
    }
    return cost;
  }

  narrow(rows: RowSet): void {
    for (const part of this.parts) if (rows.pages !== 0) part.narrow(rows);
  }

  override countAmong(rows: RowSet): number {
    const { parts } = this;
    for (let i = 0; i < parts.length && rows.pages !== 0; i++) {
      if (i === parts.length - 1) return parts[i].countAmong(rows);
      parts[i].narrow(rows);
    }
    return rows.count();
  }
}

class UnionOfMatches extends PlainMatches implements Matches {
  readonly count: number;
  readonly isEstimated: boolean;
  private readonly parts: readonly Matches[];

  constructor(parts: readonly Matches[], segmentRows: number, areDisjoint: boolean) {
    super();
    this.parts = parts;
    this.isEstimated = parts.some(({ isEstimated }) => isEstimated || !areDisjoint);
    const missed = parts.reduce((left, { count }) => left * (1 - count / segmentRows), 1);
    this.count = this.isEstimated ? guessedCount(1 - missed, segmentRows) : sum(parts, ({ count }) => count);
  }

  cost(candidates: number): number {
    return sum(this.parts, (part) => part.cost(candidates));
  }

  narrow(rows: RowSet): void {
    rows.combineWith(OPERATION.and, 0, (union) => {
      for (const part of this.parts) {
        if (!part.addTo(union, rows)) addPassing(union, rows, EVERY_PAGE, (own) => part.narrow(own));
      }
    });
  }
}

class Complement extends PlainMatches implements Matches {
  readonly count: number;
  readonly isEstimated?: boolean;
  private readonly excluded: Matches;
  private readonly segmentRows: number;

  constructor(excluded: Matches, segmentRows: number) {
    super();
    this.excluded = excluded;
    this.segmentRows = segmentRows;
    this.count = segmentRows - excluded.count;
    this.isEstimated = excluded.isEstimated;
  }

  cost(candidates: number): number {
    return this.excluded.cost(candidates) + bitmapCost(candidates, this.segmentRows);
  }

  narrow(rows: RowSet): void {
    rows.combineWith(OPERATION.andNot, EVERY_PAGE, (other) => this.excluded.narrow(other));
  }
}
