import { createRequire } from 'node:module';
import type { Matcher, RE2JS } from 're2js';
import { BitloomError } from '../../core/errors.js';
import { formatArray } from '../../core/text/arrays.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { checkTextLength, TextBuilder } from '../../core/text/long-text.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import { encodeArray } from '../../core/values/array-values.js';
import { arrayOf, BOOLEAN, INT, type SqlType, TEXT } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import {
  badArgument,
  type FunctionTable,
  fixed,
  type Implementation,
  rememberLast,
  type ScalarFunction,
  type TypedImplementation,
} from './function.js';

type Compiler = (pattern: string, flags: string) => RE2JS;

/** Compiling cannot be interrupted. */
const MAX_PATTERN_LENGTH = 250_000;

// Nanoseconds to compile one instruction, and to take one instruction over one character.
const COMPILE_COST = 500;
const STEP_COST = 2;

/** A search that may take more nanoseconds than this can be stopped part way. */
const LONG_SEARCH = 20e6;

/** Text that meters a search as the engine reads it, which is the only point at which the engine can be stopped. */
class MeteredText extends String {
  private readonly costPerRead: number;

  constructor(text: string, costPerRead: number) {
    super(text);
    this.costPerRead = costPerRead;
  }

  override charCodeAt(index: number): number {
    spend(this.costPerRead);
    return super.charCodeAt(index);
  }
}

/** A search takes up to the text's length times the program's, and finding every match may take that for each. */
function metered(text: string, expression: RE2JS, findsAll: boolean): string {
  const perCharacter = expression.programSize() * STEP_COST;
  const cost = text.length * perCharacter * (findsAll ? text.length : 1);
  if (cost > LONG_SEARCH) return new MeteredText(text, perCharacter) as unknown as string;
  spend(cost);
  return text;
}

/** About how long a pattern is with its counted repeats written out. A repeated group is taken to be all of it. */
function expandedLength(pattern: string): number {
  let [length, copies] = [pattern.length, 1];
  for (const [, group, count] of pattern.matchAll(/(\)?)\{(?:\d{1,4},)?(\d{1,4}),?\}/g)) {
    if (group) copies = Math.max(copies, Number(count));
    else length += Number(count);
  }
  return length * copies;
}

/** RE2 does not backtrack, so no pattern takes exponential time. It is loaded on first use. */
export function compileRegexp(pattern: string, flags: string): RE2JS {
  const ignoreCase = flags.lastIndexOf('i') > flags.lastIndexOf('c');
  const size = expandedLength(pattern);
  if (size > MAX_PATTERN_LENGTH) {
    const most = `${MAX_PATTERN_LENGTH} characters, counting the copies that {n} makes`;
    throw new BitloomError('limit', `a regular expression can have at most ${most}`);
  }
  spend(size * COMPILE_COST);
  const { RE2JS: engine } = createRequire(import.meta.url)('re2js') as typeof import('re2js');
  try {
    return engine.compile(pattern, engine.DOTALL | (ignoreCase ? engine.CASE_INSENSITIVE : 0));
  } catch (cause) {
    const message = `invalid regular expression: ${(cause as Error).message}`;
    throw new BitloomError('data', message, { sqlState: '2201B' }, { cause });
  }
}

/** A function whose last parameter, after those given, is optional and holds flags. */
function withPattern(
  parameters: readonly SqlType[],
  type: SqlType,
  knownFlags: string,
  make: (compiled: Compiler) => TypedImplementation,
  required = parameters.length,
): ScalarFunction {
  return {
    ...fixed([...parameters, TEXT], type, () => null, required),
    implement(): Implementation {
      const forFlags = rememberLast((flags) => {
        const unknown = Array.from(flags).find((flag) => !knownFlags.includes(flag));
        if (unknown) throw badArgument(`regular expression flag ${quoteForMessage(unknown)} is not supported`);
        return rememberLast((pattern) => compileRegexp(pattern, flags));
      });
      return make((pattern, flags) => forFlags(flags)(pattern)) as Implementation;
    },
  };
}

function search(text: string, expression: RE2JS, findsAll: boolean): Matcher {
  return expression.matcher(metered(text, expression, findsAll));
}

/** Gives one matcher, at each match in turn. */
function* matches(text: string, expression: RE2JS): Generator<Matcher> {
  const matcher = search(text, expression, true);
  while (matcher.find()) yield matcher;
}

function textArray(elements: readonly (string | null)[]): string {
  const array = encodeArray(elements, TEXT);
  checkTextLength(array.length);
  return array;
}

/** A function of a text, a pattern and the number of a group. Group 0, the default, is the whole match. */
function extractor(type: SqlType, extract: (text: string, expression: RE2JS, group: number) => Value): ScalarFunction {
  const make =
    (compiled: Compiler) =>
    (text: string, pattern: string, group = 0, flags = ''): Value => {
      const expression = compiled(pattern, flags);
      if (group < 0 || group > expression.groupCount())
        throw badArgument(`the regular expression has no group ${group}`);
      return extract(text, expression, group);
    };
  return withPattern([TEXT, TEXT, INT], type, 'ci', make, 2);
}

