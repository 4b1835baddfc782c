import { BitloomError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import { quoteForMessage } from '../core/text/characters.js';

export interface OptionRule {
  readonly accepts: (value: unknown) => boolean;
  /** Completes "must be ...". */
  readonly expected: string;
}

export const FLAG: OptionRule = { accepts: (value) => typeof value === 'boolean', expected: 'true or false' };
export const STRING: OptionRule = { accepts: (value) => typeof value === 'string', expected: 'a string' };
export const FUNCTION: OptionRule = { accepts: (value) => typeof value === 'function', expected: 'a function' };
export const STRINGS: OptionRule = {
  accepts: (value) => Array.isArray(value) && value.every(STRING.accepts),
  expected: 'an array of strings',
};
export const CHARACTER: OptionRule = {
  accepts: (value) => typeof value === 'string' && /^[^\0\r\n\u0080-\uffff]$/.test(value),
  expected: 'one ASCII character other than a line end',
};

export function oneOf(choices: readonly string[]): OptionRule {
  const expected = `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`;
  return { accepts: (value) => choices.includes(value as string), expected };
}

export function either(a: OptionRule, b: OptionRule): OptionRule {
  return { accepts: (value) => a.accepts(value) || b.accepts(value), expected: `${a.expected}, or ${b.expected}` };
}

/** Refuses an unknown option or a bad value, and a delimiter that is also the quote. */
export function checkFormatOptions<Options extends { readonly delimiter?: string; readonly quote?: string }>(
  options: Options,
  rules: Readonly<Record<keyof Options, OptionRule>>,
): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      throw new BitloomError(
        'invalid',
        `unknown option ${quoteForMessage(name)}${didYouMean(name, Object.keys(rules))}`,
      );
    }
    const { accepts, expected } = rules[name as keyof Options];
    if (!accepts(value)) throw new BitloomError('invalid', `the option ${name} must be ${expected}`);
  }
  if (options.delimiter === (options.quote ?? '"')) {
    throw new BitloomError('invalid', 'the delimiter and the quote must differ');
  }
}
