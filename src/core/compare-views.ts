// Comparing byte ranges a word at a time, for loops that compare many values of the same arrays.

/** Compares four bytes at a time, the last four first: that is where ids and addresses differ. */
export function equalViews(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): boolean {
  const length = aEnd - aStart;
  if (length !== bEnd - bStart) return false;
  if (length < 4) {
    for (let i = 0; i < length; i++) if (a.getUint8(aStart + i) !== b.getUint8(bStart + i)) return false;
    return true;
  }
  if (a.getInt32(aEnd - 4, true) !== b.getInt32(bEnd - 4, true)) return false;
  for (let i = 0; i < length - 4; i += 4)
    if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return true;
}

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
