import { sum } from '../../../core/sum.js';
import { isString } from '../../../core/values/types.js';
import { coverage } from '../../../core/values/value-set.js';
import { DECODE_ROW, keyTestCost, PICK_LONE_ROW, PICK_ROW, ROWS_PER_PICK, TEXT_BYTE } from '../../../segment/costs.js';
import { rowsInPages } from '../../../segment/rows/pages.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import { narrowToStored } from '../../../segment/rows/stored-rows.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS, type ZoneMap } from '../../../segment/segment.js';
import { type SegmentView, viewSegment } from '../../../table/read/segment-view.js';
import type { Frame } from '../../compile/frame.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { AccessPath } from '../access/access-path.js';
import { type AccessProfile, createProfile } from '../access/profile.js';
import { indexLookups, joinFiltersLeft, keyShareOf, mayMatchZone } from '../join/join-filter.js';
import { expressionCost } from '../pipeline/costs.js';
import type { Claim, MorselRange, MorselSource, Workspace } from '../pipeline/pipeline.js';
import type { Cutoff } from '../sort/key-order.js';
import { columnFacts } from './column-facts.js';
import { PackedTests } from './packed-tests.js';
import { DecodedFilters } from './scan-filters.js';
import { createScanProfile, type ScanProfile } from './scan-profile.js';
import type { ScanSpec } from './scan-spec.js';
import { countFrame, SegmentFrames } from './segment-frames.js';
import { awaitMode, isAnswered, settleMode } from './segment-modes.js';
import { TopOrder } from './top-order.js';

/** With under one row in this many selected, a segment is too little work to share out by the page. */
const SPARSE_RATIO = 128;
/** If one page in this many may hold a top N's rows, zone maps say little about where they are. */
const MANY_PAGES = 4;
/** Every frame costs each operator some JavaScript, so pages with few rows share one. Their rows fit in a page. */
const RUN_PAGES = 8;

/** A segment's `count` candidate rows, and what kernels have still to test of them. */
interface OpenSegment {
  readonly segment: number;
  readonly view: SegmentView;
  readonly rows: RowSet;
  readonly count: number;
  readonly tests: PackedTests;
}

/** Reads a table, one morsel to a page. A segment with few selected rows, or a summary, is read in one go. */
export class ScanSource implements MorselSource {
  readonly morsels: number;
  readonly profile: ScanProfile;
  private readonly spec: ScanSpec;
  private readonly workspace: Workspace;
  private readonly access: AccessPath;
  /**
   * A path that records nothing, for segments that another thread opened first and has already counted in its profile.
   */
  private uncounted: AccessPath | undefined;
  private readonly filters: DecodedFilters;
  private readonly frames: SegmentFrames;
  /** Each morsel's segment, and each segment's first morsel. */
  private readonly segmentOf: number[] = [];
  private readonly firstMorsel: number[] = [];
  private current: OpenSegment | undefined;
  private readonly topOrder: TopOrder | undefined;
  private cutoff: Cutoff | undefined;
  /** How many pages to read together next. */
  private runPages = 1;

  constructor(spec: ScanSpec, workspace: Workspace) {
    this.spec = spec;
    this.workspace = workspace;
    this.profile = createScanProfile(spec.analyze, spec.joinFilters.length);
    this.access = accessPathOf(spec, this.profile.access);
    this.filters = new DecodedFilters(spec, workspace, this.profile);
    this.frames = new SegmentFrames(spec, workspace, this.profile);
    for (const [segment, { rows }] of spec.table.segments.entries()) {
      this.firstMorsel.push(this.segmentOf.length);
      for (let row = 0; row < rows; row += PAGE_ROWS) this.segmentOf.push(segment);
    }
    this.morsels = this.segmentOf.length;
    const { topKey } = spec;
    this.topOrder = topKey && new TopOrder((morsel) => this.zoneOf(topKey.column, morsel), topKey.descending);
  }

  declare(scope: LayoutScope): void {
    for (const [place, { column }] of this.spec.columns.entries()) scope.define(column.id, this.spec.layouts[place]);
  }

