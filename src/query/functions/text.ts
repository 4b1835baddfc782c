import { BitloomError } from '../../core/errors.js';
import { characterCount, SURROGATE } from '../../core/text/characters.js';
import { capitalizeWords } from '../../core/text/letter-case.js';
import { BOOLEAN, INT, TEXT } from '../../core/types.js';
import { badArgument, type FunctionTable, fixed, type ScalarFunction } from './function.js';

/** In UTF-16 units, for the functions whose result can be far longer than their arguments. */
const MAX_TEXT_LENGTH = 1 << 26;

export function checkTextLength(length: number): void {
  if (length <= MAX_TEXT_LENGTH) return;
  throw new BitloomError('limit', `a computed text value would be longer than ${MAX_TEXT_LENGTH} characters`);
}

/** Indexable by character. Most text already is. */
function characters(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

/** `String.slice` by character. */
function slice(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

function substring(text: string, start: number, count = Number.POSITIVE_INFINITY): string {
  if (count < 0) throw new BitloomError('data', 'negative substring length not allowed', { sqlState: '22011' });
  return slice(text, Math.max(start - 1, 0), Math.max(start - 1 + count, 0));
}

function position(text: string, sought: string): number {
  const at = text.indexOf(sought);
  return at < 0 ? 0 : characterCount(text.slice(0, at)) + 1;
}

function trimmer(ends: 'left' | 'right' | 'both'): ScalarFunction {
  const trim = (text: string, unwanted = ' '): string => {
    const all = characters(text);
    let [start, end] = [0, all.length];
    while (ends !== 'right' && start < end && unwanted.includes(all[start])) start++;
    while (ends !== 'left' && start < end && unwanted.includes(all[end - 1])) end--;
    return slice(text, start, end);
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
  return fixed([TEXT, INT, TEXT], TEXT, pad, 2);
}

function split(text: string, separator: string): string[] {
  return separator === '' ? [text] : text.split(separator);
}

function replace(text: string, from: string, to: string): string {
  const parts = split(text, from);
  checkTextLength(text.length + (parts.length - 1) * (to.length - from.length));
  return parts.join(to);
}

function splitPart(text: string, separator: string, field: number): string {
  if (field === 0) throw badArgument('split_part: field position must not be zero');
  return split(text, separator).at(field > 0 ? field - 1 : field) ?? '';
}

function translate(text: string, from: string, to: string): string {
  const [sources, targets] = [characters(from), characters(to)];
  return Array.from(text, (character) => {
    const at = sources.indexOf(character);
    return at < 0 ? character : (targets[at] ?? '');
  }).join('');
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

export const TEXT_FUNCTIONS: FunctionTable = {
  length: fixed([TEXT], INT, characterCount),
  raise_error: { ...fixed([TEXT, TEXT], TEXT, raiseError, 1), volatile: true },
  octet_length: fixed([TEXT], INT, (text: string) => Buffer.byteLength(text)),
  lower: fixed([TEXT], TEXT, (text: string) => text.toLowerCase()),
  upper: fixed([TEXT], TEXT, (text: string) => text.toUpperCase()),
  initcap: fixed([TEXT], TEXT, capitalizeWords),
  substring: fixed([TEXT, INT, INT], TEXT, substring, 2),
  left: fixed([TEXT, INT], TEXT, (text: string, count: number) => slice(text, 0, count)),
  right: fixed([TEXT, INT], TEXT, (text: string, count: number) => (count === 0 ? '' : slice(text, -count))),
  strpos: fixed([TEXT, TEXT], INT, position),
  starts_with: fixed([TEXT, TEXT], BOOLEAN, (text: string, prefix: string) => Number(text.startsWith(prefix))),
  btrim: trimmer('both'),
  ltrim: trimmer('left'),
  rtrim: trimmer('right'),
  lpad: padder('left'),
  rpad: padder('right'),
  repeat: fixed([TEXT, INT], TEXT, repeat),
  replace: fixed([TEXT, TEXT, TEXT], TEXT, replace),
  translate: fixed([TEXT, TEXT, TEXT], TEXT, translate),
  split_part: fixed([TEXT, TEXT, INT], TEXT, splitPart),
  reverse: fixed([TEXT], TEXT, (text: string) => Array.from(text).reverse().join('')),
  ascii: fixed([TEXT], INT, (text: string) => text.codePointAt(0) ?? 0),
  chr: fixed([INT], TEXT, fromCodePoint),
  md5: fixed([TEXT], TEXT, (text: string) => md5(text)),
};

/** Loaded on first use, since start-up would pay for it. */
let nodeCrypto: typeof import('node:crypto') | undefined;

function md5(text: string): string {
  nodeCrypto ??= process.getBuiltinModule('node:crypto');
  return nodeCrypto.createHash('md5').update(text).digest('hex');
}
