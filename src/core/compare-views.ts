// Comparing byte ranges a word at a time, for loops that compare many values of the same arrays.

/** As `compareBytes`. */
export function compareViews(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): number {
  const shared = Math.min(aEnd - aStart, bEnd - bStart);
  let at = 0;
  for (; at <= shared - 4; at += 4) {
    const left = a.getUint32(aStart + at);
    const right = b.getUint32(bStart + at);
    if (left !== right) return (+(left > right) << 1) - 1;
  }
  for (; at < shared; at++) {
    const difference = a.getUint8(aStart + at) - b.getUint8(bStart + at);
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}
