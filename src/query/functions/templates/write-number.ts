// PostgreSQL's templates of numbers, as in `to_char(price, 'FM9,990.00')`.
import { printedDigits, rescale } from '../../../core/values/cast.js';
import { isFloat, isNumeric, scaleOf, TEXT } from '../../../core/values/types.js';
import type { Exact } from '../../../core/values/values.js';
import { badArgument, converts, rememberLast, type ScalarFunction } from '../function.js';
import { checkTemplateLength, unsupportedPattern } from './languages.js';

const TOKEN = /"([^"]*)"?|(EEEE|RN|TH|PL|SG|[BCLV])|(FM|MI|PR|[09.,DGS])|./gis;

/** With the C locale, these are other spellings. */
const LOCALE_MARKS: Readonly<Record<string, string>> = { D: '.', G: ',' };

interface Template {
  /** Each is a pattern, or text to copy. */
  readonly tokens: readonly { readonly pattern?: string; readonly text: string }[];
  /** The `9`s and `0`s on each side of the point. */
  readonly whole: string;
  readonly fraction: string;
  readonly isPadded: boolean;
  readonly signStyle: 'plain' | 'leading' | 'trailing' | 'MI' | 'PR';
}

function parseTemplate(template: string): Template {
  checkTemplateLength(template);
  const tokens = Array.from(template.matchAll(TOKEN), ([text, quoted, refused, spelling]) => {
    if (refused) throw unsupportedPattern(refused);
    const pattern = spelling?.toUpperCase();
    return { pattern: LOCALE_MARKS[pattern] ?? pattern, text: quoted ?? text };
  });
  const patterns = tokens.flatMap(({ pattern }) => pattern ?? []);
  const [whole, fraction = '', ...others] = patterns
    .join('')
    .replace(/[^09.]/g, '')
    .split('.');
  const [sign, ...otherSigns] = patterns.filter((pattern) => ['S', 'MI', 'PR'].includes(pattern));
  if (others.length + otherSigns.length > 0) throw badArgument('a template can have only one point and one sign');
  const follows = patterns.indexOf('S') > patterns.findLastIndex((pattern) => '09'.includes(pattern));
  const signStyle = sign === 'S' ? (follows ? 'trailing' : 'leading') : ((sign as 'MI' | 'PR') ?? 'plain');
  return { tokens, whole, fraction, isPadded: !patterns.includes('FM'), signStyle };
}

/** What is shown for each digit of the template, and for its point. A blank is a space, and `#` marks an overflow. */
function cellsOf(magnitude: string | undefined, { whole, fraction, isPadded }: Template): string {
  const digits = magnitude?.padStart(fraction.length, '0') ?? '';
  const point = digits.length - fraction.length;
  if (magnitude === undefined || point > whole.length)
    return `${'#'.repeat(whole.length)}.${'#'.repeat(fraction.length)}`;
  const needed = fraction.lastIndexOf('0') + 1;
  const after = isPadded ? digits.slice(point) : digits.slice(point).replace(/0+$/, '').padEnd(needed, '0');
  const zeros = Math.max(whole.includes('0') ? whole.length - whole.indexOf('0') : 0, after === '' && whole ? 1 : 0);
  return `${digits.slice(0, point).padStart(zeros, '0').padStart(whole.length)}.${after.padEnd(fraction.length)}`;
}

/** `magnitude` has the digits of the number once it is rounded, with none for zero. It is undefined if there are none. */
function writeNumber(magnitude: string | undefined, isNegative: boolean, template: Template): string {
  const { tokens, whole, fraction, signStyle } = template;
  const blank = template.isPadded ? ' ' : '';
  const [minus, sign] = isNegative ? ['-', '-'] : [blank, '+'];
  const [open, close] = isNegative ? '<>' : [blank, blank];
  const before = { plain: minus, leading: sign, trailing: '', MI: '', PR: open }[signStyle];
  const after = { plain: '', leading: '', trailing: sign, MI: '', PR: close }[signStyle];
  const cells = cellsOf(magnitude, template);
  const [first, last] = [cells.search(/\S/), fraction ? cells.length - 1 : whole.length - 1];
  let [text, at] = ['', 0];
  for (const { pattern, text: literal } of tokens) {
    if (pattern === undefined) text += literal;
    else if (pattern === 'MI') text += minus;
    else if (pattern === ',') text += at > first ? ',' : blank;
    else if ('09.'.includes(pattern)) {
      // A point with no digit after it is not shown.
      if (at <= last) text += (at === first ? before : '') + (cells[at].trim() || blank) + (at === last ? after : '');
      at++;
    }
  }
  return text;
}

export const numberWriter: ScalarFunction = {
  resolve: ([type, template, ...others]) =>
    type && isNumeric(type) && converts(template, TEXT) && others.length === 0
      ? { parameterTypes: [type, TEXT], type: TEXT }
      : undefined,
  implement([type]) {
    const templateOf = rememberLast(parseTemplate);
    return (value, spelling) => {
      const template = templateOf(spelling as string);
      if (isFloat(type) && !Number.isFinite(value)) return writeNumber(undefined, (value as number) < 0, template);
      const { digits, scale } = isFloat(type)
        ? printedDigits(value as number)
        : { digits: value as Exact, scale: scaleOf(type) };
      const rounded = rescale(digits, scale, template.fraction.length);
      return writeNumber(`${rounded}`.replace(/^[-0]/, ''), rounded < 0, template);
    };
  },
};
