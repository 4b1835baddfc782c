const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

export function formatCount(count: number): string {
  return count.toLocaleString();
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toLocaleString(undefined, { maximumSignificantDigits: 3 })} ${UNITS[power]}`;
}

/** A value from a JSON answer. The caller marks NULL, so that it differs from the text "NULL". */
export function formatValue(value: unknown, type?: string): string {
  if (type === 'REAL' && typeof value === 'number') return formatReal(value);
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** A REAL arrives widened to a double, as 0.10000000149011612 for 0.1. The fewest digits that give it back are shown. */
function formatReal(value: number): string {
  const roundings = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(roundings.find((rounded) => Math.fround(rounded) === value) ?? value);
}
