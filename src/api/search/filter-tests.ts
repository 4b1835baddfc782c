// What a filter's operators mean, for a column and for a value inside JSON. Their operands have been checked.
import { JsonNumber, toJsonText } from '../../core/json/objects.js';
import { formatValue } from '../../core/values/text-values.js';
import { BYTEA, isNumeric, JSON_TYPE, type SqlType, TIMESTAMPTZ } from '../../core/values/types.js';
import type { Comparison } from '../../core/values/value-set.js';
import { TypedValue } from '../../query/bind/scalar/literals.js';
import { constant } from '../../query/expr/trees.js';
import type { Expression } from '../../query/parse/ast.js';
import { call, literal } from '../../query/statements/syntax.js';
import { expressionOf, type Subject } from './table-keys.js';

export interface Tests {
  compare(operator: Comparison, value: unknown): Expression;
  isIn(values: readonly unknown[]): Expression;
  notIn(values: readonly unknown[]): Expression;
  isNull(): Expression;
  /** For LIKE and the MATCH operators. */
  ofText(test: (text: Expression) => Expression): Expression;
  has(value: unknown): Expression;
  hasAll(values: readonly unknown[]): Expression;
  hasAny(values: readonly unknown[]): Expression;
}

/** `isNegated` says that the tests will lie under an odd number of NOTs. */
export function testsOf(subject: Subject, isNegated = false): Tests {
  const value = expressionOf(subject);
  return subject.path.length > 0 ? jsonTests(value, isNegated) : columnTests(value);
}

export function not(operand: Expression): Expression {
  return { kind: 'not', operand };
}

function anyOf(terms: readonly Expression[]): Expression {
  return { kind: 'or', terms };
}

function columnTests(column: Expression): Tests {
  return {
    compare: (operator, value) => ({ kind: 'compare', operator, left: column, right: literal(value) }),
    isIn: (values) => equalsAny(column, literal(values)),
    notIn: (values) => not(equalsAny(column, literal(values))),
    isNull: () => ({ kind: 'isNull', operand: column }),
    ofText: (test) => test(column),
    has: (value) => (value === null ? hasNull(column) : equalsAny(literal(value), column)),
    hasAll: (values) => call('@>', column, literal(values)),
    hasAny: (values) => call('&&', column, literal(values)),
  };
}

/** Unknown for a NULL array, as the other tests of elements are. */
function hasNull(array: Expression): Expression {
  const found = not({ kind: 'isNull', operand: call('array_position', array, literal(null)) });
  return anyOf([found, { kind: 'and', terms: [{ kind: 'isNull', operand: array }, literal(null)] }]);
}

function equalsAny(operand: Expression, candidates: Expression): Expression {
  return { kind: 'any', operator: '=', operand, candidates };
}

/** A test, and the condition that the value has the type for it. */
type TypedTest = readonly [hasType: Expression, test: Expression];

/** Matches text that cannot spell a JSON number, boolean, array or object. A value with such a text is a string. */
const PLAIN_STRING = /^(?![-\d[{]|true$|false$)/;

/**
 * Tests of a value inside JSON. If the value has another type than the operand, SQL would give unknown. Here it gives
 * whichever of TRUE and FALSE leaves the row out, since an index can answer that directly.
 */
function jsonTests(json: Expression, isNegated: boolean): Tests {
  const ofTypes = (tests: readonly TypedTest[]): Expression => {
    const terms = tests.map((terms): Expression => ({ kind: 'and', terms }));
    return anyOf(isNegated && tests.length > 0 ? [...terms, not(anyOf(tests.map(([hasType]) => hasType)))] : terms);
  };
  const typed = (reading: Reading, test: (value: Expression) => Expression): TypedTest => [
    call(`json is ${isUnquoted(reading) ? reading : 'string'}`, json),
    test(read(json, reading)),
  ];
  const contains = (values: readonly unknown[]): Expression =>
    call('@>', json, literal(asJson(values.map((value) => operandOf(value).plain))));
  const ofArray = (test: Expression): Expression => (isNegated ? ofTypes([[contains([]), test]]) : test);
  const isIn = (values: readonly unknown[]): Expression => {
    if (isNegated && values.includes(null)) return literal(true);
    if (!isNegated && values.every((value) => typeof value === 'string' && PLAIN_STRING.test(value)))
      return equalsAny(unquoted(json), literal(values));
    const byReading = new Map<Reading, unknown[]>();
    for (const { reading, compared } of values.filter((value) => value !== null).map(operandOf))
      if (!byReading.get(reading)?.push(compared)) byReading.set(reading, [compared]);
    return ofTypes(
      Array.from(byReading, ([reading, alike]) => typed(reading, (value) => equalsAny(value, literal(alike)))),
    );
  };
  return {
    compare(operator, operand) {
      if (operator === '=') return isIn([operand]);
      const { reading, compared } = operandOf(operand);
      return ofTypes([typed(reading, (value) => columnTests(value).compare(operator, compared))]);
    },
    isIn,
    notIn: (values) => not(jsonTests(json, !isNegated).isIn(values)),
    isNull: () => ({ kind: 'isNull', operand: unquoted(json) }),
    ofText: (test) => ofTypes([typed('string', test)]),
    has: (value) => ofArray(contains([value])),
    hasAll: (values) => ofArray(contains(values)),
    hasAny: (values) => ofArray(anyOf(values.map((value) => contains([value])))),
  };
}

/** The type that a value is compared as. JSON holds other types, such as dates, as strings, which are cast. */
type Reading = 'string' | 'number' | 'boolean' | SqlType['kind'];

interface Operand {
  readonly reading: Reading;
  /** The right side of the comparison, in the form that suits `reading`. */
  readonly compared: unknown;
  /** As it would be written in JSON. */
  readonly plain: unknown;
}

function operandOf(value: unknown): Operand {
  if (value === null || typeof value === 'string') return { reading: 'string', compared: value, plain: value };
  if (value instanceof Date) return { reading: TIMESTAMPTZ.kind, compared: value, plain: value };
  if (value instanceof Uint8Array) return { reading: BYTEA.kind, compared: value, plain: value };
  if (!(value instanceof TypedValue))
    return { reading: typeof value === 'boolean' ? 'boolean' : 'number', compared: asJson(value), plain: value };
  const { type, value: held } = value.toConstant();
  if (held === null) return operandOf(null);
  if (type.kind === 'boolean') return operandOf(Boolean(held));
  const text = formatValue(held, type);
  if (isNumeric(type)) return operandOf(new JsonNumber(text));
  return type.kind === 'text' ? operandOf(text) : { reading: type.kind, compared: value, plain: text };
}

function isUnquoted(reading: Reading): boolean {
  return reading === 'number' || reading === 'boolean';
}

/** Numbers and booleans stay JSON, which compares every digit. */
function read(json: Expression, reading: Reading): Expression {
  if (isUnquoted(reading)) return json;
  if (reading === 'string') return unquoted(json);
  return { kind: 'cast', operand: unquoted(json), type: { name: reading, modifiers: [] }, orNull: true };
}

function unquoted(json: Expression): Expression {
  return call('#>>', json, literal([]));
}

function asJson(value: unknown): TypedValue {
  const json = constant(toJsonText(value), JSON_TYPE);
  return new TypedValue(() => json);
}
