// Types of which one value can be held in several ways. They are compared by a key, which `comparedAs` puts in.

import { comparisonKey } from '../../core/json/compare.js';
import { elementsCaster } from '../../core/values/cast.js';
import { intervalLength } from '../../core/values/interval-values.js';
import { arrayOf, BIGINT, type SqlType, TEXT } from '../../core/values/types.js';
import type { Exact, Scalar } from '../../core/values/values.js';
import type { FunctionTable, Implementation } from './function.js';

export interface ComparisonKey {
  readonly type: SqlType;
  /** The keys of two values are equal, and ordered, as the values are. */
  readonly of: (value: Scalar) => Scalar;
  /** The least value as held is a least value, so `min` and its like need no key. */
  readonly isHeldInOrder?: boolean;
}

const KEYS: { readonly [Kind in SqlType['kind']]?: ComparisonKey } = {
  interval: { type: BIGINT, of: (interval) => intervalLength(interval as Exact), isHeldInOrder: true },
  json: { type: TEXT, of: (json) => comparisonKey(json as string) },
};

/** Undefined for a type whose values are compared as they are held. */
export function comparisonKeyOf(type: SqlType): ComparisonKey | undefined {
  if (type.kind !== 'array') return KEYS[type.kind];
  const key = KEYS[type.element.kind];
  return key && { type: arrayOf(key.type), of: elementsCaster(type.element, key.type, key.of) };
}

/** The binder states the type. */
export const COMPARISON_OPERATIONS: FunctionTable = {
  comparison_key: {
    resolve: () => undefined,
    implement: ([type]) => (comparisonKeyOf(type) as ComparisonKey).of as Implementation,
  },
};
