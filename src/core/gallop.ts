/** The first place from `start` where `isBefore` is false. Costs the logarithm of the distance, not of the range. */
export function gallop(start: number, end: number, isBefore: (place: number) => boolean): number {
  let low = start;
  let high = start;
  for (let step = 1; high < end && isBefore(high); step *= 2) {
    low = high + 1;
    high += step;
  }
  for (high = Math.min(high, end); low < high; ) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
