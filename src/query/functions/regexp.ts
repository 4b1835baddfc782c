import { createRequire } from 'node:module';
import type { Matcher, RE2JS } from 're2js';
import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { BOOLEAN, type SqlType, TEXT } from '../../core/types.js';
import {
  badArgument,
  type FunctionTable,
  fixed,
  type Implementation,
  rememberLast,
  type ScalarFunction,
  type TypedImplementation,
} from './function.js';
import { checkTextLength } from './text.js';

type Compiler = (pattern: string, flags: string) => RE2JS;

/** RE2 matches in linear time, so no pattern can stall a thread. It is loaded on first use. */
function compile(pattern: string, ignoreCase: boolean): RE2JS {
  const { RE2JS: engine } = createRequire(import.meta.url)('re2js') as typeof import('re2js');
  try {
    return engine.compile(pattern, engine.DOTALL | (ignoreCase ? engine.CASE_INSENSITIVE : 0));
  } catch (cause) {
    const message = `invalid regular expression: ${(cause as Error).message}`;
    throw new BitloomError('data', message, { sqlState: '2201B' }, { cause });
  }
}

/** A function of text arguments, the last of which is optional and holds flags. */
function withPattern(
  parameters: number,
  type: SqlType,
  knownFlags: string,
  make: (compiled: Compiler) => TypedImplementation,
): ScalarFunction {
  return {
    ...fixed(Array(parameters).fill(TEXT), type, () => null, parameters - 1),
    implement(): Implementation {
      const forFlags = rememberLast((flags) => {
        const unknown = Array.from(flags).find((flag) => !knownFlags.includes(flag));
        if (unknown) throw badArgument(`regular expression flag ${quoteForMessage(unknown)} is not supported`);
        return rememberLast((pattern) => compile(pattern, flags.lastIndexOf('i') > flags.lastIndexOf('c')));
      });
      return make((pattern, flags) => forFlags(flags)(pattern)) as Implementation;
    },
  };
}

function replaceMatches(text: string, matcher: Matcher, template: string, all: boolean): string {
  const expand = (_: string, escaped: string): string => {
    if (escaped === '\\') return escaped;
    const group = escaped === '&' ? 0 : Number(escaped);
    return group <= matcher.groupCount() ? (matcher.group(group) ?? '') : '';
  };
  let result = '';
  let copied = 0;
  while (matcher.find()) {
    result += text.slice(copied, matcher.start(0)) + template.replace(/\\([1-9&\\])/g, expand);
    checkTextLength(result.length);
    copied = matcher.end(0);
    if (!all) break;
  }
  return result + text.slice(copied);
}

export const REGEXP_FUNCTIONS: FunctionTable = {
  regexp_like: withPattern(
    3,
    BOOLEAN,
    'ci',
    (compiled) =>
      (text: string, pattern: string, flags = '') =>
        Number(compiled(pattern, flags).test(text)),
  ),
  regexp_replace: withPattern(
    4,
    TEXT,
    'cgi',
    (compiled) =>
      (text: string, pattern: string, template: string, flags: string = '') =>
        replaceMatches(text, compiled(pattern, flags).matcher(text), template, flags.includes('g')),
  ),
};
