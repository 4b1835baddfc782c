// Plans compare, hash and sort values by their stored form. Where a type's equality differs from that, as JSON's does,
// the binder substitutes a comparison key.

import { BitloomError } from '../../../core/errors.js';
import { intervalsOfLength } from '../../../core/values/interval-values.js';
import { elementType, type SqlType, typeName } from '../../../core/values/types.js';
import { range, type ValueSet } from '../../../core/values/value-set.js';
import type { Exact } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import { isWithin } from '../../expr/predicates.js';
import { comparisonKeyOf } from '../../functions/comparison-keys.js';
import { fold } from './coercion.js';
import { knownLength } from './time/interval-parts.js';

/** What stands for `expr` wherever it is compared, grouped or sorted. For most types that is `expr` itself. */
export function comparedAs(expr: Expr): Expr {
  const key = comparisonKeyOf(expr.type);
  if (!key) return expr;
  return knownLength(expr) ?? fold({ kind: 'call', name: 'comparison_key', type: key.type, args: [expr] });
}

/** Tests what `comparedAs` gave. Intervals of one length are held as one range of numbers, which an index can find. */
export function isKeyWithin(key: Expr, set: ValueSet): Expr {
  if (key.kind !== 'call' || key.name !== 'comparison_key' || key.args[0].type.kind !== 'interval')
    return isWithin(key, set);
  const held = set.map(({ low, lowIncluded, high, highIncluded }) =>
    range(
      low === null ? null : intervalsOfLength(low as Exact)[lowIncluded ? 'min' : 'max'],
      lowIncluded,
      high === null ? null : intervalsOfLength(high as Exact)[highIncluded ? 'max' : 'min'],
      highIncluded,
    ),
  );
  return isWithin(key.args[0], held);
}

/**
 * Refuses a type whose stored forms do not sort as its values do, for an operation that picks the least or greatest.
 */
export function checkHeldInOrder(name: string, type: SqlType): void {
  if (comparisonKeyOf(type)?.isHeldInOrder !== true) checkHeldOneWay(name, type);
}

/** Refuses a type whose equal values can be stored in different ways, for an operation that compares stored forms. */
export function checkHeldOneWay(name: string, type: SqlType): void {
  if (comparisonKeyOf(type))
    throw new BitloomError('unsupported', `Bitloom does not support ${name} of ${typeName(type)}`);
}

/**
 * Replaces the arguments that a function only compares by their comparison keys. A function that also returns its
 * arguments cannot be given keys.
 */
export function comparedArguments(name: string, args: readonly Expr[]): readonly Expr[] {
  switch (name) {
    case 'array_contains':
    case 'array_position':
    case 'array.contains':
    case 'array.overlaps':
      return args.map(comparedAs);
    case 'array_remove':
      checkHeldOneWay(name, args[0].type);
      break;
    case 'array_min':
    case 'array_max':
    case 'array_sort':
      checkHeldInOrder(name, elementType(args[0].type) as SqlType);
      break;
    case 'least':
    case 'greatest':
      checkHeldInOrder(name, args[0].type);
  }
  return args;
}
