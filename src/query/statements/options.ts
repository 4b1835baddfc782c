import { BitloomError } from '../../core/errors.js';
import { sameName } from '../../core/names.js';
import { didYouMean } from '../../core/suggest.js';
import { parseValue } from '../../core/values/text-values.js';
import { BOOLEAN, INT, type SqlType } from '../../core/values/types.js';
import type { Scalar } from '../../core/values/values.js';
import type { Option } from '../parse/ast.js';

export function booleanOption(option: Option): boolean {
  return typedOption(option, BOOLEAN, 'on or off') === 1;
}

export function integerOption(option: Option): number {
  return Number(typedOption(option, INT, 'a whole number'));
}

export function listOption(option: Option): string[] {
  return option.value
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

export function choiceOption<Choice extends string>(option: Option, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => sameName(candidate, option.value));
  if (choice === undefined) throw badOption(option, choices.join(' or '));
  return choice;
}

export function badOption({ name, value, position }: Option, expected: string): BitloomError {
  return new BitloomError('invalid', `${name} must be ${expected}, not "${value}"`, { position, sqlState: '22023' });
}

/** `role` says what the option is to its statement, such as 'COPY option'. */
export function unsupportedOption({ name, position }: Option, role: string, known: readonly string[]): BitloomError {
  return new BitloomError('unsupported', `${role} "${name}" is not supported${didYouMean(name, known)}`, { position });
}

function typedOption(option: Option, type: SqlType, expected: string): Scalar {
  try {
    return parseValue(option.value, type);
  } catch {
    throw badOption(option, expected);
  }
}
