// A filter object becomes the syntax tree of a WHERE clause, and shares its path from there on.
import { BitloomError } from '../../core/errors.js';
import { JsonNumber } from '../../core/json/objects.js';
import { didYouMean } from '../../core/suggest.js';
import type { Comparison } from '../../core/values/value-set.js';
import { TypedValue } from '../../query/bind/scalar/literals.js';
import type { Expression } from '../../query/parse/ast.js';
import { call, literal } from '../../query/statements/syntax.js';
import { invalid, isPlainObject } from '../arguments.js';
import { not, type Tests, testsOf } from './filter-tests.js';
import type { Subject, TableKeys } from './table-keys.js';

export type FilterValue = boolean | number | bigint | string | Date | Uint8Array | TypedValue | JsonNumber | null;

/** Tests of one column, which must all hold. */
export interface Condition<Value = FilterValue> {
  readonly eq?: Value;
  readonly ne?: Value;
  readonly lt?: Value;
  readonly lte?: Value;
  readonly gt?: Value;
  readonly gte?: Value;
  readonly in?: readonly Value[];
  readonly notIn?: readonly Value[];
  readonly like?: string;
  readonly isNull?: boolean;
  /** An array has this element, all of these, or any of these. */
  readonly has?: Value;
  readonly hasAll?: readonly Value[];
  readonly hasAny?: readonly Value[];
  /** A text has all of these words, any of them, or all in a row. */
  readonly match?: string;
  readonly matchAny?: string;
  readonly matchPhrase?: string;
  /** As `match`, but the last word need only start one. */
  readonly matchPrefix?: string;
  /** One of these holds. */
  readonly anyOf?: readonly Alternative<Value>[];
  /** None of these holds. Unlike `$not`, it keeps NULL, unless that is listed. */
  readonly noneOf?: readonly Alternative<Value>[];
}

type Alternative<Value> = Value | null | Omit<Condition<Value>, 'anyOf' | 'noneOf'>;

/**
 * Conditions by a column's name or a path such as 'props.audio.lang', which must all hold. A bare value is `eq`, a bare
 * array `in`, a bare null `isNull`.
 */
export interface Filter {
  readonly $and?: readonly Filter[];
  readonly $or?: readonly Filter[];
  readonly $not?: Filter;
  readonly [column: string]: FilterValue | readonly FilterValue[] | Condition | Filter | readonly Filter[] | undefined;
}

/** Also stops a filter that contains itself. */
const MAX_DEPTH = 100;

type Test = (subject: Tests, operand: unknown, place: string) => Expression;

function comparison(operator: Comparison): Test {
  return (subject, operand, place) => subject.compare(operator, checkValue(operand, place));
}

function ofList(test: 'isIn' | 'notIn' | 'hasAll' | 'hasAny'): Test {
  return (subject, values, place) => {
    if (!Array.isArray(values)) throw invalid(`${place} must be an array`);
    for (const value of values) checkValue(value, place);
    return subject[test](values);
  };
}

function ofText(test: (text: Expression, operand: Expression) => Expression): Test {
  return (subject, operand, place) => {
    if (typeof operand !== 'string') throw invalid(`${place} must be a string`);
    return subject.ofText((text) => test(text, literal(operand)));
  };
}

function matching(name: string): Test {
  return ofText((text, words) => call(name, text, words));
}

const isNull: Test = (subject, wanted, place) => {
  if (typeof wanted !== 'boolean') throw invalid(`${place} must be true or false`);
  return wanted ? subject.isNull() : not(subject.isNull());
};

const isIn = ofList('isIn');
const equals = comparison('=');

const TESTS = new Map<string, Test>([
  ['eq', equals],
  ['ne', comparison('<>')],
  ['lt', comparison('<')],
  ['lte', comparison('<=')],
  ['gt', comparison('>')],
  ['gte', comparison('>=')],
  ['in', isIn],
  ['notIn', ofList('notIn')],
  ['like', ofText((operand, pattern) => ({ kind: 'like', operand, pattern, ignoreCase: false }))],
  ['isNull', isNull],
  ['has', (subject, value, place) => subject.has(checkValue(value, place))],
  ['hasAll', ofList('hasAll')],
  ['hasAny', ofList('hasAny')],
  ['match', matching('match_all')],
  ['matchAny', matching('match_any')],
  ['matchPhrase', matching('match_phrase')],
  ['matchPrefix', matching('match_prefix')],
]);

