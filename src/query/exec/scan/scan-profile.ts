import { type AccessProfile, createProfile, mergeProfiles } from '../access/profile.js';

export interface JoinFilterProfile {
  tested: number;
  removed: number;
  /** It passed nearly every row, and was given up. */
  dropped: boolean;
}

/** What one scan did. Plain data: each thread fills its own. */
export interface ScanProfile {
  readonly access: AccessProfile;
  /** What each join filter did on column data. What it did on an index is in `access`. */
  readonly joinFilters: JoinFilterProfile[];
}

export function createScanProfile(detailed: boolean, joinFilters: number): ScanProfile {
  const profile: ScanProfile = { access: createProfile(detailed), joinFilters: [] };
  for (let i = 0; i < joinFilters; i++) profile.joinFilters.push({ tested: 0, removed: 0, dropped: false });
  return profile;
}

export function mergeScanProfiles(into: ScanProfile, from: ScanProfile): void {
  mergeProfiles(into.access, from.access);
  for (const [i, filter] of into.joinFilters.entries()) {
    filter.tested += from.joinFilters[i].tested;
    filter.removed += from.joinFilters[i].removed;
    filter.dropped ||= from.joinFilters[i].dropped;
  }
}
