import { bitAt } from '../../core/bits.js';
import type { DeletedRows } from '../catalog.js';

export function isDeleted(deleted: DeletedRows | null, row: number): boolean {
  return deleted !== null && bitAt(deleted.words, row) === 1;
}

function wordsFor(rows: number): number {
  return (rows + 31) >>> 5;
}

function copyWords(deleted: DeletedRows | null, length: number): Int32Array {
  const words = new Int32Array(length);
  if (deleted) words.set(deleted.words.subarray(0, length));
  return words;
}

/**
 * Up to this many newly deleted rows are kept as a list, so that a commit need not compare two bitmaps to find them.
 */
const MAX_LISTED = 4096;

/**
 * For each version of a bitmap of deleted rows: the rows that it added, and the earlier version that it added them to.
 */
const additions = new WeakMap<DeletedRows, { readonly to: WeakRef<DeletedRows> | null; readonly rows: number[] }>();

/** A private copy of the marks for a run of `length` rows, to add to. */
export class DeleteMarks {
  /** How many were not marked before. */
  added = 0;
  private readonly before: DeletedRows | null;
  private readonly words: Int32Array;
  private readonly listed: number[] = [];

  constructor(before: DeletedRows | null, length: number) {
    this.before = before;
    this.words = copyWords(before, wordsFor(length));
  }

  add(row: number): void {
    if (bitAt(this.words, row) === 1) return;
    if (this.added++ < MAX_LISTED) this.listed.push(row);
    this.words[row >>> 5] |= 1 << row;
  }

  /** Gives the new marks, or the original object if no row was added. */
  finish(): DeletedRows | null {
    const { before, added, words, listed } = this;
    if (added === 0) return before;
    const deleted = { count: (before?.count ?? 0) + added, words };
    if (added === listed.length) additions.set(deleted, { to: before && new WeakRef(before), rows: listed });
    return deleted;
  }
}

export function withDeleted(deleted: DeletedRows | null, rows: ArrayLike<number>, length: number): DeletedRows | null {
  if (rows.length === 0) return deleted;
  const marks = new DeleteMarks(deleted, length);
  for (let i = 0; i < rows.length; i++) marks.add(rows[i]);
  return marks.finish();
}

/** The rows deleted in `later` but not in `earlier`, which must be a subset of it. Ascending. */
export function deletedSince(earlier: DeletedRows | null, later: DeletedRows | null): Int32Array {
  const rows = new Int32Array((later?.count ?? 0) - (earlier?.count ?? 0));
  if (!later || rows.length === 0) return rows;
  const added = additions.get(later);
  if (added && (added.to ? added.to.deref() : null) === earlier) return Int32Array.from(added.rows).sort();
  const { words } = later;
  const before = earlier?.words.length === words.length ? earlier.words : copyWords(earlier, words.length);
  for (let word = 0, found = 0; word < words.length; word++) {
    if (words[word] === before[word]) continue;
    for (let bits = words[word] & ~before[word]; bits !== 0; bits &= bits - 1) {
      rows[found++] = word * 32 + 31 - Math.clz32(bits & -bits);
    }
  }
  return rows;
}

/** The marks of rows `start` up to `end`, numbered from `start`. */
export function sliceDeleted(deleted: DeletedRows | null, start: number, end: number): DeletedRows | null {
  const rows = deletedSince(null, deleted).filter((row) => row >= start && row < end);
  return withDeleted(
    null,
    rows.map((row) => row - start),
    end - start,
  );
}

/** The rows from `start` up to `end` that are not deleted, numbered from `start`. */
export function liveRowsBetween(deleted: DeletedRows | null, start: number, end: number): Int32Array {
  const rows = new Int32Array(end - start);
  let count = 0;
  for (let row = start; row < end; row++) if (!isDeleted(deleted, row)) rows[count++] = row - start;
  return rows.subarray(0, count);
}
