// Rough sizes from footers alone, which can be had before joins are ordered.

import type { Plan } from '../../logical/plan.js';
import { nodesOf } from '../../logical/traverse.js';
import type { Planning } from '../planning.js';
import { selectivityIn } from './selectivity.js';

// Nanoseconds to read a row and join or group it: along with its neighbours, or picked out alone.
const SCANNED_ROW = 10;
const PICKED_ROW = 200;

/**
 * The share of the largest table's rows that a plan keeps, assuming that every scan's filters also reduce that table.
 */
export function filteredShare(root: Plan, planning: Planning): number {
  let share = 1;
  for (const node of nodesOf(root)) {
    if (node.kind === 'scan') for (const filter of node.filters) share *= selectivityIn(node, filter, planning);
  }
  return share;
}

/** A low guess at a plan's nanoseconds. A query that an index or zone maps might answer is taken to cost nothing. */
export function leastWork(root: Plan, planning: Planning): number {
  const nodes = nodesOf(root);
  if (!nodes.some(readsEveryRow)) return 0;
  const largest = nodes.reduce(
    (most, node) => (node.kind === 'scan' ? Math.max(most, planning.statistics(node.table).liveRows) : most),
    0,
  );
  return largest * Math.min(SCANNED_ROW, filteredShare(root, planning) * PICKED_ROW);
}

function readsEveryRow(plan: Plan): boolean {
  if (plan.kind !== 'aggregate') return plan.kind === 'join';
  return plan.keys.length > 0 && plan.calls.some(({ name }) => name !== 'count');
}
