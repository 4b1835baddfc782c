/** Twelve hexadecimal digits. These must only differ, not be secret, so they do without loading node:crypto. */
export function randomToken(): string {
  return Math.floor(Math.random() * 2 ** 48)
    .toString(16)
    .padStart(12, '0');
}
