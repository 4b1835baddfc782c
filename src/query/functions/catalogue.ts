import { ARRAY_FUNCTIONS, ARRAY_OPERATIONS } from './arrays.js';
import { BINARY_FUNCTIONS } from './binary.js';
import { BIT_FUNCTIONS } from './bits.js';
import { COMPARISON_OPERATIONS } from './comparison-keys.js';
import { CONVERSIONS } from './conversions.js';
import { DATE_FUNCTIONS } from './dates.js';
import type { FunctionTable, ScalarFunction } from './function.js';
import { INTERVAL_FUNCTIONS, INTERVAL_OPERATIONS } from './intervals.js';
import { JSON_FUNCTIONS, JSON_OPERATIONS } from './json/tables.js';
import { MATCH_FUNCTIONS } from './match.js';
import { MATH_FUNCTIONS } from './maths.js';
import { PERIOD_OPERATIONS } from './periods.js';
import { OPERAND_FUNCTIONS, QUOTIENT_FUNCTIONS } from './quotients.js';
import { REGEXP_FUNCTIONS, REGEXP_OPERATIONS } from './regexp.js';
import { TEMPLATE_FUNCTIONS, TEMPLATE_OPERATIONS } from './templates/tables.js';
import { TEXT_FUNCTIONS } from './text.js';
import { ZONE_OPERATIONS } from './time-zones.js';
import { VARIADIC_FUNCTIONS } from './variadic.js';

/** Other spellings, with the functions that each may mean. Plans hold only the functions' own names. */
const ALIASES = new Map<string, readonly string[]>([
  ['ceiling', ['ceil']],
  ['char_length', ['length']],
  ['character_length', ['length']],
  ['instr', ['strpos']],
  ['len', ['length', 'cardinality']],
  ['position', ['strpos']],
  ['pow', ['power']],
  ['substr', ['substring']],
  ['trim', ['btrim']],
]);

const INTERNAL_FUNCTIONS: FunctionTable = {
  ...ARRAY_OPERATIONS,
  ...COMPARISON_OPERATIONS,
  ...CONVERSIONS,
  ...INTERVAL_OPERATIONS,
  ...PERIOD_OPERATIONS,
  ...REGEXP_OPERATIONS,
  ...TEMPLATE_OPERATIONS,
  ...ZONE_OPERATIONS,
  ...JSON_OPERATIONS,
  ...QUOTIENT_FUNCTIONS,
  ...OPERAND_FUNCTIONS,
};

const FUNCTIONS = new Map(
  [
    TEXT_FUNCTIONS,
    REGEXP_FUNCTIONS,
    MATCH_FUNCTIONS,
    MATH_FUNCTIONS,
    DATE_FUNCTIONS,
    TEMPLATE_FUNCTIONS,
    INTERVAL_FUNCTIONS,
    VARIADIC_FUNCTIONS,
    BIT_FUNCTIONS,
    BINARY_FUNCTIONS,
    ARRAY_FUNCTIONS,
    JSON_FUNCTIONS,
    INTERNAL_FUNCTIONS,
  ].flatMap((table) => Object.entries(table)),
);

/** By its own name, in lower case. */
export function scalarFunction(name: string): ScalarFunction | undefined {
  return FUNCTIONS.get(name);
}

/** The own names of the functions that a spelling may mean. A call takes the first that accepts its arguments. */
export function functionsSpelled(spelling: string): readonly string[] {
  return ALIASES.get(spelling) ?? (FUNCTIONS.has(spelling) ? [spelling] : []);
}

export function scalarFunctionNames(): string[] {
  return [...FUNCTIONS.keys(), ...ALIASES.keys()].filter((name) => !isInternal(name));
}

/** Whether a function is only for the binder to call. */
export function isInternal(name: string): boolean {
  return Object.hasOwn(INTERNAL_FUNCTIONS, name);
}
