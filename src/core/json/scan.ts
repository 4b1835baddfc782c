// Finds the parts of a JSON value in its held text, which is valid and has no space between its tokens.

export type JsonKind = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

const KINDS: Readonly<Record<string, JsonKind>> = {
  '{': 'object',
  '[': 'array',
  '"': 'string',
  t: 'boolean',
  f: 'boolean',
  n: 'null',
};

export function jsonKind(json: string): JsonKind {
  return KINDS[json[0]] ?? 'number';
}

export const [QUOTE, BACKSLASH, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,{}[]');

function stringEnd(json: string, start: number): number {
  let at = start + 1;
  for (let code = json.charCodeAt(at); code !== QUOTE && at < json.length; code = json.charCodeAt(at))
    at += code === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** Just past the value, or the key, that starts at `start`. */
export function valueEnd(json: string, start: number): number {
  if (json.charCodeAt(start) === QUOTE) return stringEnd(json, start);
  let at = start;
  for (let depth = 0; at < json.length; ) {
    const code = json.charCodeAt(at);
    if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++;
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET ? depth-- === 0 : code === COMMA && depth === 0) break;
    at = code === QUOTE ? stringEnd(json, at) : at + 1;
  }
  return at;
}

/** The text that a quoted string stands for. Half a surrogate pair becomes U+FFFD. */
export function unquote(string: string): string {
  return string.includes('\\') ? (JSON.parse(string) as string).toWellFormed() : string.slice(1, -1);
}

/** What `->>` makes of a value: a string loses its quotes, and JSON's null is NULL. */
export function jsonAsText(json: string): string | null {
  if (json === 'null') return null;
  return json.charCodeAt(0) === QUOTE ? unquote(json) : json;
}

export function jsonElements(array: string): string[] {
  const elements: string[] = [];
  for (let start = 1; start < array.length - 1; ) {
    const end = valueEnd(array, start);
    elements.push(array.slice(start, end));
    start = end + 1;
  }
  return elements;
}

/** Of repeated keys, the last counts. */
export function jsonMembers(object: string): Map<string, string> {
  const members = new Map<string, string>();
  for (let start = 1; start < object.length - 1; ) {
    const colon = stringEnd(object, start);
    const end = valueEnd(object, colon + 1);
    members.set(unquote(object.slice(start, colon)), object.slice(colon + 1, end));
    start = end + 1;
  }
  return members;
}

/** One member, without the cost of listing them all. */
export function jsonMember(object: string, key: string): string | undefined {
  let found: string | undefined;
  for (let start = 1; start < object.length - 1; ) {
    const colon = stringEnd(object, start);
    const end = valueEnd(object, colon + 1);
    // Escapes only make a key's spelling longer.
    if (colon - start - 2 >= key.length && unquote(object.slice(start, colon)) === key)
      found = object.slice(colon + 1, end);
    start = end + 1;
  }
  return found;
}
