export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const SLASH = 0x2f;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const CAPITAL_T = 0x54;
export const CAPITAL_Z = 0x5a;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

/** Set in a letter's code, it gives the small letter. */
export const LOWER_CASE = 0x20;

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 < 10;
}

export function isLineEnd(byte: number): boolean {
  return byte === LF || byte === CR;
}

export function hasAt(bytes: Uint8Array, at: number, ascii: string): boolean {
  for (let i = 0; i < ascii.length; i++) if (bytes[at + i] !== ascii.charCodeAt(i)) return false;
  return true;
}

export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Four copies of a byte, for `findByte`. */
export function repeated(byte: number): number {
  return Math.imul(byte, 0x01010101);
}

/** The top bit of the first byte of `word` that is `a`, `b` or a control character, and perhaps of later bytes. */
export function hitsIn(word: number, a: number, b: number): number {
  // Subtracting borrows into the top bit of a byte that is too small. False hits come only after a true one.
  return (((word ^ a) - 0x01010101) | ((word ^ b) - 0x01010101) | (word - 0x20202020)) & ~word & 0x80808080;
}

export function firstHit(hits: number): number {
  return (31 - Math.clz32(hits & (0 - hits))) >> 3;
}

/**
 * The position of the first byte that is `a`, `b` (both `repeated`) or a control character, looking at four bytes
 * a step. The caller puts a control character after the data, and three more bytes after that.
 */
export function findByte(view: DataView, from: number, a: number, b: number): number {
  for (let at = from; ; at += 4) {
    const hits = hitsIn(view.getInt32(at, true), a, b);
    if (hits !== 0) return at + firstHit(hits);
  }
}

/** As `findByte`, but also copies what it passes, and up to four bytes more, to `to`. Returns how many it passed. */
export function copyToByte(view: DataView, from: number, to: number, a: number, b: number): number {
  for (let done = 0; ; done = (done + 4) | 0) {
    const word = view.getInt32((from + done) | 0, true);
    view.setInt32((to + done) | 0, word, true);
    const hits = hitsIn(word, a, b);
    if (hits !== 0) return done + firstHit(hits);
  }
}
