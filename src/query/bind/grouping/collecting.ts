// string_agg, array_agg and JSON's aggregates. A window over the group's rows joins their texts, and the grouping picks up the result.

import { arrayOf, JSON_TYPE, TEXT, typeName } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { sameExpression } from '../../expr/identity.js';
import { isNull } from '../../expr/predicates.js';
import { constant } from '../../expr/trees.js';
import { underJsonNames } from '../../functions/json/tables.js';
import type { SortKey } from '../../logical/plan.js';
import type { Call } from '../../parse/ast.js';
import { errorAt, unsupported } from '../../parse/errors.js';
import { filtered } from '../aggregates/form.js';
import { sortKey } from '../relational/ordering.js';
import { callFunction } from '../scalar/call-function.js';
import { cast, isArray } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import { jsonObject, toJson } from '../scalar/json-building.js';
import type { Scope } from '../scope.js';
import type { SelectAggregation } from './aggregates.js';

/** How one aggregate turns its arguments into text to join, and the joined text into its result. */
interface Collector {
  readonly argumentNames: readonly string[];
  parts(args: readonly Expr[], call: Call): Pick<Collection, 'piece' | 'separator'>;
  result(joined: Expr, value: Expr): Expr;
}

const NOTHING = constant('', TEXT);

function jsonCollector(
  argumentNames: readonly string[],
  piece: (args: readonly Expr[]) => Expr,
  joiner: string,
): Collector {
  return {
    argumentNames,
    parts: (args) => ({ piece: cast(piece(args), TEXT), separator: constant(',', TEXT) }),
    result: (joined) => callFunction(joiner, [joined]),
  };
}

const COLLECTORS: ReadonlyMap<string, Collector> = new Map<string, Collector>([
  [
    'string_agg',
    {
      argumentNames: ['a value', 'a separator'],
      parts(args, call) {
        const wrong = args.find(({ type }) => type.kind !== 'text');
        if (wrong) throw errorAt(call, 'invalid', `${call.name} takes text, not ${typeName(wrong.type)}`, '42883');
        return { piece: args[0], separator: args[1] };
      },
      result: (joined) => joined,
    },
  ],
  [
    'array_agg',
    {
      argumentNames: ['a value'],
      parts([value], call) {
        if (isArray(value)) throw unsupported(call, 'arrays of arrays');
        return { piece: elementText(value), separator: NOTHING };
      },
      result: asArrayOf,
    },
  ],
  ...underJsonNames({
    agg: jsonCollector(
      ['a value'],
      ([value]) => ({ kind: 'coalesce', type: JSON_TYPE, args: [toJson(value), constant('null', JSON_TYPE)] }),
      'json.joined_array',
    ),
    object_agg: jsonCollector(['a key', 'a value'], (args) => jsonObject(args), 'json.joined_object'),
  }),
]);

export const COLLECTING_NAMES: readonly string[] = [...COLLECTORS.keys()];

export interface Collection {
  /** The text that a row adds. NULL adds nothing. */
  readonly piece: Expr;
  readonly separator: Expr;
  readonly order: readonly SortKey[];
  /** For DISTINCT: leaves out a row whose `order` keys equal those of the row before. */
  readonly distinct: boolean;
}

/** Binds the arguments, and returns a function that adds the call to its grouping. */
export function bindCollectingCall(call: Call, scope: Scope): (aggregation: SelectAggregation) => Expr {
  const collect = bindCollection(call, scope);
  return (aggregation) => collect((collection) => aggregation.addCollection(collection));
}

/**
 * Binds the arguments. Returns a function that builds the result, given a way to join the texts of a group or a frame.
 */
export function bindCollection(call: Call, scope: Scope): (join: (collection: Collection) => Expr) => Expr {
  const { argumentNames, parts, result } = COLLECTORS.get(call.name) as Collector;
  if (call.args.length !== argumentNames.length)
    throw errorAt(call, 'invalid', `${call.name} takes ${argumentNames.join(' and ')}`, '42883');
  const args = call.args.map((arg) => scope.reusable(bindExpression(arg, scope), 2));
  const [value, other] = args;
  const { piece: text, separator } = parts(args, call);
  const piece = scope.reusable(filtered(text, call, scope), 2);
  const order = (call.orderBy ?? []).map((item) => sortKey(bindExpression(item.expression, scope), item));
  const distinct = call.distinct === true;
  if (distinct) {
    if (!order.every(({ expr }) => sameExpression(expr, comparedAs(value)))) {
      throw errorAt(call, 'invalid', 'with DISTINCT, an aggregate can be ordered only by its value', '42P10');
    }
    if (other && other.kind !== 'constant') throw unsupported(call, `DISTINCT with ${argumentNames[1]} that varies`);
    // The second key sets apart the rows that FILTER leaves out.
    for (const expr of [comparedAs(value), isNull(piece)]) order.push({ expr, descending: false, nullsFirst: false });
  }
  return (join) => result(join({ piece, separator, order, distinct }), value);
}

/** `ARRAY(query)`, where `value` is the query's column and the aggregation reads its rows. */
export function collectArray(value: Expr, aggregation: SelectAggregation): Expr {
  const joined = aggregation.addCollection({
    piece: elementText(value),
    separator: NOTHING,
    order: [],
    distinct: false,
  });
  return asArrayOf({ kind: 'coalesce', type: TEXT, args: [joined, NOTHING] }, value);
}

/** An array is held as its elements, end to end. */
function elementText(value: Expr): Expr {
  return { kind: 'call', name: 'array.of', type: TEXT, args: [value] };
}

function asArrayOf(elements: Expr, { type }: Expr): Expr {
  return { kind: 'call', name: 'array.joined', type: arrayOf(type), args: [elements] };
}
