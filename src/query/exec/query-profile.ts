import type { Join, Plan, Scan } from '../logical/plan.js';
import type { AttachedFilter } from './join/join-filter.js';
import type { NodeId } from './pipeline/pipeline.js';
import { mergeScanProfiles, type ScanProfile } from './scan/scan-profile.js';
import type { ScanSpec } from './scan/scan-spec.js';

/** Apache Doris's profile counters. Those named "Filtered" count rows removed. */
export interface QueryStats {
  /** Rows whose column data was read. */
  readonly RawRowsRead: number;
  readonly RowsBitmapIndexFiltered: number;
  readonly RowsBloomFilterFiltered: number;
  /** By zone maps. */
  readonly RowsStatsFiltered: number;
  /** By join filters, on column data. */
  readonly RowsJoinFiltered: number;
}

export const NO_STATS: QueryStats = {
  RawRowsRead: 0,
  RowsBitmapIndexFiltered: 0,
  RowsBloomFilterFiltered: 0,
  RowsStatsFiltered: 0,
  RowsJoinFiltered: 0,
};

export interface ScanRecord {
  readonly profile: ScanProfile;
  readonly joinFilters: readonly AttachedFilter[];
  /** For each column, its table-wide dictionary if the scan used one. */
  readonly dictionaries?: ScanSpec['dictionaries'];
}

export interface NodeRecord {
  readonly id: NodeId;
  readonly startedAt: number;
  /** When the last pipeline through the node ended. Absent if none ran. */
  finishedAt?: number;
  rows: number;
  /** Written to temporary files. */
  spilledBytes?: number;
  segments?: SegmentCounts;
}

/** How an index aggregate answered its table's segments: from table-wide totals, by kernels, or by a scan. */
export type SegmentCounts = Readonly<Record<'totalled' | 'counted' | 'scanned', number>>;

/** What a query did. Rows and times for each node are kept only for EXPLAIN ANALYZE. */
export class QueryProfile {
  readonly analyze: boolean;
  readonly scans = new Map<Scan, ScanRecord>();
  readonly nodes = new Map<Plan, NodeRecord>();
  /** The names of the filters that each join built. */
  readonly filters = new Map<Join, string[]>();
  private filterCount = 0;

  constructor(analyze: boolean) {
    this.analyze = analyze;
  }

  get stats(): QueryStats {
    const stats = { ...NO_STATS };
    for (const { profile } of this.scans.values()) {
      stats.RawRowsRead += profile.access.rowsRead;
      stats.RowsBitmapIndexFiltered += profile.access.RowsBitmapIndexFiltered;
      stats.RowsBloomFilterFiltered += profile.access.RowsBloomFilterFiltered;
      stats.RowsStatsFiltered += profile.access.RowsStatsFiltered;
      for (const { removed } of profile.joinFilters) stats.RowsJoinFiltered += removed;
    }
    return stats;
  }

  /** Milliseconds from the first node's start to the last one's end. */
  get elapsed(): number {
    const records = [...this.nodes.values()];
    return records.length > 0
      ? Math.max(...records.map(({ startedAt, finishedAt = startedAt }) => finishedAt)) - records[0].startedAt
      : 0;
  }

  startNode(plan: Plan): NodeId {
    const record = this.nodes.get(plan) ?? { id: this.nodes.size, startedAt: performance.now(), rows: 0 };
    this.nodes.set(plan, record);
    return record.id;
  }

  /** Returns a function that removes the records made after this call. */
  mark(): () => void {
    const sizes = [this.scans, this.nodes, this.filters].map((records) => [records, records.size] as const);
    return () => {
      for (const [records, size] of sizes)
        for (const key of [...records.keys()].slice(size)) records.delete(key as never);
    };
  }

  addSpill(plan: Plan, bytes: number): void {
    const record = this.nodes.get(plan);
    if (record) record.spilledBytes = bytes;
  }

  addSegments(plan: Plan, segments: SegmentCounts): void {
    const record = this.nodes.get(plan);
    if (record) record.segments = segments;
  }

  /** For rows that pass through no pipeline. */
  addRowsOf(plan: Plan, rows: number): void {
    const record = this.nodes.get(plan);
    if (record) this.addRows(new Map([[record.id, rows]]));
  }

  addRows(rowsByNode: ReadonlyMap<NodeId, number>): void {
    if (rowsByNode.size === 0) return;
    // A recursive query may swap a join's sides. The swapped copy shares the original's record.
    for (const record of new Set(this.nodes.values())) {
      const rows = rowsByNode.get(record.id);
      if (rows === undefined) continue;
      record.rows += rows;
      record.finishedAt = performance.now();
    }
  }

  /** Takes over `profile`. */
  addScan(
    scan: Scan,
    joinFilters: readonly AttachedFilter[],
    profile: ScanProfile,
    dictionaries?: ScanSpec['dictionaries'],
  ): void {
    const record = this.scans.get(scan);
    if (record) mergeScanProfiles(record.profile, profile);
    else this.scans.set(scan, { joinFilters, profile, dictionaries });
  }

  nameFilter(join: Join): string {
    const names = this.filters.get(join) ?? [];
    // A run makes at most a filter for each key and one for them all. Later steps of a recursive query add no names.
    if (names.length > join.keys.length) return names[0];
    const name = `Bitmap${++this.filterCount}`;
    this.filters.set(join, [...names, name]);
    return name;
  }
}
