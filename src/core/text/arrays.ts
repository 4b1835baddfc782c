// PostgreSQL's spelling of a one-dimensional array: `{1,"a b",NULL}`, or `[0:1]={5,6}` if it does not count from 1.

import { BitloomError } from '../errors.js';
import { quoteForMessage } from '../text/characters.js';
import { CHARACTER_COST, spend } from '../threads/work-meter.js';

export interface ArrayValue {
  /** The subscript of the first element. */
  readonly lower: number;
  readonly elements: readonly (string | null)[];
}

/** Only ASCII's spaces count. PostgreSQL does not quote an element that ends in any other space. */
const SPACES = ' \t\n\r\v\f';
const OPENING = new RegExp(String.raw`^[${SPACES}]*(?:\[(-?\d{1,9}):(-?\d{1,9})\]=)?[${SPACES}]*\{[${SPACES}]*`);
const QUOTED = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"[${SPACES}]*`;
const BARE = String.raw`(?=[^${SPACES}"{},])([^"{},\\]*(?:\\.[^"{},\\]*)*)`;
const ELEMENT = new RegExp(`[${SPACES}]*(?:${QUOTED}|${BARE})(?:,(?![${SPACES}]*$)|$)`, 'sy');
const NEEDS_QUOTES = new RegExp(String.raw`^(?:null)?$|[${SPACES}"\\{},]`, 'i');

export function parseArray(spelling: string): ArrayValue {
  const malformed = (): BitloomError =>
    new BitloomError('data', `${quoteForMessage(spelling)} is not an array such as {1,2}`, { sqlState: '22P02' });
  const text = spelling.trimEnd();
  const [opening, lower = 1, upper] = OPENING.exec(text) ?? [];
  if (opening === undefined || !text.endsWith('}')) throw malformed();
  const body = text.slice(opening.length, -1);
  const elements: (string | null)[] = [];
  for (ELEMENT.lastIndex = 0; ELEMENT.lastIndex < body.length; ) {
    spend(CHARACTER_COST);
    const match = ELEMENT.exec(body);
    if (!match) throw malformed();
    const bare = match[2] && withoutEndSpaces(match[2]);
    elements.push(bare?.toLowerCase() === 'null' ? null : (bare ?? match[1]).replace(/\\(.)/gs, '$1'));
  }
  if (upper !== undefined && Number(upper) - Number(lower) + 1 !== elements.length) throw malformed();
  return { lower: Number(lower), elements };
}

/** A space that is escaped stays. */
function withoutEndSpaces(bare: string): string {
  let end = bare.length;
  while (SPACES.includes(bare[end - 1])) end--;
  let backslashes = 0;
  while (bare[end - 1 - backslashes] === '\\') backslashes++;
  return bare.slice(0, end + (backslashes % 2));
}

function formatElement(element: string | null): string {
  if (element === null) return 'NULL';
  return NEEDS_QUOTES.test(element) ? `"${element.replace(/["\\]/g, '\\$&')}"` : element;
}

export function formatArray({ lower, elements }: ArrayValue): string {
  const bounds = lower === 1 || elements.length === 0 ? '' : `[${lower}:${lower + elements.length - 1}]=`;
  return `${bounds}{${elements.map(formatElement).join()}}`;
}
