import { countBits } from '../../../core/bits.js';
import type { LiveRows } from '../../../index/rows/live-rows.js';
import { type AccessProfile, addToNode, nodeKey } from './profile.js';
import { isOptional } from './segment-planner.js';
import { candidatesOf, type Step } from './step.js';

/** Adds to the profile what a segment's plan removed, given that it left `selected` rows. */
export function recordOutcome(profile: AccessProfile, root: Step, live: LiveRows, selected: number): void {
  const afterZones = live.countInPages(root.zonePages);
  const afterBloom = root.pages === root.zonePages ? afterZones : live.countInPages(root.pages);
  profile.RowsStatsFiltered += live.count() - afterZones;
  profile.RowsBloomFilterFiltered += afterZones - afterBloom;
  profile.RowsBitmapIndexFiltered += afterBloom - selected;
  recordJoinFilters(profile, root, live.segmentRows);
  if (profile.detailed)
    recordTree(profile, root, (step) => (step.rows > 0 ? live.countOf(candidatesOf(step, live.segmentRows)) : 0));
}

export function recordPages(profile: AccessProfile, root: Step, pages: number): void {
  if (root.exact) profile.exactPages += countBits(pages);
  else if (root.parts.some(({ method }) => method !== 'scan')) profile.lossyPages += countBits(pages);
}

export function recordTree(profile: AccessProfile, root: Step, rowsOf: (step: Step) => number): void {
  const visit = (step: Step): void => {
    addToNode(profile.nodes, nodeKey(step.condition, step.method), rowsOf(step));
    step.parts.forEach(visit);
  };
  visit(root);
  if (root.exact) return;
  for (const { exact, condition } of root.parts) {
    if (!exact && !isOptional(condition)) profile.rechecked[condition.id] = true;
  }
}

function recordJoinFilters(profile: AccessProfile, root: Step, segmentRows: number): void {
  for (const { condition, method, rows } of root.parts) {
    if (method === 'index' && isOptional(condition))
      addToNode(profile.joinFilters, condition.joinFilter, segmentRows - rows);
  }
}
