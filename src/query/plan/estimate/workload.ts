import type { Plan } from '../../logical/plan.js';
import { nodesOf } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';
import { selectivityIn } from './selectivity.js';

// Nanoseconds to read a row and join or group it: along with its neighbours, or picked out alone.
const SCANNED_ROW = 10;
const PICKED_ROW = 200;

/**
 * A low guess at a plan's nanoseconds, from footers alone, so it can be had before joins are ordered. Every filter is
 * taken to thin out the largest table. A query that an index or zone maps might answer is taken to cost nothing.
 */
export function leastWork(root: Plan, planning: Planning): number {
  const nodes = nodesOf(root);
  if (!nodes.some(readsEveryRow)) return 0;
  let largest = 0;
  let share = 1;
  for (const node of nodes) {
    if (node.kind !== 'scan') continue;
    largest = Math.max(largest, planning.statistics(node.table).liveRows);
    for (const filter of node.filters) share *= selectivityIn(node, filter, planning);
  }
  return largest * Math.min(SCANNED_ROW, share * PICKED_ROW);
}

function readsEveryRow(plan: Plan): boolean {
  if (plan.kind !== 'aggregate') return plan.kind === 'join';
  return plan.keys.length > 0 && plan.calls.some(({ name }) => name !== 'count');
}
