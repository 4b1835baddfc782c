import { bufferOf, CLOSE_BRACE, COMMA, LF, OPEN_BRACE, SPACE } from '../ascii.js';

/** How many objects back to look. */
const MAX_BRACES_TRIED = 10_000;

/**
 * A likely start of a row, late in `text`, or 0: an object that follows another, with a comma between them in an
 * array. Nested objects can look the same, so one that starts a line, or starts as `opening` does, is preferred.
 */
export function findJsonCut(text: Uint8Array, array: boolean, opening: Uint8Array): number {
  const bytes = bufferOf(text);
  const before = (from: number): number => {
    let at = from - 1;
    while (at >= 0 && bytes[at] <= SPACE) at--;
    return at;
  };
  let fallback = 0;
  let at = bytes.length;
  for (let tried = 0; tried < MAX_BRACES_TRIED && at > 0; tried++) {
    at = bytes.lastIndexOf(OPEN_BRACE, at - 1);
    const previous = before(at);
    if (array && bytes[previous] !== COMMA) continue;
    if (bytes[array ? before(previous) : previous] !== CLOSE_BRACE) continue;
    if (bytes[at - 1] === LF || bytes.subarray(at, at + opening.length).equals(opening)) return at;
    fallback ||= at;
  }
  return fallback;
}
