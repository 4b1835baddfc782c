import { decodeText } from '../../core/bytes.js';
import { isLineEnd, SPACE } from '../ascii.js';
import type { Dialect } from './dialect.js';

const TOTALS_LABEL = /^(?:(?:grand |sub-? ?)?totals?|sum):?$/i;

/** A label stands near the start of its row. */
const LABEL_BYTES = 256;

/**
 * Whether the text's last row starts as a spreadsheet's row of totals does. Undefined if the text has no row.
 * The same label may be data, so this is ground only for a note.
 */
export function endsWithTotals(text: Uint8Array, { delimiter, quote }: Dialect): boolean | undefined {
  const separator = delimiter.charCodeAt(0);
  let end = text.length;
  while (end > 0 && (text[end - 1] <= SPACE || text[end - 1] === separator)) end--;
  if (end === 0) return undefined;
  let start = end;
  while (start > 0 && !isLineEnd(text[start - 1])) start--;
  const fields = decodeText(text, start, Math.min(end, start + LABEL_BYTES)).split(delimiter);
  const [label = '', ...sums] = fields.map((field) => field.replaceAll(quote, '').trim()).filter((field) => field);
  return TOTALS_LABEL.test(label) && sums.length > 0;
}
