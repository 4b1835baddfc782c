import { isVolatile } from '../../expr/effects.js';
import { readsOnly } from '../../expr/trees.js';
import { outputIds } from '../../logical/columns.js';
import type { Join, Plan, Sort } from '../../logical/plan.js';
import { transformUp } from '../../logical/traverse.js';
import { withRows } from '../estimate/rows.js';
import { rowsOf } from '../estimate/values.js';
import type { Planning } from '../planning.js';
import { inputOn, isLookup, opposite, type Side } from '../properties/lookups.js';

/** Taking the top N twice pays if the first time divides the rows by this much. */
const MIN_REDUCTION = 4;

/** Takes a top N before the joins that only describe its rows, so that they look up N keys. */
export function lookUpAfterTop(root: Plan, planning: Planning): Plan {
  return transformUp(root, (plan) => (plan.kind === 'sort' ? withEarlyTop(plan, planning) : plan));
}

function withEarlyTop(sort: Sort, planning: Planning): Sort {
  if (sort.top === undefined || sort.keys.some(({ expr }) => isVolatile(expr))) return sort;
  const { top } = sort;
  const lowered = (plan: Plan): Plan | undefined => {
    if (plan.kind !== 'join' || rowsOf(plan) < top * MIN_REDUCTION) return undefined;
    const ranked = rankedSide(plan, sort, planning);
    if (!ranked) return undefined;
    const input = inputOn(plan, ranked);
    const first = lowered(input) ?? withRows({ ...sort, inputs: [input] }, top);
    return withRows(hashing(plan, ranked, first), top);
  };
  const input = lowered(sort.inputs[0]);
  // A join keeps no order, so the sort stays above it as well.
  return input ? { ...sort, inputs: [input] } : sort;
}

/** The side that has all the sort's keys, if the other is only looked up. */
function rankedSide(plan: Join, { keys }: Sort, planning: Planning): Side | undefined {
  return (['left', 'right'] as const).find((side) => {
    const columns = outputIds(inputOn(plan, side));
    return keys.every(({ expr }) => readsOnly(expr, columns)) && isLookup(plan, opposite(side), planning);
  });
}

/** The join with `few` in the place of one side, and hashed, so that its keys filter the other side's scan. */
function hashing(plan: Join, side: Side, few: Plan): Join {
  if (side === 'right') return { ...plan, inputs: [plan.inputs[0], few], build: 'right' };
  if (plan.type !== 'inner') return { ...plan, inputs: [few, plan.inputs[1]], build: 'left' };
  // An inner join is always written with its build side on the right.
  const keys = plan.keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  return { ...plan, inputs: [plan.inputs[1], few], keys, build: 'right' };
}
