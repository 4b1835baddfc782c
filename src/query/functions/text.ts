import { BitloomError } from '../../core/errors.js';
import { bytesOfBytea } from '../../core/text/binary.js';
import { characterCount, SURROGATE, truncateText } from '../../core/text/characters.js';
import { capitalizeWords } from '../../core/text/letter-case.js';
import { checkTextLength, findText, TextBuilder } from '../../core/text/long-text.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import { BOOLEAN, BYTEA, INT, TEXT } from '../../core/values/types.js';
import { badArgument, type FunctionTable, fixed, overloaded, rememberLast, type ScalarFunction } from './function.js';
import { unaccent } from './unaccent.js';

/** `String.slice` by character. */
function slice(text: string, start: number, end = Number.POSITIVE_INFINITY): string {
  if (!SURROGATE.test(text)) return text.slice(start, end);
  const offsetOf = (place: number): number =>
    truncateText(text, place < 0 ? characterCount(text) + place : place).length;
  return text.slice(offsetOf(start), offsetOf(end));
}

/** The character that ends at this offset. */
function characterBefore(text: string, end: number): string {
  const isPair = end >= 2 && (text.codePointAt(end - 2) as number) > 0xffff;
  return text.slice(end - (isPair ? 2 : 1), end);
}

export function negativeLength(): BitloomError {
  return new BitloomError('data', 'negative substring length not allowed', { sqlState: '22011' });
}

function substring(text: string, start: number, count = Number.POSITIVE_INFINITY): string {
  if (count < 0) throw negativeLength();
  return slice(text, Math.max(start - 1, 0), Math.max(start - 1 + count, 0));
}

function position(text: string, sought: string): number {
  const at = findText(text, sought);
  return at < 0 ? 0 : characterCount(text.slice(0, at)) + 1;
}

function trimmer(ends: 'left' | 'right' | 'both'): ScalarFunction {
  const trim = (text: string, unwanted = ' '): string => {
    const isUnwanted = (character: string): boolean => {
      spend(unwanted.length + CHARACTER_COST);
      return unwanted.includes(character);
    };
    let [start, end] = [0, text.length];
    for (const character of ends === 'right' ? '' : text) {
      if (!isUnwanted(character)) break;
      start += character.length;
    }
    while (ends !== 'left' && start < end) {
      const character = characterBefore(text, end);
      if (!isUnwanted(character)) break;
      end -= character.length;
    }
    return text.slice(start, end);
  };
  return fixed([TEXT, TEXT], TEXT, trim, 1);
}

function repeat(text: string, times: number): string {
  checkTextLength(text.length * times);
  return text.repeat(Math.max(times, 0));
}

function padder(side: 'left' | 'right'): ScalarFunction {
  const pad = (text: string, length: number, fill = ' '): string => {
    const missing = length - characterCount(text);
    if (missing <= 0 || fill === '') return slice(text, 0, Math.max(length, 0));
    const padding = slice(repeat(fill, Math.ceil(missing / characterCount(fill))), 0, missing);
    return side === 'left' ? padding + text : text + padding;
  };
  return { ...fixed([TEXT, INT, TEXT], TEXT, pad, 2), expands: true };
}

/** Where the next separator starts, or -1. An empty one separates nothing. */
function nextSeparator(text: string, separator: string, from: number): number {
  spend(CHARACTER_COST);
  return separator === '' ? -1 : findText(text, separator, from);
}

function replace(text: string, from: string, to: string): string {
  const result = new TextBuilder();
  let copied = 0;
  for (let at = nextSeparator(text, from, 0); at >= 0; at = nextSeparator(text, from, copied)) {
    result.add(text.slice(copied, at));
    result.add(to);
    copied = at + from.length;
  }
  if (copied === 0) return text;
  result.add(text.slice(copied));
  return result.finish();
}

function countFields(text: string, separator: string): number {
  let count = 1;
  for (let at = nextSeparator(text, separator, 0); at >= 0; count++)
    at = nextSeparator(text, separator, at + separator.length);
  return count;
}

function splitPart(text: string, separator: string, field: number): string {
  if (field === 0) throw badArgument('split_part: field position must not be zero');
  const skipped = field > 0 ? field - 1 : countFields(text, separator) + field;
  for (let start = 0, place = 0; place <= skipped; place++) {
    const end = nextSeparator(text, separator, start);
    if (place === skipped) return text.slice(start, end < 0 ? undefined : end);
    if (end < 0) break;
    start = end + separator.length;
  }
  return '';
}

