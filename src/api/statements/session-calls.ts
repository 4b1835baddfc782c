// Functions that change the session. A query may evaluate an expression any number of times, so these functions are
// accepted only where each call is sure to run exactly once.

import type { Expression, QueryExpression, SelectItem } from '../../query/parse/ast.js';

const LOCK_KEYS = [['bigint'], ['int', 'int']];

/** The lists of parameter types that each takes. */
const SIGNATURES = {
  set_config: [['text', 'text', 'boolean']],
  pg_advisory_lock: LOCK_KEYS,
  pg_try_advisory_lock: LOCK_KEYS,
  pg_advisory_xact_lock: LOCK_KEYS,
  pg_try_advisory_xact_lock: LOCK_KEYS,
  pg_advisory_unlock: LOCK_KEYS,
  pg_advisory_unlock_all: [[]],
} satisfies Record<string, string[][]>;

export type SessionFunction = keyof typeof SIGNATURES;

/** One item of a select list. `values` gives the arguments of its `call`, or else the item itself. */
export interface SessionStep<Values> {
  readonly call?: SessionFunction;
  readonly values: Values;
  /** False for an item of a WITH query. */
  readonly isShown: boolean;
}

type ParsedStep = SessionStep<readonly SelectItem['expression'][]>;

/** Undefined unless the query calls such a function, and has a form in which it can. */
export function sessionSteps(query: QueryExpression): ParsedStep[] | undefined {
  const steps = bareItems(query).map((item) => stepOf(item, true));
  return steps.some(({ call }) => call) ? steps : stepsAfterWith(query);
}

/** `WITH first AS (SELECT calls) SELECT calls FROM first`, which is how programs put calls in order. */
function stepsAfterWith(query: QueryExpression): ParsedStep[] | undefined {
  if (query.kind !== 'select' || query.with?.length !== 1 || query.from?.kind !== 'table') return undefined;
  const [first] = query.with;
  if (query.from.table.schema !== undefined || query.from.table.name !== first.name) return undefined;
  const before = bareItems(first.query).map((item) => stepOf(item, false));
  const after = bareItems({ ...query, with: undefined, from: undefined }).map((item) => stepOf(item, true));
  const areCalls = (steps: readonly ParsedStep[]): boolean => steps.length > 0 && steps.every(({ call }) => call);
  return areCalls(before) && areCalls(after) ? [...before, ...after] : undefined;
}

/** The items of a SELECT that has no other clause, and so evaluates each just once. */
function bareItems(query: QueryExpression): readonly SelectItem[] {
  if (query.kind !== 'select' || query.from) return [];
  const hasClause = Object.entries(query).some(([key, value]) => value && !['kind', 'position', 'items'].includes(key));
  return hasClause ? [] : query.items;
}

function stepOf({ expression }: SelectItem, isShown: boolean): ParsedStep {
  const plain = { values: [expression], isShown };
  if (expression.kind !== 'call' || !Object.hasOwn(SIGNATURES, expression.name)) return plain;
  const call = expression.name as SessionFunction;
  const types = SIGNATURES[call].find(({ length }) => length === expression.args.length);
  if (!types) return plain;
  const values = expression.args.map(
    (operand, at): Expression => ({ kind: 'cast', operand, type: { name: types[at], modifiers: [] } }),
  );
  return { call, values, isShown };
}
