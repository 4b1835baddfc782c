import { DATE_FUNCTIONS } from './dates.js';
import type { ScalarFunction } from './function.js';
import { MATH_FUNCTIONS } from './maths.js';
import { REGEXP_FUNCTIONS } from './regexp.js';
import { TEXT_FUNCTIONS } from './text.js';
import { VARIADIC_FUNCTIONS } from './variadic.js';

/** Other spellings, by the name that the tables use. */
const ALIASES: Readonly<Record<string, readonly string[]>> = {
  btrim: ['trim'],
  ceil: ['ceiling'],
  length: ['char_length', 'character_length'],
  power: ['pow'],
  strpos: ['position'],
  substring: ['substr'],
};

const FUNCTIONS = new Map(
  [TEXT_FUNCTIONS, REGEXP_FUNCTIONS, MATH_FUNCTIONS, DATE_FUNCTIONS, VARIADIC_FUNCTIONS]
    .flatMap((table) => Object.entries(table))
    .flatMap(([name, definition]) => [name, ...(ALIASES[name] ?? [])].map((alias) => [alias, definition] as const)),
);

/** By its name in lower case. */
export function scalarFunction(name: string): ScalarFunction | undefined {
  return FUNCTIONS.get(name);
}

export function scalarFunctionNames(): string[] {
  return [...FUNCTIONS.keys()];
}
