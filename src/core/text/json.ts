const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|[ \t\n\r]+/g;

/** A JSON value is held as it was written, less the space between its tokens. Undefined if the text is not JSON. */
export function parseJson(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  return text.replace(STRING_OR_SPACE, '$1');
}
