import { BACKSLASH, isDigit, MINUS, QUOTE, SPACE, TAB } from '../ascii.js';
import { isBare } from './tokens.js';

const CAPITAL_I = 0x49;
const CAPITAL_N = 0x4e;
const LETTER_T = 0x74;

/** How many times longer `compactJson` can make a value. */
export const MOST_GROWTH = 2;

/**
 * Copies a value that the scanner has passed, as a JSON column holds it: with no space between its tokens. What only
 * the scanner allows becomes standard, so a tab in a string is escaped, and a bare NaN or infinity is quoted.
 */
export function compactJson(bytes: Uint8Array, start: number, end: number, out: Uint8Array, from: number): number {
  let to = from;
  for (let at = start; at < end; ) {
    let byte = bytes[at];
    if (byte <= SPACE) at++;
    else if (byte === QUOTE) {
      out[to++] = QUOTE;
      for (byte = bytes[++at]; byte !== QUOTE; byte = bytes[++at]) {
        if (byte === BACKSLASH || byte === TAB) {
          out[to++] = BACKSLASH;
          byte = byte === TAB ? LETTER_T : bytes[++at];
        }
        out[to++] = byte;
      }
      out[to++] = bytes[at++];
    } else if (byte === CAPITAL_N || byte === CAPITAL_I || (byte === MINUS && !isDigit(bytes[at + 1]))) {
      out[to++] = QUOTE;
      while (isBare(bytes[at])) out[to++] = bytes[at++];
      out[to++] = QUOTE;
    } else out[to++] = bytes[at++];
  }
  return to;
}
