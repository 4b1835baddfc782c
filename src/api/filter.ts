// A filter object becomes the syntax tree of a WHERE clause, and shares its path from there on.
import { BitloomError } from '../core/errors.js';
import { JsonNumber } from '../core/json-objects.js';
import { didYouMean } from '../core/suggest.js';
import type { Comparison } from '../core/value-set.js';
import { TypedValue } from '../query/bind/scalar/literals.js';
import type { Expression } from '../query/parse/ast.js';
import { columnNamed, literal } from '../query/statements/syntax.js';
import { invalid, isPlainObject } from './arguments.js';

export type FilterValue = boolean | number | bigint | string | Date | TypedValue | JsonNumber | null;

/** Tests of one column, which must all hold. */
export interface Condition {
  readonly eq?: FilterValue;
  readonly ne?: FilterValue;
  readonly lt?: FilterValue;
  readonly lte?: FilterValue;
  readonly gt?: FilterValue;
  readonly gte?: FilterValue;
  readonly in?: readonly FilterValue[];
  readonly notIn?: readonly FilterValue[];
  readonly like?: string;
  readonly isNull?: boolean;
}

/** Conditions by column name, which must all hold. A bare value is `eq`, a bare array `in`, a bare null `isNull`. */
export interface Filter {
  readonly $and?: readonly Filter[];
  readonly $or?: readonly Filter[];
  readonly $not?: Filter;
  readonly [column: string]: FilterValue | readonly FilterValue[] | Condition | Filter | readonly Filter[] | undefined;
}

/** Also stops a filter that contains itself. */
const MAX_DEPTH = 100;

type Test = (column: Expression, operand: unknown, place: string) => Expression;

function comparison(operator: Comparison): Test {
  return (left, operand, place) => ({ kind: 'compare', operator, left, right: literal(checkValue(operand, place)) });
}

const isIn: Test = (operand, values, place) => {
  if (!Array.isArray(values)) throw invalid(`${place} must be an array`);
  for (const value of values) checkValue(value, place);
  return { kind: 'any', operator: '=', operand, candidates: literal(values) };
};

const isNull: Test = (operand, wanted, place) => {
  if (typeof wanted !== 'boolean') throw invalid(`${place} must be true or false`);
  return wanted ? { kind: 'isNull', operand } : not({ kind: 'isNull', operand });
};

const like: Test = (operand, pattern, place) => {
  if (typeof pattern !== 'string') throw invalid(`${place} must be a string`);
  return { kind: 'like', operand, pattern: literal(pattern), ignoreCase: false };
};

const equals = comparison('=');

const TESTS = new Map<string, Test>([
  ['eq', equals],
  ['ne', comparison('<>')],
  ['lt', comparison('<')],
  ['lte', comparison('<=')],
  ['gt', comparison('>')],
  ['gte', comparison('>=')],
  ['in', isIn],
  ['notIn', (column, values, place) => not(isIn(column, values, place))],
  ['like', like],
  ['isNull', isNull],
]);

export function whereOf(filter: Filter | undefined): Expression | undefined {
  return filter === undefined ? undefined : conditionOf(filter);
}

export function conditionOf(filter: unknown, depth = 0): Expression {
  if (!isPlainObject(filter)) throw invalid('a filter must be a plain object');
  if (depth > MAX_DEPTH) throw new BitloomError('limit', `the filter is nested over ${MAX_DEPTH} levels deep`);
  return allOf(Object.keys(filter).map((key) => translateEntry(key, filter[key], depth)));
}

function translateEntry(key: string, value: unknown, depth: number): Expression {
  if (key === '$not') return not(conditionOf(value, depth + 1));
  if (key === '$and' || key === '$or') {
    if (!Array.isArray(value)) throw invalid(`${key} must be an array of filters`);
    return { kind: key === '$and' ? 'and' : 'or', terms: Array.from(value, (term) => conditionOf(term, depth + 1)) };
  }
  const column = columnNamed(key);
  const place = `the filter on "${key}"`;
  if (value === null) return isNull(column, true, place);
  if (Array.isArray(value)) return isIn(column, value, place);
  if (!isPlainObject(value)) return equals(column, value, place);
  const names = Object.keys(value);
  if (names.length === 0) throw invalid(`${place} has no condition`);
  const terms = names.map((name) => {
    const test = TESTS.get(name);
    if (test) return test(column, value[name], `${name} in ${place}`);
    throw invalid(`${place} has an unknown operator "${name}"${didYouMean(name, [...TESTS.keys()])}`);
  });
  return allOf(terms);
}

function checkValue(value: unknown, place: string): unknown {
  if (value === undefined) throw invalid(`${place} has an undefined value`);
  if (typeof value !== 'object' || value === null || value instanceof Date || value instanceof TypedValue) return value;
  if (value instanceof JsonNumber) return value;
  throw invalid(`${place} must be a boolean, number, bigint, string, Date or null`);
}

function allOf(terms: readonly Expression[]): Expression {
  return terms.length === 1 ? terms[0] : { kind: 'and', terms };
}

function not(operand: Expression): Expression {
  return { kind: 'not', operand };
}
