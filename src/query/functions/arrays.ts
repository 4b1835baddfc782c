// Functions of arrays. Most work on the elements as they are held (see `encodeElement`), and so on any type of them.

import { checkTextLength } from '../../core/text/long-text.js';
import { CHARACTER_COST, spend } from '../../core/threads/work-meter.js';
import {
  decodeArray,
  decodeElement,
  encodeArray,
  encodeElement,
  joinElements,
  lowerBound,
  NULL_ELEMENT,
  splitElements,
} from '../../core/values/array-values.js';
import { commonType } from '../../core/values/cast.js';
import { spellElement } from '../../core/values/text-values.js';
import {
  arrayOf,
  BOOLEAN,
  elementType,
  INT,
  isExact,
  isNumeric,
  type SqlType,
  scaleOf,
  TEXT,
} from '../../core/values/types.js';
import { compareScalars, type Value } from '../../core/values/values.js';
import {
  type ArgumentType,
  converts,
  type FunctionTable,
  fixed,
  type Implementation,
  rememberLast,
  type ScalarFunction,
  type Signature,
} from './function.js';

/** In a signature, these stand for the arrays' one type of element, and for an array of it. */
type Generic = SqlType | 'array' | 'element';

/** Whether equal values of the two types are held alike, so that neither needs a cast, which would hide its index. */
export function areHeldAlike(a: SqlType, b: SqlType): boolean {
  const isExactNumber = (type: SqlType): boolean => isNumeric(type) && isExact(type);
  return (a.kind === b.kind || (isExactNumber(a) && isExactNumber(b))) && scaleOf(a) === scaleOf(b);
}

function resolveGeneric(
  parameters: readonly Generic[],
  result: Generic,
  types: readonly ArgumentType[],
): Signature | undefined {
  let shared: SqlType | undefined;
  for (const [i, type] of types.entries()) {
    const parameter = parameters[i];
    if (typeof parameter === 'object' && !converts(type, parameter)) return undefined;
    if (typeof parameter === 'object' || !type) continue;
    const own = parameter === 'array' ? elementType(type) : type;
    shared = own && own.kind !== 'array' ? commonType(shared ?? own, own) : undefined;
    if (!shared) return undefined;
  }
  const element = shared?.kind === 'text' || !shared ? TEXT : shared;
  const settle = (generic: Generic, given?: SqlType): SqlType => {
    if (typeof generic === 'object') return generic;
    if (given && areHeldAlike(elementType(given) ?? given, element)) return given;
    return generic === 'array' ? arrayOf(element) : element;
  };
  return { parameterTypes: types.map((type, i) => settle(parameters[i], type)), type: settle(result) };
}

/** `implement` is given the first array's type of element. Parameters past the first `required` may be left out. */
function generic(
  parameters: readonly Generic[],
  result: Generic,
  implement: (element: SqlType) => (...args: never[]) => Value,
  required = parameters.length,
): ScalarFunction {
  return {
    resolve: (types) =>
      types.length >= required && types.length <= parameters.length
        ? resolveGeneric(parameters, result, types)
        : undefined,
    implement: (types) => implement(elementType(types[parameters.indexOf('array')]) as SqlType) as Implementation,
  };
}

/** Lets a function take and return NULL. A NULL first argument still gives a NULL result. */
function nullable(definition: ScalarFunction): ScalarFunction {
  return {
    ...definition,
    acceptsNull: true,
    implement(types, type) {
      const run = definition.implement(types, type);
      return (...args) => (args[0] === null ? null : run(...args));
    },
  };
}

/** The rows of an expansion read one array many times over, and a constant is read for every row. */
const [elementsOf, elementsOfOther] = [0, 1].map(() => rememberLast(splitElements));
const setOfOther = rememberLast((array: string) => new Set(splitElements(array)));

function bound(pick: (lower: number, length: number) => number): ScalarFunction {
  const run = (array: string, dimension: number | null = 1): Value =>
    dimension === 1 && array !== '' ? pick(lowerBound(array), elementsOf(array).length) : null;
  return nullable(generic(['array', INT], INT, () => run, 1));
}

/** Leaves out NULLs. */
function extreme(direction: 1 | -1): ScalarFunction {
  const better = (best: string, next: string): string =>
    best === NULL_ELEMENT || (next !== NULL_ELEMENT && compareScalars(next, best) * direction > 0) ? next : best;
  return nullable(
    generic(
      ['array'],
      'element',
      (type) => (array: string) => decodeElement(splitElements(array).reduce(better, NULL_ELEMENT), type),
    ),
  );
}

function checked(text: string): string {
  checkTextLength(text.length);
  return text;
}

function concatenate(first: string | null, second: string | null): Value {
  if (!first || !second) return first || (second ?? first);
  return checked(joinElements([...splitElements(first), ...splitElements(second)], lowerBound(first)));
}

/** `@>`. NULL equals nothing. */
function containsAll(array: string, wanted: string): number {
  const sought = elementsOfOther(wanted);
  if (sought.length === 1) return Number(sought[0] !== NULL_ELEMENT && array.includes(sought[0]));
  const held = new Set(splitElements(array));
  return Number(sought.every((element) => element !== NULL_ELEMENT && held.has(element)));
}

