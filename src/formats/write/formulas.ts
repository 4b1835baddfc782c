// A spreadsheet runs a cell that looks like a formula, unless an apostrophe comes first.
import { MINUS, PLUS } from '../ascii.js';

const EQUALS = 0x3d;
const AT_SIGN = 0x40;

/** A function's call, a link to another program, or a reference to another sheet. */
const ACTIVE = new Set(Buffer.from('(|!'));

/** Text such as `-5`, `+49 30 1234` and `@name` can do no harm, and is left alone. */
export function isFormula(text: DataView, start: number, end: number): boolean {
  if (end === start) return false;
  const first = text.getUint8(start);
  if (first !== PLUS && first !== MINUS && first !== AT_SIGN) return first === EQUALS;
  for (let at = start + 1; at < end; at++) if (ACTIVE.has(text.getUint8(at))) return true;
  return false;
}

export function formulasNote(count: number): string {
  const values = count === 1 ? 'a value' : `${count} values`;
  return `put an apostrophe before ${values} that a spreadsheet would run; --keep-formulas writes such text as it is`;
}
