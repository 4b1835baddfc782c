/** The planner's switches, under the names that SET uses. */
export interface PlanSettings {
  /** Off forces scans. */
  readonly enable_bitmapscan: boolean;
  /** Off forces indexes wherever they can answer. */
  readonly enable_seqscan: boolean;
  /** Off turns join filters off. */
  readonly enable_bitmap_filter: boolean;
}

export const DEFAULT_PLAN_SETTINGS: PlanSettings = {
  enable_bitmapscan: true,
  enable_seqscan: true,
  enable_bitmap_filter: true,
};
