// PostgreSQL's spelling of a one-dimensional array: `{1,"a b",NULL}`, or `[0:1]={5,6}` if it does not count from 1.

import { BitloomError } from '../errors.js';
import { quoteForMessage } from '../text/characters.js';
import { CHARACTER_COST, spend } from '../work-meter.js';

export interface ArrayValue {
  /** The subscript of the first element. */
  readonly lower: number;
  readonly elements: readonly (string | null)[];
}

const BOUNDS = /^\[(-?\d{1,9}):-?\d{1,9}\]=/;
const ELEMENT = /\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^\s"{},][^"{},]*))(?:,(?!\s*$)|$)/sy;
const NEEDS_QUOTES = /^(?:null)?$|[\s"\\{},]/i;

export function parseArray(spelling: string): ArrayValue {
  const malformed = (): BitloomError =>
    new BitloomError('data', `${quoteForMessage(spelling)} is not an array such as {1,2}`, { sqlState: '22P02' });
  const [bounds = '', lower = 1] = BOUNDS.exec(spelling) ?? [];
  const text = spelling.slice(bounds.length).trim();
  if (!text.startsWith('{') || !text.endsWith('}')) throw malformed();
  const body = text.slice(1, -1).trim();
  const elements: (string | null)[] = [];
  for (ELEMENT.lastIndex = 0; ELEMENT.lastIndex < body.length; ) {
    spend(CHARACTER_COST);
    const match = ELEMENT.exec(body);
    if (!match) throw malformed();
    const bare = match[2]?.trimEnd();
    elements.push(bare?.toLowerCase() === 'null' ? null : (bare ?? match[1]).replace(/\\(.)/gs, '$1'));
  }
  return { lower: Number(lower), elements };
}

export function formatElement(element: string | null): string {
  if (element === null) return 'NULL';
  return NEEDS_QUOTES.test(element) ? `"${element.replace(/["\\]/g, '\\$&')}"` : element;
}

export function formatArray({ lower, elements }: ArrayValue): string {
  const bounds = lower === 1 || elements.length === 0 ? '' : `[${lower}:${lower + elements.length - 1}]=`;
  return `${bounds}{${elements.map(formatElement).join()}}`;
}
