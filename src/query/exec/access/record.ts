import { countBits } from '../../../core/bits.js';
import { allPages, type PageMask, rowsInPages } from '../../../segment/rows/pages.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { liveRows } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { isOptional } from './conditions.js';
import { type AccessProfile, addToNode, nodeKey } from './profile.js';
import { type AccessStep, candidatesOf, narrow } from './step.js';

function countAndRelease(rows: RowSet): number {
  const count = rows.count();
  rows.release();
  return count;
}

function liveRowsIn(view: SegmentView, pages: PageMask): number {
  if (pages === allPages(view.rows)) return liveRows(view);
  return view.deleted && pages !== 0 ? countAndRelease(view.liveRows(pages)) : rowsInPages(pages, view.rows);
}

/** Adds to the profile what a segment's plan removed, given that it left `selected` rows. */
export function recordOutcome(profile: AccessProfile, root: AccessStep, view: SegmentView, selected: number): void {
  const afterZones = liveRowsIn(view, root.zonePages);
  const afterBloom = root.pages === root.zonePages ? afterZones : liveRowsIn(view, root.pages);
  profile.RowsStatsFiltered += liveRows(view) - afterZones;
  profile.RowsBloomFilterFiltered += afterZones - afterBloom;
  profile.RowsBitmapIndexFiltered += afterBloom - selected;
  for (const { condition, method, rows } of root.parts) {
    if (method === 'index' && isOptional(condition))
      addToNode(profile.joinFilters, condition.joinFilter, view.rows - rows);
  }
  if (!profile.detailed) return;
  recordTree(profile, root, (step) => countAndRelease(candidatesOf(step, view)));
  recordRemovals(profile, root, view);
}

/** Applies the parts as a scan does, pages and then bitmaps, so each row counts for the first part that rules it out. */
function recordRemovals(profile: AccessProfile, root: AccessStep, view: SegmentView): void {
  let left = liveRows(view);
  const credit = (part: AccessStep, kept: number): void => {
    for (const step of [root, part]) addToNode(profile.removed, nodeKey(step.condition, step.method), left - kept);
    left = kept;
  };
  let pages = allPages(view.rows);
  for (const part of root.parts) {
    pages &= part.rows > 0 ? part.pages : 0;
    credit(part, liveRowsIn(view, pages));
  }
  const rows = view.liveRows(pages);
  try {
    for (const part of root.parts) {
      if (!part.hasBitmaps || left === 0) continue;
      narrow(part, rows);
      credit(part, rows.count());
    }
  } finally {
    rows.release();
  }
}

export function recordPages(profile: AccessProfile, root: AccessStep, rows: RowSet): void {
  let pages = 0;
  for (let rest = rows.pages; rest !== 0; rest &= rest - 1) if (rows.count(rest & -rest) > 0) pages |= rest & -rest;
  if (root.exact) profile.exactPages += countBits(pages);
  else if (root.parts.some(({ method }) => method !== 'scan')) profile.lossyPages += countBits(pages);
}

export function recordTree(profile: AccessProfile, root: AccessStep, rowsOf: (step: AccessStep) => number): void {
  const visit = (step: AccessStep): void => {
    addToNode(profile.nodes, nodeKey(step.condition, step.method), rowsOf(step));
    step.parts.forEach(visit);
  };
  visit(root);
  if (root.exact) return;
  for (const { exact, condition } of root.parts) {
    if (!exact && !isOptional(condition)) profile.rechecked[condition.id] = true;
  }
}