  cost(perRow: number, enough: number): number {
    const { table, columns, filters, joinFilters } = this.spec;
    const keyShare = keyShareOf(joinFilters);
    const passRate = joinFilters.reduce(
      (least, filter) => (filter.lookup ? least : Math.min(least, filter.passRate)),
      1,
    );
    const perPageRow = keyShare * expressionCost(filters);
    const perRead = TEXT_BYTE * this.textBytesPerRow();
    const costOf = (segment: number, share: number): number => {
      if (isAnswered(this.spec.modes, segment) || this.isLeftOut(segment)) return 0;
      const view = this.view(segment);
      const kept = this.spec.within?.[segment];
      const { rows, cost, exact } = kept ? { rows: kept.count, cost: 0, exact: true } : this.access.estimate(view);
      const readShare = kept ? kept.count / view.rows : keyShare;
      const perStride = Math.min(readShare * PICK_ROW, DECODE_ROW) * columns.length;
      const testing = sum(joinFilters, ({ sorted, passRate }) =>
        keyTestCost(rows, view.rows, sorted ? passRate : null),
      );
      const reading = isSparse(rows, view)
        ? rows * Math.max(PICK_LONE_ROW * columns.length, passRate * perRead)
        : testing + rows * (perPageRow + passRate * perRead) + view.rows * perStride;
      const summarizing = exact && joinFilters.length === 0 ? this.summaryCost(view) : Infinity;
      return cost + Math.min(summarizing, reading + rows * passRate * perRow) * share;
    };
    // A top N is likely to need only a few pages, unless filters that no index answers leave those short of rows.
    const pages = joinFilters.length === 0 && this.topOrder?.contenders(this.morsels);
    const isFew = pages && pages.length > 0 && pages.length * MANY_PAGES < this.morsels;
    if (isFew && this.access.estimate(this.view(this.segmentOf[pages[0]])).exact) {
      return sum(pages, (morsel) => costOf(this.segmentOf[morsel], PAGE_ROWS / MAX_SEGMENT_ROWS));
    }
    let total = 0;
    for (let segment = 0; segment < table.segments.length && total < enough; segment++) total += costOf(segment, 1);
    return total;
  }

  prioritize(morsels: number[]): void {
    this.topOrder?.sort(morsels, this.segmentOf);
  }

  /** Tells the scan which values of `topKey` can still make the top N. */
  skipBeyond(cutoff: Cutoff, condition: Expr): void {
    this.cutoff = cutoff;
    if (this.spec.topKey) this.filters.limitTo(condition);
  }

  read(morsel: number, claim: Claim): Iterable<Frame> {
    const segment = this.segmentOf[morsel];
    if (this.isLeftOut(segment)) return [];
    // Opening a segment runs its index searches, which a page that cannot make the top N has no need of.
    if (this.current?.segment !== segment && !this.mayMakeTop(morsel)) return [];
    const whole = this.current?.segment === segment ? undefined : this.open(segment);
    if (whole) return this.filtered(whole);
    return this.current ? this.readRun(this.current, this.claimRun(segment, morsel, claim)) : [];
  }

  close(): void {
    this.current?.rows.release();
    this.current = undefined;
  }

  private filtered(frame: Frame): Iterable<Frame> {
    if (frame.count === 0) return [];
    if (frame.weights)
      return this.spec.summary?.kind === 'rows' ? this.frames.repeatRows(frame, frame.weights) : [frame];
    const kept = this.filters.apply(frame);
    return kept.count > 0 ? [this.frames.narrowTo(kept)] : [];
  }

  private isLeftOut(segment: number): boolean {
    const { within } = this.spec;
    return within !== undefined && !within[segment];
  }

  private textBytesPerRow(): number {
    const { table, columns } = this.spec;
    return sum(columns, ({ source }) =>
      source !== 'rowId' && isString(source.type) ? columnFacts(this.workspace.context, table, source).bytesPerRow : 0,
    );
  }

  private view(segment: number): SegmentView {
    const { table } = this.spec;
    return viewSegment(this.workspace.context, table.segments[segment], table.schema);
  }

  /**
   * Opens a segment. Returns all its selected rows if this thread is to read them in one go. Otherwise the segment
   * becomes `current`, to be read page by page, or is skipped.
   */
  private open(segment: number): Frame | undefined {
    const { modes } = this.spec;
    this.close();
    const mode = awaitMode(modes, segment, this.workspace.checkpoint);
    if (mode === 'whole') return undefined;
    const view = this.view(segment);
    if (mode === 'paged') {
      this.uncounted ??= accessPathOf(this.spec, createProfile(false));
      this.current = this.select(this.uncounted, segment, view);
      return undefined;
    }
    const whole = this.summarize(view) ?? this.selectWhole(segment, view);
    settleMode(modes, segment, whole ? 'whole' : 'paged');
    return whole;
  }

  /** Nanoseconds to count the selected rows by value from the indexes, where the segment can be summarized so. */
  private summaryCost(view: SegmentView): number {
    const { summary } = this.spec;
    const index = summary && summary.kind !== 'rows' ? this.access.indexOn(view, summary.column) : undefined;
    return index?.fullPassCost() || Infinity;
  }

  private summarize(view: SegmentView): Frame | undefined {
    const { summary, joinFilters } = this.spec;
    if (!summary || joinFilters.some(({ lookup }) => !lookup)) return undefined;
    const index = this.access.indexOn(view, summary.column);
    if (!index) return undefined;
    if (summary.kind !== 'extremes') {
      const [found] = this.access.valueCounts(view, [index]) ?? [];
      return found && this.frames.ofValues(summary.column, found.values, found.counts);
    }
    const bounds = this.access.extremes(view, index);
    return bounds === undefined ? undefined : this.frames.ofExtremes(summary.column, bounds);
  }

