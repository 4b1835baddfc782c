// Counting and skipping characters in UTF-8, four bytes at a time. In a word w, the bytes that continue a character are
// those whose top bit is set in `w & ~(w << 1)`. That is spelled out each time, since V8 checks the target of every
// call, even one that it has inlined. The file has no imports, which lets the bundler inline its constants.

const LOW_BITS = 0x0101_0101;
const HIGH_BITS = -0x7f7f_7f80;

/** With fewer characters left to skip, a step of 16 bytes would too often go too far and be wasted. */
const MIN_BLOCK_SKIP = 12;

/** Multiplying by `LOW_BITS` leaves the sum of a word's bytes in its top byte. */
function charactersIn16(view: DataView, at: number): number {
  const a = view.getInt32(at, true);
  const b = view.getInt32((at + 4) | 0, true);
  const c = view.getInt32((at + 8) | 0, true);
  const d = view.getInt32((at + 12) | 0, true);
  const first = ((((a & ~(a << 1)) >> 7) & LOW_BITS) + (((b & ~(b << 1)) >> 7) & LOW_BITS)) | 0;
  const second = ((((c & ~(c << 1)) >> 7) & LOW_BITS) + (((d & ~(d << 1)) >> 7) & LOW_BITS)) | 0;
  return (16 - (Math.imul((first + second) | 0, LOW_BITS) >>> 24)) | 0;
}

export function countCharacters(view: DataView, start: number, end: number): number {
  let characters = 0;
  let at = start | 0;
  for (const last = (end - 32) | 0; at <= last; at = (at + 32) | 0)
    characters = (characters + charactersIn16(view, at) + charactersIn16(view, (at + 16) | 0)) | 0;
  if (end - at >= 16) {
    characters = (characters + charactersIn16(view, at)) | 0;
    at = (at + 16) | 0;
  }
  let continuations = 0;
  characters = (characters + end - at) | 0;
  for (const last = (end - 4) | 0; at <= last; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    continuations = (continuations + (((word & ~(word << 1)) >> 7) & LOW_BITS)) | 0;
  }
  // The last three bytes are read with no branch on how many they are, if the text has a word to read.
  const rest = (end - at) | 0;
  let word = 0;
  if (end - start >= 4) word = (view.getInt32((end - 4) | 0, true) >>> 8) >>> ((3 - rest) << 3);
  else for (let i = 0; i < rest; i++) word = (word << 8) | view.getUint8(at + i);
  continuations = (continuations + (((word & ~(word << 1)) >> 7) & LOW_BITS)) | 0;
  return (characters - (Math.imul(continuations, LOW_BITS) >>> 24)) | 0;
}

/** The offset `characters` on from `start`, or `end` if the text is shorter. */
export function skipCharacters(view: DataView, start: number, end: number, characters: number): number {
  if (characters >= end - start) return end;
  let at = start | 0;
  let left = characters | 0;
  for (const last = (end - 16) | 0; left >= MIN_BLOCK_SKIP && at <= last; at = (at + 16) | 0) {
    const passed = charactersIn16(view, at);
    if (passed > left) break;
    left = (left - passed) | 0;
  }
  for (const last = (end - 4) | 0; at <= last; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    // Each byte of the product counts the characters that start up to that byte of the word.
    const counts = Math.imul(~((word & ~(word << 1)) >> 7) & LOW_BITS, LOW_BITS);
    if (counts >>> 24 > left) {
      const isPassed = ((((Math.imul(left, LOW_BITS) | HIGH_BITS) - counts) | 0) >> 7) & LOW_BITS;
      return (at + (Math.imul(isPassed, LOW_BITS) >>> 24)) | 0;
    }
    left = (left - (counts >>> 24)) | 0;
  }
  for (; at < end; at++) if (view.getInt8(at) >= -0x40 && left-- === 0) break;
  return at;
}
