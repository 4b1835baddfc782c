// Counting and skipping characters in UTF-8, four bytes at a time. The constants stay numeric literals or `const`s
// that the bundler inlines, which it does only in a file with no imports.

const LOW_BITS = 0x0101_0101;
const HIGH_BITS = -0x7f7f_7f80;

/** A 1 in each byte of the word that continues a character. */
function continuations(word: number): number {
  return ((word & ~(word << 1)) >> 7) & LOW_BITS;
}

/** The product has the sum of the word's bytes in its top byte. */
function sumOfBytes(word: number): number {
  return Math.imul(word, LOW_BITS) >>> 24;
}

function charactersIn16(view: DataView, at: number): number {
  const first = (continuations(view.getInt32(at, true)) + continuations(view.getInt32((at + 4) | 0, true))) | 0;
  const second =
    (continuations(view.getInt32((at + 8) | 0, true)) + continuations(view.getInt32((at + 12) | 0, true))) | 0;
  return (16 - sumOfBytes((first + second) | 0)) | 0;
}

export function countCharacters(view: DataView, start: number, end: number): number {
  let characters = 0;
  let at = start;
  for (; at <= end - 16; at = (at + 16) | 0) characters = (characters + charactersIn16(view, at)) | 0;
  for (; at <= end - 4; at = (at + 4) | 0) characters += 4 - sumOfBytes(continuations(view.getInt32(at, true)));
  for (; at < end; at++) characters += 1 - continuations(view.getUint8(at));
  return characters;
}

/** The offset `characters` on from `start`, or `end` if the text is shorter. */
export function skipCharacters(view: DataView, start: number, end: number, characters: number): number {
  let at = start;
  let left = Math.min(characters, end - start) | 0;
  for (; left >= 16 && at <= end - 16; at = (at + 16) | 0) left = (left - charactersIn16(view, at)) | 0;
  for (; at <= end - 4; at = (at + 4) | 0) {
    const starts = continuations(view.getInt32(at, true)) ^ LOW_BITS;
    // Each byte of the product counts the characters that start up to that byte of the word.
    const counts = Math.imul(starts, LOW_BITS);
    if (counts >>> 24 > left)
      return at + sumOfBytes(((((Math.imul(left, LOW_BITS) | HIGH_BITS) - counts) | 0) >> 7) & LOW_BITS);
    left = (left - (counts >>> 24)) | 0;
  }
  for (; at < end; at++) {
    left -= 1 - continuations(view.getUint8(at));
    if (left < 0) break;
  }
  return at;
}
