// PostgreSQL's `format`.
import { BitloomError } from '../../core/errors.js';
import { characterCount, quoteForMessage } from '../../core/text/characters.js';
import { checkTextLength, TextBuilder } from '../../core/text/long-text.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import type { Value } from '../../core/values/values.js';
import { standardName } from '../parse/quote-names.js';
import { badArgument } from './function.js';

/** Text to copy, or `%[position$][-][width]type`. The width may be `*`, for the next argument. */
const TOKEN = /[^%]+|%%|%(?:(\d+)\$)?(-*)(\d+|\*)?(.?)/gs;

function quoteName(name: string | null): string {
  if (name === null) throw new BitloomError('data', 'format: NULL cannot be written as a name', { sqlState: '22004' });
  return standardName(name);
}

function quoteLiteral(text: string | null): string {
  if (text === null) return 'NULL';
  return `${text.includes('\\') ? 'E' : ''}'${text.replace(/['\\]/g, '$&$&')}'`;
}

const SPELLERS: Readonly<Record<string, (value: string | null) => string>> = {
  s: (value) => value ?? '',
  I: quoteName,
  L: quoteLiteral,
};

/** Every argument is text. */
export function format(template: Value, ...args: Value[]): Value {
  if (template === null) return null;
  const result = new TextBuilder();
  let next = 0;
  const take = (): string | null => {
    if (next < 0 || next >= args.length) throw badArgument(`format: there is no argument ${next + 1}`);
    return args[next++] as string | null;
  };
  for (const [token, position, left, widthText, type] of (template as string).matchAll(TOKEN)) {
    spend(token.length * CHARACTER_COST);
    if (type === undefined) {
      result.add(token === '%%' ? '%' : token);
      continue;
    }
    const width = Number(widthText === '*' ? take() : (widthText ?? 0));
    if (!SPELLERS[type] || !Number.isInteger(width))
      throw badArgument(`format: ${quoteForMessage(token)} is not %s, %I, %L or %%, with a whole number as any width`);
    if (position) next = Number(position) - 1;
    const text = SPELLERS[type](take());
    checkTextLength(Math.abs(width));
    const padding = ' '.repeat(Math.max(Math.abs(width) - characterCount(text), 0));
    result.add(left || width < 0 ? text + padding : padding + text);
  }
  return result.finish();
}
