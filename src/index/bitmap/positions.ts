/**
 * A set of places in an index's dictionary, as ascending cuts: the spans are `[cuts[0], cuts[1])`,
 * `[cuts[2], cuts[3])` and so on. NULL has the place after the last value.
 */
export type Positions = readonly number[];

/** Adds a span that starts no earlier than the last one ends. */
export function appendSpan(cuts: number[], start: number, end: number): void {
  if (start >= end) return;
  if (cuts.length > 0 && cuts[cuts.length - 1] === start) cuts[cuts.length - 1] = end;
  else cuts.push(start, end);
}

/** Positions, and for each of their cuts the number of rows that have a value before it. */
export interface CountedPositions {
  readonly positions: number[];
  readonly rowsBefore: number[];
}

/** As `appendSpan`. Every position in a span has some row, so the two lists stay in step. */
export function appendCounted(
  found: CountedPositions,
  start: number,
  end: number,
  rowsBefore: number,
  rowsUpTo: number,
): void {
  appendSpan(found.positions, start, end);
  appendSpan(found.rowsBefore, rowsBefore, rowsUpTo);
}

export function countPositions(positions: Positions): number {
  let count = 0;
  for (let i = 0; i < positions.length; i += 2) count += positions[i + 1] - positions[i];
  return count;
}

/** The members of `positions` whose ranks within it are `ranks`, which ascend. */
export function pickPositions(positions: Positions, ranks: Int32Array): Positions {
  const picked: number[] = [];
  let span = 0;
  let shift = positions[0];
  for (const rank of ranks) {
    for (; rank + shift >= positions[span + 1]; span += 2) shift += positions[span + 2] - positions[span + 1];
    appendSpan(picked, rank + shift, rank + shift + 1);
  }
  return picked;
}

/** How many of the ascending `items` are less than `limit`. */
export function countBelow(items: readonly number[], limit: number): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (items[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
