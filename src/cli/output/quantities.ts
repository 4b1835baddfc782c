// `toLocaleString` would add 15 ms to the start of the command.

const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

export function formatCount(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `plural` must end in s. */
export function counted(count: number, plural: string): string {
  return `${formatCount(count)} ${count === 1 ? plural.slice(0, -1) : plural}`;
}

function threeDigits(value: number): number {
  return Number(value.toPrecision(3));
}

export function formatBytes(bytes: number): string {
  const rounded = threeDigits(Math.round(bytes));
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, rounded)) / 3));
  return `${threeDigits(rounded / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

export function formatDuration(ms: number): string {
  if (threeDigits(ms) < 1000) return `${threeDigits(ms)} ms`;
  if (ms < 100_000) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
