// A number such as 1.500 is one and a half with a decimal point, and fifteen hundred with a decimal comma. One stray
// value elsewhere in the file is not enough to decide which.
import type { DecimalMark } from '../read-options.js';

/** What one input gives reason to expect of its numbers. */
export interface MarkCustom {
  /** The decimal mark that goes with the input's delimiter. */
  readonly usual: DecimalMark;
  /** The decimal marks that the user stated, or that more than one value in the first rows proves. */
  readonly shown: readonly DecimalMark[];
}

/** The number's only mark, if three digits follow it. */
export function markBeforeThreeDigits(text: string): DecimalMark | undefined {
  return /^[^\d.,]*[1-9]\d{0,2}([.,])\d{3}[^\d.,]*$/.exec(text)?.[1] as DecimalMark | undefined;
}

/** Whether a number with three digits after the mark `written` may be read with `decimal` as the decimal mark. */
export function mayRead(written: DecimalMark, decimal: DecimalMark, { usual, shown }: MarkCustom): boolean {
  if (written === usual) return decimal === usual;
  // Files with semicolons use either decimal mark, so that delimiter is weaker evidence than the others.
  return shown.includes(decimal) || (decimal === '.' && usual === '.');
}