/** `&&`. */
function overlaps(array: string, other: string): number {
  const others = setOfOther(other);
  return Number(splitElements(array).some((element) => element !== NULL_ELEMENT && others.has(element)));
}

function splitText(text: string, separator: string | null, nullText: string | null = null): string {
  const parts = separator === null ? [...text] : separator === '' ? [text] : text.split(separator);
  spend(parts.length * CHARACTER_COST);
  return text === ''
    ? ''
    : checked(
        encodeArray(
          parts.map((part) => (part === nullText ? null : part)),
          TEXT,
        ),
      );
}

const concatenation = { ...generic(['array', 'array'], 'array', () => concatenate), acceptsNull: true };

/** `value = ANY (array)`. No element's bytes can be found inside another's. */
const hasElement = nullable(
  generic(['array', 'element'], BOOLEAN, (type) => {
    const encode = rememberLast((value: Value) => encodeElement(value, type));
    return (array: string, value: Value) => {
      if (value === null) return array === '' ? 0 : null;
      return array.includes(encode(value)) ? 1 : array.includes(NULL_ELEMENT) ? null : 0;
    };
  }),
);

export const ARRAY_FUNCTIONS: FunctionTable = {
  cardinality: generic(['array'], INT, () => (array: string) => elementsOf(array).length),
  array_length: bound((_, length) => length),
  array_lower: bound((lower) => lower),
  array_upper: bound((lower, length) => lower + length - 1),
  array_min: extreme(-1),
  array_max: extreme(1),
  // Elements are held as text that sorts as they do, with NULL last.
  array_sort: generic(
    ['array'],
    'array',
    () => (array: string) => joinElements(splitElements(array).sort(compareScalars)),
  ),
  array_contains: hasElement,
  array_cat: concatenation,
  array_append: {
    ...generic(
      ['array', 'element'],
      'array',
      (type) => (array: string | null, value: Value) => concatenate(array, encodeElement(value, type)),
    ),
    acceptsNull: true,
  },
  array_prepend: {
    ...generic(
      ['element', 'array'],
      'array',
      (type) => (value: Value, array: string | null) => concatenate(encodeElement(value, type), array),
    ),
    acceptsNull: true,
  },
  array_remove: nullable(
    generic(['array', 'element'], 'array', (type) => (array: string, value: Value) => {
      const unwanted = encodeElement(value, type);
      return joinElements(
        splitElements(array).filter((element) => element !== unwanted),
        lowerBound(array),
      );
    }),
  ),
  array_position: nullable(
    generic(['array', 'element'], INT, (type) => (array: string, value: Value) => {
      const place = splitElements(array).indexOf(encodeElement(value, type));
      return place < 0 ? null : place + lowerBound(array);
    }),
  ),
  array_to_string: nullable(
    generic(
      ['array', TEXT, TEXT],
      TEXT,
      (type) =>
        (array: string, separator: string | null, nullText: string | null = null) => {
          if (separator === null) return null;
          const texts = decodeArray(array, type).flatMap((value) => spellElement(value, type) ?? nullText ?? []);
          checkTextLength(texts.length * (separator.length + (nullText?.length ?? 0)));
          return checked(texts.join(separator));
        },
      2,
    ),
  ),
  /** DuckDB's. Unlike `string_to_array`, it gives one empty element for no text, and characters for no separator. */
  string_split: fixed([TEXT, TEXT], arrayOf(TEXT), (text: string, separator: string) =>
    text === '' ? encodeElement('', TEXT) : splitText(text, separator || null),
  ),
  string_to_array: nullable(generic([TEXT, TEXT, TEXT], arrayOf(TEXT), () => splitText, 2)),
};

/** What the binder makes of array syntax. SQL cannot call these by name. */
export const ARRAY_OPERATIONS: FunctionTable = {
  'array.at': nullable(
    generic(['array', INT], 'element', (type) => (array: string, subscript: number | null) => {
      const element = subscript === null ? undefined : elementsOf(array)[subscript - lowerBound(array)];
      return element === undefined ? null : decodeElement(element, type);
    }),
  ),
  'array.slice': generic(['array', INT, INT], 'array', () => (array: string, first: number, last: number) => {
    const lower = lowerBound(array);
    return joinElements(splitElements(array).slice(Math.max(first - lower, 0), Math.max(last - lower + 1, 0)));
  }),
  'array.contains': generic(['array', 'array'], BOOLEAN, () => containsAll),
  'array.overlaps': generic(['array', 'array'], BOOLEAN, () => overlaps),
  /** The binder has given the elements one type, and states the result's. That is text for what `array_agg` joins. */
  'array.of': {
    acceptsNull: true,
    resolve: () => undefined,
    implement:
      ([type]) =>
      (...values) =>
        checked(encodeArray(values, type)),
  },
  /** Elements that have been joined as text. The binder states the type. */
  'array.joined': { resolve: () => undefined, implement: () => (elements) => elements },
};
