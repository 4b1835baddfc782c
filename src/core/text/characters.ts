/** Text without one has as many characters as its `length`. */
export const SURROGATE = /[\ud800-\udfff]/;

/** In code points, as SQL counts. */
export function characterCount(text: string): number {
  let count = text.length;
  for (let i = 0; i < text.length; i++) if ((text.charCodeAt(i) & 0xfc00) === 0xdc00) count--;
  return count;
}

/** The first `count` characters. */
export function truncateText(text: string, count: number): string {
  if (text.length <= count) return text;
  let end = 0;
  for (let left = count; left > 0 && end < text.length; left--) {
    end += (text.charCodeAt(end) & 0xfc00) === 0xd800 ? 2 : 1;
  }
  return text.slice(0, end);
}

const SHOWN_CHARACTERS = 60;

/** Outside text made fit for a message: quoted, cut short, and with nothing in it that a terminal would obey. */
export function quoteForMessage(text: string): string {
  const shown = truncateText(text, SHOWN_CHARACTERS);
  return JSON.stringify(shown === text ? text : `${shown}...`).replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