/** The whole of the first match, and then its groups. Unlike a matcher, this finds them in one search. */
function firstMatch(text: string, expression: RE2JS): (string | null)[] | null {
  return expression.re2().findSubmatch(metered(text, expression, false));
}

/** The offsets in UTF-8 at which the first match and each of its groups start and end, or -1 for a group with no part in it. */
export function matchPlaces(text: string, expression: RE2JS): number[] | undefined {
  const places: number[] | null = expression.re2().findSubmatchIndex(metered(text, expression, false));
  return places ? Array.from(places, (at) => (at < 0 ? at : Buffer.byteLength(text.slice(0, at)))) : undefined;
}

/** The groups of a match, or the whole of it if the pattern has none. */
function groupsOf(match: (string | null)[]): (string | null)[] {
  return match.length > 1 ? match.slice(1) : match;
}

function firstGroups(text: string, expression: RE2JS): Value {
  const match = firstMatch(text, expression);
  return match && textArray(groupsOf(match));
}

/** An array cannot hold arrays, so each element is the text of the array of one match's groups. */
function groupsOfEach(text: string, expression: RE2JS, all: boolean): string {
  const found: string[] = [];
  for (const matcher of matches(text, expression)) {
    const match = Array.from({ length: matcher.groupCount() + 1 }, (_, group) => matcher.group(group));
    found.push(formatArray({ lower: 1, elements: groupsOf(match) }));
    if (!all) break;
  }
  return textArray(found);
}

/** As in PostgreSQL, an empty match splits nothing at either end of the text, or just after another match. */
function split(text: string, expression: RE2JS): string {
  const parts: string[] = [];
  let copied = 0;
  for (const matcher of matches(text, expression)) {
    if (matcher.end(0) === copied || matcher.start(0) === text.length) continue;
    parts.push(text.slice(copied, matcher.start(0)));
    copied = matcher.end(0);
  }
  return textArray([...parts, text.slice(copied)]);
}

/** In the template, `\1` to `\9` stand for groups, `\&` for the whole match, and `\\` for a backslash. */
export function fillTemplate(template: string, groupOf: (group: number) => string): string {
  if (!template.includes('\\')) return template;
  return template.replace(/\\([1-9&\\])/g, (_, escaped: string) =>
    escaped === '\\' ? escaped : groupOf(escaped === '&' ? 0 : Number(escaped)),
  );
}

function replaceMatches(text: string, expression: RE2JS, template: string, all: boolean): string {
  const matcher = search(text, expression, all);
  const groupOf = (group: number): string => (group <= matcher.groupCount() ? (matcher.group(group) ?? '') : '');
  const result = new TextBuilder();
  let copied = 0;
  while (matcher.find()) {
    spend(template.length * CHARACTER_COST);
    result.add(text.slice(copied, matcher.start(0)));
    result.add(fillTemplate(template, groupOf));
    copied = matcher.end(0);
    if (!all) break;
  }
  result.add(text.slice(copied));
  return result.finish();
}

export const REGEXP_FUNCTIONS: FunctionTable = {
  regexp_like: withPattern([TEXT, TEXT], BOOLEAN, 'ci', (compiled) => (text: string, pattern: string, flags = '') => {
    const expression = compiled(pattern, flags);
    return Number(expression.test(metered(text, expression, false)));
  }),
  regexp_replace: {
    expands: true,
    ...withPattern(
      [TEXT, TEXT, TEXT],
      TEXT,
      'cgi',
      (compiled) =>
        (text: string, pattern: string, template: string, flags: string = '') =>
          replaceMatches(text, compiled(pattern, flags), template, flags.includes('g')),
    ),
  },
  regexp_extract: extractor(TEXT, (text, expression, group) => {
    return firstMatch(text, expression)?.[group] ?? '';
  }),
  regexp_extract_all: extractor(arrayOf(TEXT), (text, expression, group) =>
    textArray(Array.from(matches(text, expression), (matcher) => matcher.group(group))),
  ),
  regexp_match: {
    ...withPattern(
      [TEXT, TEXT],
      arrayOf(TEXT),
      'ci',
      (compiled) =>
        (text: string | null, pattern: string | null, flags: string | null = '') =>
          text === null || pattern === null || flags === null ? null : firstGroups(text, compiled(pattern, flags)),
    ),
    acceptsNull: true,
  },
  regexp_split_to_array: withPattern(
    [TEXT, TEXT],
    arrayOf(TEXT),
    'ci',
    (compiled) =>
      (text: string, pattern: string, flags = '') =>
        split(text, compiled(pattern, flags)),
  ),
};

export const REGEXP_OPERATIONS: FunctionTable = {
  'regexp.matches': withPattern(
    [TEXT, TEXT],
    arrayOf(TEXT),
    'cgi',
    (compiled) =>
      (text: string, pattern: string, flags = '') =>
        groupsOfEach(text, compiled(pattern, flags), flags.includes('g')),
  ),
};
