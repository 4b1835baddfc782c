// Arrays and records are held as their text, so nothing below the binder knows of them. Only their types tell them apart.

import { caster } from '../../core/cast.js';
import { BitloomError } from '../../core/errors.js';
import { checkTextLength } from '../../core/text/long-text.js';
import { formatValue, parseValue } from '../../core/text-values.js';
import { BOOLEAN, type Field, INT, type SqlType, TEXT, type TextType } from '../../core/types.js';
import { compareScalars, type Scalar, type Value } from '../../core/values.js';
import { type ArrayValue, formatArray, formatElement, parseArray } from './array-text.js';
import { type FunctionTable, fixed, type Implementation, rememberLast, type ScalarFunction } from './function.js';

export interface CompositeType extends TextType {
  /** Of an array. */
  readonly element?: SqlType;
  /** Of a record, which is held as the array of its fields. */
  readonly fields?: readonly Field[];
}

export function arrayOf(element: SqlType): CompositeType {
  return { kind: 'text', element };
}

export function elementType(type: SqlType | undefined): SqlType | undefined {
  return (type as CompositeType | undefined)?.element;
}

export function recordFields(type: SqlType): readonly Field[] | undefined {
  return (type as CompositeType).fields;
}

/** An array or a record is stored as its text. */
export function storedType(type: SqlType): SqlType {
  return elementType(type) || recordFields(type) ? TEXT : type;
}

/** The rows of an expansion read one array many times over. */
const read = rememberLast(parseArray);

/** A function of an array and then of `others`. Any of these may give NULL, and so must say that they accept it. */
function onArray(
  others: readonly SqlType[],
  type: SqlType,
  run: (array: ArrayValue, ...args: never[]) => Value,
): ScalarFunction {
  const compute = (array: string | null, ...args: never[]): Value =>
    array === null || args.some((arg) => arg === null) ? null : run(read(array), ...args);
  return { ...fixed([TEXT, ...others], type, compute), acceptsNull: true };
}

function bound(pick: (array: ArrayValue) => number): ScalarFunction {
  return onArray([INT], INT, (array, dimension: number) =>
    dimension === 1 && array.elements.length > 0 ? pick(array) : null,
  );
}

function checked(text: string): string {
  checkTextLength(text.length);
  return text;
}

/** An element as an array's text shows it. */
export function spell(value: Value, type: SqlType): string | null {
  if (value === null) return null;
  return type.kind === 'boolean' ? (value ? 't' : 'f') : formatValue(value, type);
}

/** A function of arguments of any types. */
function generic(type: SqlType, implement: ScalarFunction['implement']): ScalarFunction {
  return {
    acceptsNull: true,
    resolve: (types) => ({ parameterTypes: types.map((each) => each ?? TEXT), type }),
    implement,
  };
}

export const ARRAY_FUNCTIONS: FunctionTable = {
  cardinality: onArray([], INT, ({ elements }) => elements.length),
  array_length: bound(({ elements }) => elements.length),
  array_lower: bound(({ lower }) => lower),
  array_upper: bound(({ lower, elements }) => lower + elements.length - 1),
  array_to_string: onArray([TEXT], TEXT, ({ elements }, separator: string) => {
    const present = elements.filter((element) => element !== null);
    checkTextLength(present.length * separator.length);
    return checked(present.join(separator));
  }),
};

/** What the binder makes of array syntax. SQL cannot call these by name. */
export const ARRAY_OPERATIONS: FunctionTable = {
  'array.at': onArray([INT], TEXT, ({ lower, elements }, subscript: number) => elements[subscript - lower] ?? null),
  'array.of': generic(
    TEXT,
    (types) =>
      (...values) =>
        checked(formatArray({ lower: 1, elements: values.map((value, i) => spell(value, types[i])) })),
  ),
  'array.element': generic(
    TEXT,
    ([type]) =>
      (value) =>
        formatElement(spell(value, type)),
  ),
  /** The binder states the target. Plain text is read as an array of text. */
  'array.cast': {
    resolve: () => undefined,
    implement([source], target): Implementation {
      const [from, to] = [elementType(source) ?? TEXT, elementType(target) as SqlType];
      const convert = caster(from, to);
      return (array) => {
        const { lower, elements } = parseArray(array as string);
        const spelled = elements.map((each) => (each === null ? null : spell(convert(parseValue(each, from)), to)));
        return checked(formatArray({ lower, elements: spelled }));
      };
    },
  },
  'array.concat': generic(TEXT, () => (...args) => {
    const arrays = args.filter((arg) => arg !== null).map((arg) => parseArray(arg as string));
    const lower = arrays.find(({ elements }) => elements.length > 0)?.lower ?? 1;
    return arrays.length === 0
      ? null
      : checked(formatArray({ lower, elements: arrays.flatMap(({ elements }) => elements) }));
  }),
  /** `value = ANY (array)`. The elements are read as the value's type. */
  'array.has': generic(BOOLEAN, ([, type]) => (array, value) => {
    if (array === null) return null;
    const { elements } = read(array as string);
    if (value === null) return elements.length === 0 ? 0 : null;
    const matches = (element: string | null): boolean =>
      element !== null && compareScalars(parseValue(element, type), value as Scalar) === 0;
    return elements.some(matches) ? 1 : elements.includes(null) ? null : 0;
  }),
};

/** Arrays would sort as their texts do, which is not PostgreSQL's order. */
export function orderingArrays(): BitloomError {
  return new BitloomError('unsupported', 'Bitloom does not support ordering arrays');
}
