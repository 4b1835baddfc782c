// The loads that had a label, oldest first. They join at the end and leave from the front.
import type { LabelledLoad } from '../catalog.js';

/** About 7 MB of manifest, with labels as long as a UUID. */
export const LABELS_KEPT = 100_000;

export interface LoadsChange {
  readonly dropped: number;
  readonly added: readonly LabelledLoad[];
}

export function withLoad(loads: readonly LabelledLoad[], load: LabelledLoad): readonly LabelledLoad[] {
  return applyLoads(loads, { dropped: loads.length < LABELS_KEPT ? 0 : 1, added: [load] });
}

export function diffLoads(before: readonly LabelledLoad[], after: readonly LabelledLoad[]): LoadsChange | null {
  if (before === after) return null;
  const kept = after.lastIndexOf(before[before.length - 1]) + 1;
  return { dropped: before.length - kept, added: after.slice(kept) };
}

export function applyLoads(before: readonly LabelledLoad[], change?: LoadsChange | null): readonly LabelledLoad[] {
  return change ? before.slice(change.dropped).concat(change.added) : before;
}
