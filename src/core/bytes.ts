/** Orders two byte ranges as `memcmp` would, a prefix first. */
export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  const shared = Math.min(aEnd - aStart, bEnd - bStart);
  for (let i = 0; i < shared; i++) {
    const difference = a[aStart + i] - b[bStart + i];
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}

/** Below this length a loop beats making a view for `set`. */
const SHORT_COPY = 48;

/** `set` moves shared memory a byte at a time unless both ends are aligned alike. `fill` is a plain copy, but dearer to call. */
const LONG_COPY = 1024;

/** The two ranges must not overlap. */
export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  const length = end - start;
  if (length <= SHORT_COPY) for (let i = start, j = at; i < end; i++, j++) to[j] = from[i];
  else if (length < LONG_COPY) to.set(new Uint8Array(from.buffer, from.byteOffset + start, length), at);
  else
    Buffer.from(to.buffer, to.byteOffset, to.length).fill(
      new Uint8Array(from.buffer, from.byteOffset + start, length),
      at,
      at + length,
    );
}

/** Past this length, the cost of calling a native copy pays off. */
const MAX_WORD_COPY = 256;

/** As `copyBytes`, but four bytes at a time, for callers that copy many values between the same two arrays. */
export function copyViewed(from: DataView, start: number, end: number, to: DataView, at: number): void {
  const length = end - start;
  if (length > MAX_WORD_COPY) copyBytes(bytesOf(from), start, end, bytesOf(to), at);
  else if (length < 4) for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  else {
    for (let i = 0; i < length - 4; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
    to.setInt32(at + length - 4, from.getInt32(end - 4, true), true);
  }
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** Copies all of `from` to the start of `to`, at full speed even if either is shared. */
export function copyArray(from: ArrayBufferView, to: ArrayBufferView): void {
  copyBytes(bytesOf(from), 0, from.byteLength, bytesOf(to), 0);
}

/** Whether a byte of UTF-8 belongs to a character that started before it. */
export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

export function dataViewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

const utf8Slice = (Buffer.prototype as { utf8Slice(start: number, end: number): string }).utf8Slice;

export function decodeText(bytes: Uint8Array, start: number, end: number): string {
  return utf8Slice.call(bytes, start, end);
}

/**
 * As `decodeText`, for ASCII. Node keeps a long Latin-1 string outside V8's heap, which avoids page faults on fresh
 * heap pages.
 */
export function decodeAscii(bytes: Uint8Array, start: number, end: number): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1', start, end);
}

/** The most bytes of UTF-8 that one UTF-16 unit becomes. */
export const MAX_BYTES_PER_UNIT = 3;

const LONGEST_COPIED_TEXT = 64;
const encoder = new TextEncoder();

/** Writes UTF-8 where there is room for it, and returns where it ends. Short ASCII is quicker without the encoder. */
export function writeText(text: string, bytes: Uint8Array, at: number): number {
  let ascii = 0;
  if (text.length <= LONGEST_COPIED_TEXT) {
    for (; ascii < text.length && text.charCodeAt(ascii) < 0x80; ascii++) bytes[at + ascii] = text.charCodeAt(ascii);
  }
  return at + (ascii === text.length ? ascii : encoder.encodeInto(text, bytes.subarray(at)).written);
}
