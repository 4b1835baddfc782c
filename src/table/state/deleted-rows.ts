import type { DeletedRows } from '../catalog.js';

export function isDeleted(deleted: DeletedRows | null, row: number): boolean {
  return deleted !== null && row >>> 5 < deleted.words.length && (deleted.words[row >>> 5] & (1 << row)) !== 0;
}

function wordsFor(rows: number): number {
  return (rows + 31) >>> 5;
}

function copyWords(deleted: DeletedRows | null, firstWord: number, length: number): Int32Array {
  const words = new Int32Array(length);
  if (deleted) words.set(deleted.words.subarray(firstWord, firstWord + length));
  return words;
}

/** `deleted` with `rows` added, for a run of `length` rows. The same object if nothing is new. */
export function withDeleted(deleted: DeletedRows | null, rows: ArrayLike<number>, length: number): DeletedRows | null {
  if (rows.length === 0) return deleted;
  const words = copyWords(deleted, 0, wordsFor(length));
  let added = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    added += ~(words[row >>> 5] >>> row) & 1;
    words[row >>> 5] |= 1 << row;
  }
  return added === 0 ? deleted : { count: (deleted?.count ?? 0) + added, words };
}

/** The rows deleted in `later` but not in `earlier`, which must be a subset of it. Ascending. */
export function deletedSince(earlier: DeletedRows | null, later: DeletedRows | null): Int32Array {
  const rows = new Int32Array((later?.count ?? 0) - (earlier?.count ?? 0));
  if (!later || rows.length === 0) return rows;
  const { words } = later;
  const before = earlier?.words.length === words.length ? earlier.words : copyWords(earlier, 0, words.length);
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