/** By the characters to change, and then by what they become. */
const translationOf = rememberLast((from) =>
  rememberLast((to) => {
    const translation = new Map<string, string>();
    const targets = to[Symbol.iterator]();
    for (const source of from) {
      spend(CHARACTER_COST);
      const target = targets.next().value ?? '';
      if (!translation.has(source)) translation.set(source, target);
    }
    return translation;
  }),
);

function translate(text: string, from: string, to: string): string {
  const translation = translationOf(from)(to);
  const result = new TextBuilder();
  for (const character of text) result.add(translation.get(character) ?? character);
  return result.finish();
}

function reverse(text: string): string {
  const result = new TextBuilder();
  for (let end = text.length; end > 0; ) {
    const character = characterBefore(text, end);
    result.add(character);
    end -= character.length;
  }
  return result.finish();
}

function fromCodePoint(code: number): string {
  if (code < 1 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
    throw badArgument(`chr: ${code} is not a character`);
  }
  return String.fromCodePoint(code);
}

function raiseError(message: string, sqlState = 'P0001'): never {
  if (!/^[0-9A-Z]{5}$/.test(sqlState)) throw badArgument('an SQLSTATE is five digits or capital letters');
  throw new BitloomError('invalid', message, { sqlState });
}

const byteCount = fixed([BYTEA], INT, (value: string) => value.length);

export const TEXT_FUNCTIONS: FunctionTable = {
  length: overloaded(fixed([TEXT], INT, characterCount), byteCount),
  raise_error: { ...fixed([TEXT, TEXT], TEXT, raiseError, 1), volatile: true },
  octet_length: overloaded(
    fixed([TEXT], INT, (text: string) => Buffer.byteLength(text)),
    byteCount,
  ),
  lower: fixed([TEXT], TEXT, (text: string) => text.toLowerCase()),
  upper: fixed([TEXT], TEXT, (text: string) => text.toUpperCase()),
  initcap: fixed([TEXT], TEXT, capitalizeWords),
  substring: overloaded(fixed([TEXT, INT, INT], TEXT, substring, 2), fixed([BYTEA, INT, INT], BYTEA, substring, 2)),
  left: fixed([TEXT, INT], TEXT, (text: string, count: number) => slice(text, 0, count)),
  right: fixed([TEXT, INT], TEXT, (text: string, count: number) => (count === 0 ? '' : slice(text, -count))),
  strpos: fixed([TEXT, TEXT], INT, position),
  starts_with: fixed([TEXT, TEXT], BOOLEAN, (text: string, prefix: string) => Number(text.startsWith(prefix))),
  ends_with: fixed([TEXT, TEXT], BOOLEAN, (text: string, suffix: string) => Number(text.endsWith(suffix))),
  contains: fixed([TEXT, TEXT], BOOLEAN, (text: string, part: string) => Number(findText(text, part) >= 0)),
  unaccent: fixed([TEXT], TEXT, unaccent),
  btrim: trimmer('both'),
  ltrim: trimmer('left'),
  rtrim: trimmer('right'),
  lpad: padder('left'),
  rpad: padder('right'),
  repeat: { ...fixed([TEXT, INT], TEXT, repeat), expands: true },
  replace: { ...fixed([TEXT, TEXT, TEXT], TEXT, replace), expands: true },
  translate: fixed([TEXT, TEXT, TEXT], TEXT, translate),
  split_part: fixed([TEXT, TEXT, INT], TEXT, splitPart),
  reverse: fixed([TEXT], TEXT, reverse),
  ascii: fixed([TEXT], INT, (text: string) => text.codePointAt(0) ?? 0),
  chr: fixed([INT], TEXT, fromCodePoint),
  md5: overloaded(
    fixed([TEXT], TEXT, md5),
    fixed([BYTEA], TEXT, (value: string) => md5(bytesOfBytea(value))),
  ),
};

/** Loaded on first use, since start-up would pay for it. */
let nodeCrypto: typeof import('node:crypto') | undefined;

function md5(content: string | Uint8Array): string {
  nodeCrypto ??= process.getBuiltinModule('node:crypto');
  return nodeCrypto.hash('md5', content);
}