  private selectWhole(segment: number, view: SegmentView): Frame | undefined {
    const current = this.select(this.access, segment, view);
    this.current = current;
    if (!isSparse(current.count, view)) return undefined;
    const { rows, tests } = current;
    const isRead = !tests.isIdle;
    const count = this.test(current, rows, current.count);
    const whole = count === 0 ? countFrame(0) : this.frames.ofRows(segment, view, rows, rows.pages, count, isRead);
    this.close();
    return whole;
  }

  /** Finishes what kernels can test of some selected rows, and returns how many are left. */
  private test({ tests }: OpenSegment, rows: RowSet, selected: number): number {
    if (!tests.isIdle) this.profile.access.rowsRead += selected;
    return tests.apply(rows, selected);
  }

  private select(access: AccessPath, segment: number, view: SegmentView): OpenSegment {
    const { rows, tests: conditions, recheck, joinFiltersApplied, count: candidates } = access.select(view);
    try {
      const kept = this.spec.within?.[segment];
      if (kept) narrowToStored(rows, kept.address);
      const count = kept ? rows.count() : candidates;
      const joinFilters = joinFiltersLeft(this.spec.joinFilters, joinFiltersApplied);
      const tests = new PackedTests(this.spec, this.profile, view, count, conditions, joinFilters);
      this.filters.choose(recheck, tests.joinFiltersLeft);
      return { segment, view, rows, count, tests };
    } catch (error) {
      rows.release();
      throw error;
    }
  }

  /** Claims the pages next to this one, if the last ones left so few rows that several pages can share a frame. */
  private claimRun(segment: number, morsel: number, claim: Claim): MorselRange {
    const { segmentOf, runPages } = this;
    let start = morsel;
    let end = morsel + 1;
    while (end - start < runPages && segmentOf[end] === segment && claim(end)) end++;
    while (end - start < runPages && segmentOf[start - 1] === segment && claim(start - 1)) start--;
    return { start, end };
  }

  private *readRun(current: OpenSegment, { start, end }: MorselRange): Generator<Frame> {
    const { segment, view } = current;
    let pages = 0;
    for (let morsel = start; morsel < end; morsel++) {
      const page = 1 << (morsel - this.firstMorsel[segment]);
      if (this.mayHaveUse(morsel)) pages |= page;
      else this.profile.access.RowsStatsFiltered += current.rows.count(page);
    }
    const selected = current.rows.count(pages);
    if (selected === 0) return;
    const rows = current.rows.copy(pages);
    try {
      const isRead = !current.tests.isIdle;
      const count = this.test(current, rows, selected);
      const areFewFor = (pageRows: number): boolean => count * ROWS_PER_PICK < pageRows;
      // A top N's cutoff may rule out the very next page.
      this.runPages = areFewFor((end - start) * PAGE_ROWS) && !this.topOrder ? RUN_PAGES : 1;
      // Rows that crowd into some of the pages get a frame for each, since those are best decoded whole.
      const live = count > 0 ? rows.pages : 0;
      const shareFrame = areFewFor(rowsInPages(live, view.rows));
      for (let left = live; left !== 0; ) {
        const part = shareFrame ? left : left & -left;
        const partCount = part === live ? count : rows.count(part);
        left ^= part;
        if (partCount > 0) yield* this.filtered(this.frames.ofRows(segment, view, rows, part, partCount, isRead));
      }
    } finally {
      rows.release();
    }
  }

  private mayMakeTop(morsel: number): boolean {
    const { topKey } = this.spec;
    const { cutoff } = this;
    const zone = topKey && cutoff && this.zoneOf(topKey.column, morsel);
    if (!zone || (cutoff.nulls && zone.nullCount > 0)) return true;
    return zone.bounds !== null && coverage(cutoff.values, zone.bounds.min, zone.bounds.max) !== 'none';
  }

  /** Asks the zone maps whether the page can match the join filters, and can make the top N. */
  private mayHaveUse(morsel: number): boolean {
    const { joinFilters } = this.spec;
    if (!this.mayMakeTop(morsel)) return false;
    return joinFilters.every(
      ({ filter, columns }) => filter.kind !== 'exact' || mayMatchZone(filter.bits, this.zoneOf(columns[0].id, morsel)),
    );
  }

  private zoneOf(id: ColumnId, morsel: number): ZoneMap | undefined {
    const source = this.frames.sourceOf(id);
    const segment = this.segmentOf[morsel];
    const view = this.current?.segment === segment ? this.current.view : this.view(segment);
    return source === 'rowId' ? undefined : view.column(source).zones[morsel - this.firstMorsel[segment]];
  }
}

function accessPathOf({ columns, filters, joinFilters, settings }: ScanSpec, profile: AccessProfile): AccessPath {
  const scan = { columns, filters, joinFilters: indexLookups(joinFilters), keyShare: keyShareOf(joinFilters) };
  return new AccessPath(scan, settings, profile);
}

function isSparse(rows: number, view: SegmentView): boolean {
  return rows * SPARSE_RATIO < view.rows;
}
