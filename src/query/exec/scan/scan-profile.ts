import { type AccessProfile, createProfile, mergeProfiles } from '../access/profile.js';
import { USELESS_PASS_RATE } from '../join/join-filter.js';

/** A join filter is judged after this many rows. */
const TRIAL_ROWS = 1 << 16;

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

/** Counts what a join filter did, and gives it up if it is of too little use and not `required`. */
export function recordJoinFilter(profile: JoinFilterProfile, required: boolean, tested: number, passed: number): void {
  profile.tested += tested;
  profile.removed += tested - passed;
  const isUseless = profile.tested - profile.removed > profile.tested * USELESS_PASS_RATE;
  profile.dropped = !required && profile.tested >= TRIAL_ROWS && isUseless;
}

export function mergeScanProfiles(into: ScanProfile, from: ScanProfile): void {
  mergeProfiles(into.access, from.access);
  // In a recursive query, one scan may have more join filters at one step than at another.
  for (const [i, filter] of into.joinFilters.slice(0, from.joinFilters.length).entries()) {
    filter.tested += from.joinFilters[i].tested;
    filter.removed += from.joinFilters[i].removed;
    filter.dropped ||= from.joinFilters[i].dropped;
  }
}
