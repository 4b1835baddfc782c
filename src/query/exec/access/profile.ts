import type { ScanCondition } from './conditions.js';
import { METHODS, type Method } from './step.js';

/** What one node of the bitmap tree did, summed over segments. */
export interface NodeProfile {
  segments: number;
  rows: number;
}

/** How a scan's rows were found. Plain data: each thread fills its own, and `mergeProfiles` adds them up. */
export interface AccessProfile {
  RowsBitmapIndexFiltered: number;
  RowsBloomFilterFiltered: number;
  RowsStatsFiltered: number;
  /** Rows whose column data was read, and those that a test of it removed. */
  rowsRead: number;
  removedByFilter: number;
  /** Pages selected with nothing left to recheck. */
  exactPages: number;
  /** Pages selected by an index, a Bloom filter or a zone map whose rows must be rechecked. */
  lossyPages: number;
  /** For each join filter, the segments in which an index applied it, and the rows there that lack its keys. */
  readonly joinFilters: Record<number, NodeProfile>;
  /** Whether to fill the fields below, which costs extra passes over bitmaps. */
  readonly detailed: boolean;
  /** By `nodeKey`. */
  readonly nodes: Record<number, NodeProfile>;
  /** By `nodeKey`, for the root and its parts: the rows that reached the node, and that it ruled out. */
  readonly removed: Record<number, NodeProfile>;
  /** Why an index was not used, by the condition's id. */
  readonly passedOver: Record<number, string>;
  /** The ids of the top-level conditions that some segment left to be tested row by row. */
  readonly rechecked: Record<number, true>;
}

export function createProfile(detailed: boolean): AccessProfile {
  return {
    RowsBitmapIndexFiltered: 0,
    RowsBloomFilterFiltered: 0,
    RowsStatsFiltered: 0,
    rowsRead: 0,
    removedByFilter: 0,
    exactPages: 0,
    lossyPages: 0,
    joinFilters: {},
    detailed,
    nodes: {},
    removed: {},
    passedOver: {},
    rechecked: {},
  };
}

/** Segments may answer one condition in different ways, and each way is a node of its own. */
export function nodeKey(condition: ScanCondition, method: Method): number {
  return condition.id * METHODS.length + METHODS.indexOf(method);
}

/** Adds one segment's rows, or another thread's totals, to a node. */
export function addToNode(nodes: Record<number, NodeProfile>, id: number, rows: number, segments = 1): void {
  nodes[id] ??= { segments: 0, rows: 0 };
  nodes[id].segments += segments;
  nodes[id].rows += rows;
}

export function mergeProfiles(into: AccessProfile, from: AccessProfile): void {
  into.RowsBitmapIndexFiltered += from.RowsBitmapIndexFiltered;
  into.RowsBloomFilterFiltered += from.RowsBloomFilterFiltered;
  into.RowsStatsFiltered += from.RowsStatsFiltered;
  into.rowsRead += from.rowsRead;
  into.removedByFilter += from.removedByFilter;
  into.exactPages += from.exactPages;
  into.lossyPages += from.lossyPages;
  for (const field of ['joinFilters', 'nodes', 'removed'] as const) {
    for (const [id, node] of Object.entries(from[field])) addToNode(into[field], Number(id), node.rows, node.segments);
  }
  Object.assign(into.passedOver, from.passedOver);
  Object.assign(into.rechecked, from.rechecked);
}
