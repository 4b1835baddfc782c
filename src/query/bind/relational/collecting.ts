// string_agg and array_agg. A window over the group's rows joins their texts, and the grouping picks up the result.

import { arrayOf, TEXT, typeName } from '../../../core/types.js';
import type { Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { isNull } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import type { SortKey } from '../../logical/plan.js';
import type { Call } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { isArray } from '../scalar/arrays.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import type { Scope } from '../scope.js';
import { type Aggregation, filtered } from './aggregates.js';
import { sortKey } from './ordering.js';

export const COLLECTING_NAMES: readonly string[] = ['string_agg', 'array_agg'];

export interface Collection {
  /** The text that a row adds. NULL adds nothing. */
  readonly piece: Expr;
  readonly separator: Expr;
  readonly order: readonly SortKey[];
  /** Leaves out a row that `order` does not tell from the one before. */
  readonly distinct: boolean;
}

/** Binds the arguments, and gives what then adds the call to its grouping. */
export function bindCollectingCall(call: Call, scope: Scope): (aggregation: Aggregation) => Expr {
  const makesArray = call.name === 'array_agg';
  if (call.args.length !== (makesArray ? 1 : 2)) {
    throw errorAt(call, 'invalid', `${call.name} takes a value${makesArray ? '' : ' and a separator'}`, '42883');
  }
  const [value, separator = NOTHING] = call.args.map((arg) => scope.reusable(bindExpression(arg, scope), 2));
  if (makesArray && isArray(value)) throw unsupported(call, 'arrays of arrays');
  const wrong = makesArray ? undefined : [value, separator].find(({ type }) => type.kind !== 'text');
  if (wrong) throw errorAt(call, 'invalid', `${call.name} takes text, not ${typeName(wrong.type)}`, '42883');
  const piece = scope.reusable(filtered(makesArray ? elementText(value) : value, call, scope), 2);
  const order = (call.orderBy ?? []).map((item) => sortKey(bindExpression(item.expression, scope), item));
  const distinct = call.distinct === true;
  if (distinct) {
    if (!order.every(({ expr }) => sameExpression(expr, comparedAs(value)))) {
      throw errorAt(call, 'invalid', 'with DISTINCT, an aggregate can be ordered only by its value', '42P10');
    }
    if (separator.kind !== 'constant') throw unsupported(call, 'DISTINCT with a separator that varies');
    // The second key sets apart the rows that FILTER leaves out.
    for (const expr of [comparedAs(value), isNull(piece)]) order.push({ expr, descending: false, nullsFirst: false });
  }
  return (aggregation) => {
    const joined = aggregation.addCollection({ piece, separator, order, distinct });
    return makesArray ? asArrayOf(joined, value) : joined;
  };
}

/** `ARRAY(query)`, where `value` is the query's column and the aggregation reads its rows. */
export function collectArray(value: Expr, aggregation: Aggregation): Expr {
  const joined = aggregation.addCollection({
    piece: elementText(value),
    separator: NOTHING,
    order: [],
    distinct: false,
  });
  return asArrayOf({ kind: 'coalesce', type: TEXT, args: [joined, NOTHING] }, value);
}

const NOTHING = constant('', TEXT);

/** An array is held as its elements, end to end. */
function elementText(value: Expr): Expr {
  return { kind: 'call', name: 'array.of', type: TEXT, args: [value] };
}

function asArrayOf(elements: Expr, { type }: Expr): Expr {
  return { kind: 'call', name: 'array.joined', type: arrayOf(type), args: [elements] };
}
