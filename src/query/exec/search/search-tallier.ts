import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { OPERATION } from '../../../segment/rows/kernels.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { narrowToStored, type StoredRows, storeRows } from '../../../segment/rows/stored-rows.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { type SearchPass, WHOLE_FILTER } from '../../physical/search.js';
import type { PlanSettings } from '../../settings.js';
import { Arenas } from '../memory/arena.js';
import { passTask, type SegmentTallier } from '../segment-pass.js';
import { FacetCounter } from './facet-counter.js';
import { addCounts, type FacetCounts } from './facet-counts.js';
import { KernelFilter } from './kernel-filter.js';
import type { Marks } from './mark-rows.js';

export interface SearchSpec {
  readonly pass: SearchPass;
  readonly settings: PlanSettings;
  /** Where rows are kept. */
  readonly arena: number;
  /** The segments still to be answered. By default, all. */
  readonly left?: ReadonlySet<number>;
  /** For each part that a scan has evaluated, the rows that pass it. */
  readonly marks: ReadonlyMap<number, Marks>;
}

export interface SearchTallies {
  total: number;
  /** By segment, the rows that pass the whole filter, if those are kept. */
  readonly matches: Map<number, StoredRows>;
  /** For each facet, its counts, and by segment the rows that are still to be counted. */
  readonly facets: readonly { readonly counts: FacetCounts; readonly uncounted: Map<number, StoredRows> }[];
  /** The parts that some segment could not evaluate without a scan. */
  readonly needScans: Set<number>;
}

/** One thread's part of a search pass. */
export class SearchTallier implements SegmentTallier<SearchTallies> {
  readonly tallies: SearchTallies;
  readonly keys: number;
  private readonly spec: SearchSpec;
  private readonly parts: readonly KernelFilter[];
  private readonly counters: readonly FacetCounter[];
  private readonly allocate: Allocate;

  constructor(spec: SearchSpec, context: ThreadContext) {
    const { pass, settings, arena } = spec;
    const { columns } = pass;
    this.spec = spec;
    this.parts = pass.parts.map((filters) => new KernelFilter({ columns, filters }, settings));
    this.keys = sum(this.parts, ({ keys }) => keys);
    this.counters = pass.facets.map((facet) => new FacetCounter(facet, columns, settings));
    this.allocate = (type, length) => context.local(Arenas).get(arena).allocator('a search')(type, length);
    const facets = this.counters.map(({ counts }) => ({ counts, uncounted: new Map() }));
    this.tallies = { total: 0, matches: new Map(), facets, needScans: new Set() };
  }

  add(view: SegmentView, segment: number): boolean {
    if (this.spec.left?.has(segment) === false) return true;
    const passing: RowSet[] = [];
    try {
      for (const part of this.parts.keys()) {
        const rows = this.evaluate(part, view, segment, passing[0]);
        if (!rows) {
          this.tallies.needScans.add(part);
          return false;
        }
        passing.push(rows);
        if (passing[0].pages === 0) return true;
      }
      for (const without of passing.keys()) this.addSelection(view, segment, passing, without);
      return true;
    } finally {
      for (const rows of passing) rows.release();
    }
  }

  merge(from: SearchTallies): void {
    const into = this.tallies;
    into.total += from.total;
    for (const [segment, rows] of from.matches) into.matches.set(segment, rows);
    for (const [i, { counts, uncounted }] of from.facets.entries()) {
      addCounts(into.facets[i].counts, counts);
      for (const [segment, rows] of uncounted) into.facets[i].uncounted.set(segment, rows);
    }
    for (const part of from.needScans) into.needScans.add(part);
  }

  private evaluate(part: number, view: SegmentView, segment: number, among?: RowSet): RowSet | undefined {
    const marked = this.spec.marks.get(part)?.[segment];
    if (marked === undefined) return this.parts[part].select(view, among);
    const rows = among?.copy() ?? view.liveRows();
    narrowToStored(rows, marked);
    return rows;
  }

  /**
   * Counts the facets, and keeps the rows, for one selection: the rows that pass every part of the filter but one. Each
   * later part's rows are a subset of the first part's.
   */
  private addSelection(view: SegmentView, segment: number, passing: readonly RowSet[], without: number): void {
    const { tallies, counters } = this;
    const { facets, keepsMatches } = this.spec.pass;
    const [first = passing[0], ...others] = passing.filter((_, part) => part > 0 && part !== without);
    const rows = others.length > 0 ? first.copy() : first;
    try {
      for (const other of others) rows.combine(OPERATION.and, other);
      const count = rows.count();
      if (count === 0) return;
      let stored: StoredRows | undefined;
      const keepIn = (kept: Map<number, StoredRows>): void => {
        stored ??= storeRows(rows, count, view.rows, this.allocate);
        kept.set(segment, stored);
      };
      if (without === WHOLE_FILTER) tallies.total += count;
      if (without === WHOLE_FILTER && keepsMatches) keepIn(tallies.matches);
      for (const [i, facet] of facets.entries())
        if (facet.without === without && !counters[i].add(view, rows, count)) keepIn(tallies.facets[i].uncounted);
    } finally {
      if (rows !== first) rows.release();
    }
  }
}

export const searchShare = passTask('query.search', (spec: SearchSpec, _, context) => new SearchTallier(spec, context));
