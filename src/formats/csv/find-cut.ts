import { bufferOf, CR, isLineEnd, LF } from '../ascii.js';
import type { Dialect } from './dialect.js';

/** How many quotes to try, going backwards, in search of one that clearly opens or closes a field. */
const MAX_QUOTES_TRIED = 2000;

/**
 * A likely start of a record, late in `text`, or 0. Whether a line end is inside quotes depends on all that came
 * before, so this goes by the nearest quote that can only be an opening or a closing one.
 */
export function findCsvCut(text: Uint8Array, dialect: Dialect): number {
  const bytes = bufferOf(text);
  const lineEnd = bytes.includes(LF) ? LF : CR;
  // The very last byte is left out, since a line feed may follow a carriage return.
  const lineBefore = (end: number): number => (end > 0 ? bytes.lastIndexOf(lineEnd, end - 1) : -1);
  const last = lineBefore(bytes.length - 1);
  if (dialect.quote === '' || last < 0) return last + 1;
  const quote = dialect.quote.charCodeAt(0);
  const delimiter = dialect.delimiter.charCodeAt(0);
  const isBoundary = (byte: number): boolean => byte === delimiter || isLineEnd(byte);
  let cut = last;
  let quotesAfter = 0;
  let at = last;
  for (let tried = 0; tried < MAX_QUOTES_TRIED && at > 0; tried++) {
    at = bytes.lastIndexOf(quote, at - 1);
    if (at < 1) break;
    const before = bytes[at - 1];
    const after = bytes[at + 1];
    if (before === quote || after === quote || isBoundary(before) === isBoundary(after)) quotesAfter++;
    else if (isBoundary(before) === (quotesAfter % 2 === 1)) break;
    else {
      // That line end is inside quotes, so try the one before this quote.
      cut = lineBefore(at);
      at = cut;
      quotesAfter = 0;
    }
  }
  return cut + 1;
}
