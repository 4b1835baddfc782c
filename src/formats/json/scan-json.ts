// The fast way from a JSON value to its column, which checks and copies it in one pass. It leaves line breaks, deep
// nesting, faults and a full buffer to `JsonScanner` and `compactJson`.
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  firstHit,
  hitsIn,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../ascii.js';
import type { ColumnBuffer } from '../records/column-buffer.js';
import { NO_MATCH } from '../records/scanners.js';
import { BACKSLASHES, endOfBare, escapeLength, QUOTES } from './tokens.js';

/** The open lists and objects are the bits of one small integer. */
const MAX_DEPTH = 30;

/** More than is written between two checks for room. */
export const JSON_SLACK = 2 * MAX_DEPTH;

export function scanJson(from: number, column: ColumnBuffer, row: number): number {
  const { bytes, view, text: out, offsets } = column;
  const limit = column.room - JSON_SLACK;
  let at = from;
  let to = offsets[row];
  /** Below a leading 1, a bit for each open value, set if it is an object. */
  let open = 1;
  let isKey = false;
  while (to < limit) {
    let byte = bytes[at];
    while (byte === SPACE) byte = bytes[++at];
    if (byte === QUOTE) {
      out.setUint8(to++, QUOTE);
      at++;
      for (;;) {
        if (to >= limit) return NO_MATCH;
        const word = view.getInt32(at, true);
        out.setInt32(to, word, true);
        const hits = hitsIn(word, QUOTES, BACKSLASHES);
        let step = 4;
        if (hits !== 0) {
          step = firstHit(hits);
          byte = bytes[at + step];
          if (byte === QUOTE) {
            at = (at + step + 1) | 0;
            to = (to + step + 1) | 0;
            break;
          }
          const length = byte === BACKSLASH ? escapeLength(bytes, at + step) : 0;
          if (length === 0) return NO_MATCH;
          for (const end = step + length; step < end; step++) out.setUint8(to + step, bytes[at + step]);
        }
        at = (at + step) | 0;
        to = (to + step) | 0;
      }
      if (isKey) {
        if (bytes[at++] !== COLON) return NO_MATCH;
        out.setUint8(to++, COLON);
        isKey = false;
        continue;
      }
    } else if (isKey) return NO_MATCH;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (open >> (MAX_DEPTH - 1) !== 0) return NO_MATCH;
      out.setUint8(to++, byte);
      isKey = byte === OPEN_BRACE;
      open = (open << 1) | +isKey;
      if (bytes[++at] !== (isKey ? CLOSE_BRACE : CLOSE_BRACKET)) continue;
    } else {
      const end = endOfBare(bytes, at);
      if (end === at || to + end - at >= limit) return NO_MATCH;
      while (at < end) out.setUint8(to++, bytes[at++]);
    }
    for (; open > 1; open >>= 1) {
      byte = bytes[at++];
      out.setUint8(to++, byte);
      isKey = (open & 1) !== 0;
      if (byte === COMMA) break;
      if (byte !== (isKey ? CLOSE_BRACE : CLOSE_BRACKET)) return NO_MATCH;
    }
    if (open === 1) {
      offsets[row + 1] = to;
      return at;
    }
  }
  return NO_MATCH;
}
