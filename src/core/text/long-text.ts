// Building and searching text of any length in bounded memory, and so that the work can be stopped.

import { BitloomError } from '../errors.js';
import { CHARACTER_COST, requireRoom, spend } from '../threads/work-meter.js';

/** In UTF-16 units, for the functions whose result can be far longer than their arguments. */
export const MAX_TEXT_LENGTH = 1 << 26;
/** A shorter value is charged to the memory limit only with the rest of its column. */
const SHORTEST_CHARGED = 1 << 18;
/** Once as a string, and once as UTF-8. */
const BYTES_PER_CHARACTER = 2;

export function textTooLong(): BitloomError {
  return new BitloomError('limit', `a computed text value would be longer than ${MAX_TEXT_LENGTH} characters`);
}

/** Call this before building text of this length. `added` is how much of it has not been announced before. */
export function checkTextLength(length: number, added = length): void {
  if (length > MAX_TEXT_LENGTH) throw textTooLong();
  if (length >= SHORTEST_CHARGED) requireRoom(length * BYTES_PER_CHARACTER);
  spend(Math.max(added, 0) * CHARACTER_COST);
}

const PIECES_PER_RUN = 4096;

/** Joins pieces a run at a time, since millions of short strings take many times the memory of their text. */
export class TextBuilder {
  private text = '';
  private pieces: string[] = [];
  private pendingLength = 0;

  add(piece: string): void {
    this.pendingLength += piece.length;
    if (this.pieces.push(piece) === PIECES_PER_RUN || this.pendingLength >= SHORTEST_CHARGED) this.finish();
  }

  finish(): string {
    checkTextLength(this.text.length + this.pendingLength, this.pendingLength + this.pieces.length);
    this.text += this.pieces.join('');
    this.pieces = [];
    this.pendingLength = 0;
    return this.text;
  }
}

/** For a longer needle, V8's `indexOf` can take time in proportion to the product of the two lengths. */
const LONGEST_SOUGHT = 200;

/** As `text.indexOf(sought, from)`. */
export function findText(text: string, sought: string, from = 0): number {
  if (sought.length <= LONGEST_SOUGHT) return text.indexOf(sought, from);
  const head = sought.slice(0, LONGEST_SOUGHT);
  for (let at = text.indexOf(head, from); at >= 0; at = text.indexOf(head, at + 1)) {
    spend(sought.length);
    if (text.startsWith(sought, at)) return at;
  }
  return -1;
}