export function whereOf(filter: Filter | undefined, keys: TableKeys): Expression | undefined {
  return filter === undefined ? undefined : allOf(conditionsOf(filter, keys));
}

/** The condition of each of a filter's keys, in their order. */
export function conditionsOf(filter: unknown, keys: TableKeys, depth = 0, isNegated = false): Expression[] {
  if (!isPlainObject(filter)) throw invalid('a filter must be a plain object');
  if (depth > MAX_DEPTH) throw new BitloomError('limit', `the filter is nested over ${MAX_DEPTH} levels deep`);
  return Object.keys(filter).map((key) => {
    const value = filter[key];
    if (key === '$not') return not(allOf(conditionsOf(value, keys, depth + 1, !isNegated)));
    if (key !== '$and' && key !== '$or') return conditionOn(keys.subjectOf(key), isNegated, key, value);
    if (!Array.isArray(value)) throw invalid(`${key} must be an array of filters`);
    const terms = Array.from(value, (term) => allOf(conditionsOf(term, keys, depth + 1, isNegated)));
    return { kind: key === '$and' ? 'and' : 'or', terms };
  });
}

function conditionOn(of: Subject, isNegated: boolean, key: string, value: unknown): Expression {
  const subject = testsOf(of, isNegated);
  const place = `the filter on "${key}"`;
  if (value === null) return isNull(subject, true, place);
  if (Array.isArray(value)) return isIn(subject, value, place);
  if (!isPlainObject(value)) return equals(subject, value, place);
  const names = Object.keys(value);
  if (names.length === 0) throw invalid(`${place} has no condition`);
  const terms = names.map((name) => {
    const test = TESTS.get(name);
    if (test) return test(subject, value[name], `${name} in ${place}`);
    if (name === 'anyOf') return oneOf(of, isNegated, key, alternatives(value[name], `${name} in ${place}`));
    if (name === 'noneOf') return noneOf(of, key, alternatives(value[name], `${name} in ${place}`));
    throw invalid(`${place} has an unknown operator "${name}"${didYouMean(name, [...TESTS.keys(), ...LISTS])}`);
  });
  return allOf(terms);
}

const LISTS = ['anyOf', 'noneOf'];

function alternatives(list: unknown, place: string): unknown[] {
  if (!Array.isArray(list)) throw invalid(`${place} must be an array`);
  if (list.some((each) => isPlainObject(each) && LISTS.some((name) => name in each)))
    throw invalid(`${place} cannot hold another anyOf or noneOf`);
  return Array.from(list);
}

function oneOf(subject: Subject, isNegated: boolean, key: string, conditions: readonly unknown[]): Expression {
  return { kind: 'or', terms: conditions.map((condition) => conditionOn(subject, isNegated, key, condition)) };
}

/** A test of NULL is unknown, so NULL is settled apart from the values. */
function noneOf(subject: Subject, key: string, conditions: readonly unknown[]): Expression {
  const passesNull = (each: unknown): boolean =>
    each === null || (isPlainObject(each) && each.isNull === true && Object.keys(each).length === 1);
  const isUnlisted = not(oneOf(subject, false, key, conditions));
  return conditions.some(passesNull) ? isUnlisted : { kind: 'or', terms: [isUnlisted, testsOf(subject).isNull()] };
}

function checkValue(value: unknown, place: string): unknown {
  if (value === undefined) throw invalid(`${place} has an undefined value`);
  if (typeof value !== 'object' || value === null || value instanceof Date || value instanceof TypedValue) return value;
  if (value instanceof JsonNumber || value instanceof Uint8Array) return value;
  throw invalid(`${place} must be a boolean, number, bigint, string, Date, Uint8Array or null`);
}

function allOf(terms: readonly Expression[]): Expression {
  return terms.length === 1 ? terms[0] : { kind: 'and', terms };
}
