// The spellings of JSON's strings, numbers and words.
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  hasAt,
  isDigit,
  LOWER_CASE,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  repeated,
  SPACE,
  ZERO,
} from '../ascii.js';

export const QUOTES = repeated(QUOTE);
export const BACKSLASHES = repeated(BACKSLASH);
export const LETTER_U = 0x75;
/** By the byte after a backslash, the byte that the two stand for, or 0. */
export const ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) =>
  '"\\/\b\f\n\r\t'.charCodeAt('"\\/bfnrt'.indexOf(String.fromCharCode(byte))),
);

export const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
);

const LETTER_E = 0x65;

/** Of the escape that starts with the backslash at `at`, or 0 if it is none. */
export function escapeLength(bytes: Uint8Array, at: number): number {
  if (bytes[at + 1] !== LETTER_U) return ESCAPES[bytes[at + 1]] === 0 ? 0 : 2;
  for (let i = 2; i < 6; i++) if (HEX_DIGITS[bytes[at + i]] < 0) return 0;
  return 6;
}

/** Whether the byte can be part of a number or of a word such as null. */
export function isBare(byte: number): boolean {
  return byte > SPACE && byte !== COMMA && byte !== CLOSE_BRACE && byte !== CLOSE_BRACKET && byte !== QUOTE;
}

/** Where the number, `true`, `false` or `null` that starts at `from` ends, which is `from` if there is none. */
export function endOfBare(bytes: Uint8Array, from: number): number {
  const number = endOfNumber(bytes, from);
  const end = number > from ? number : endOfWord(bytes, from, WORDS);
  return isBare(bytes[end]) ? from : end;
}

const WORDS = ['null', 'true', 'false'];

export function endOfWord(bytes: Uint8Array, from: number, words: readonly string[]): number {
  for (const word of words) if (hasAt(bytes, from, word)) return from + word.length;
  return from;
}

function endOfNumber(bytes: Uint8Array, from: number): number {
  let at = bytes[from] === MINUS ? from + 1 : from;
  if (!isDigit(bytes[at])) return from;
  at = bytes[at] === ZERO ? at + 1 : endOfDigits(bytes, at);
  if (bytes[at] === POINT && isDigit(bytes[at + 1])) at = endOfDigits(bytes, at + 1);
  if ((bytes[at] | LOWER_CASE) !== LETTER_E) return at;
  const digits = bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1;
  return isDigit(bytes[digits]) ? endOfDigits(bytes, digits) : at;
}

function endOfDigits(bytes: Uint8Array, from: number): number {
  let at = from;
  while (isDigit(bytes[at])) at++;
  return at;
}
