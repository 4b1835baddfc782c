import { decodeText } from '../../core/bytes.js';
import { CLOSE_BRACKET, COMMA, hasAt, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../ascii.js';
import { chunkOf } from '../records/chunk.js';
import { Syntax } from '../records/shapes.js';
import { compactJson, MOST_GROWTH } from './compact.js';
import { JsonScanner, Malformed } from './json-scanner.js';

export interface ListItem {
  /** A string's text, or any other value as it was written. */
  readonly text: string;
  readonly syntax: number;
  /** False for a string with half a surrogate pair. */
  readonly isUnicode: boolean;
  /** As a JSON column would hold it. */
  json(): string;
}

/** The `Syntax` of the value that starts at `at`. */
export function syntaxAt(bytes: Uint8Array, at: number): number {
  const first = bytes[at];
  if (first !== QUOTE) return first === OPEN_BRACE || first === OPEN_BRACKET ? Syntax.nested : Syntax.bare;
  const isNonFinite = hasAt(bytes, at, '"NaN"') || hasAt(bytes, at, '"Infinity"') || hasAt(bytes, at, '"-Infinity"');
  return isNonFinite ? Syntax.nonFinite : Syntax.string;
}

/** Undefined if the text is not one JSON list. */
export function listItems(text: string): (ListItem | null)[] | undefined {
  const chunk = chunkOf(Buffer.from(text), true);
  const bytes = chunk.block;
  const scanner = new JsonScanner(chunk);
  const items: (ListItem | null)[] = [];
  try {
    let at = scanner.punctuation(0, OPEN_BRACKET, 'a list');
    while (bytes[at] !== CLOSE_BRACKET) {
      const start = items.length === 0 ? at : scanner.punctuation(at, COMMA, '","');
      const end = scanner.value(start, 2);
      items.push(hasAt(bytes, start, 'null') ? null : itemAt(scanner, bytes, start, end));
      at = scanner.space(end);
    }
    return scanner.space(at + 1) === chunk.length ? items : undefined;
  } catch (error) {
    if (error instanceof Malformed) return undefined;
    throw error;
  }
}

/** For the value that the scanner has just passed. */
function itemAt(scanner: JsonScanner, bytes: Uint8Array, start: number, end: number): ListItem {
  const isString = bytes[start] === QUOTE;
  return {
    text: isString ? decodeText(bytes, scanner.start, scanner.end) : decodeText(bytes, start, end),
    syntax: syntaxAt(bytes, start),
    isUnicode: !isString || !scanner.heldHalfPair(start, end),
    json(): string {
      const compact = new Uint8Array(MOST_GROWTH * (end - start));
      return decodeText(compact, 0, compactJson(bytes, start, end, compact, 0));
    },
  };
}
