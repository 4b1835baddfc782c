import { sum } from '../../../core/sum.js';
import { isString } from '../../../core/values/types.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { Keys } from '../../../index/bitmap/keys.js';
import { countPositions } from '../../../index/bitmap/positions.js';
import type { Matches } from '../../../index/matches.js';
import { COMPILED_SCAN, LIST_ROW, LOOK_UP_KEY, VISIT_VALUE } from '../../../segment/costs.js';
import { allPages, rowsInPages } from '../../../segment/rows/pages.js';
import { zoneCoverage } from '../../../segment/zone-maps.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { isSettled, type TermSearch, UNDECIDED } from '../../compile/terms/finding.js';
import { termSearch } from '../../compile/terms/search.js';
import { readsWords } from '../../compile/terms/words.js';
import { allOf } from '../../expr/trees.js';
import type { PlanSettings } from '../../settings.js';
import { type BranchCondition, type ColumnCondition, isOptional, type ScanCondition } from './conditions.js';
import { testDictionary } from './dictionary-test.js';
import { prunePages } from './pruning.js';
import { type AccessStep, everyRow, type Method, NO_PARTS, narrowingCost } from './step.js';
import { conditionCost, isForKernels, valueTestCost } from './test-costs.js';

/** What is worked out once for a condition, and serves in every segment. */
interface Note {
  readonly keys: Keys;
  /** Whether to try the zone map first, which may spare opening the index. Cleared once the column proves unordered. */
  asksZones: boolean;
}

export interface PlannerOptions {
  readonly settings: PlanSettings;
  /** Whether only the number of rows is wanted. */
  readonly counting: boolean;
  /** See `ScanFilters`. */
  readonly keyShare: number;
  /** Where to note why an index was not used, by condition. */
  readonly passedOver: Record<number, string> | null;
  /** By the condition's id. */
  readonly notes: Note[];
  /** By the condition's id, where its column has a term index. */
  readonly searches: TermSearch[];
}

/** Looking up this many keys in an index costs less than opening the column. */
const FEW_KEYS = 16;

/** Chooses, for each condition in one segment, the cheapest way to find the rows that may pass. */
export class SegmentPlanner {
  private readonly view: SegmentView;
  private readonly options: PlannerOptions;
  private readonly allPages: number;
  /** Whether indexes are used whatever they cost. */
  private readonly isForced: boolean;
  /** Whether all that is wanted is a count on one column, which its index has ready. */
  private isLoneCount = false;

  constructor(view: SegmentView, options: PlannerOptions) {
    this.view = view;
    this.options = options;
    this.allPages = allPages(view.rows);
    this.isForced = !options.settings.enable_seqscan;
  }

  planRoot(root: BranchCondition): AccessStep {
    const { rows } = this.view;
    this.isLoneCount = this.options.counting && root.children.length === 1 && root.children[0].kind === 'column';
    const step = this.plan(root, rows);
    const keyRows = this.options.keyShare * rows;
    const mayYield = step.hasBitmaps && !this.isForced && step.rows > keyRows;
    return mayYield && conditionCost(root, keyRows, rows) < narrowingCost(step, rows, rows)
      ? this.withoutIndexes(root, 'a join filter on a sorted column leaves fewer rows')
      : step;
  }

  /** `candidates` is about how many rows the conditions planned so far have left. */
  private plan(condition: ScanCondition, candidates: number): AccessStep {
    switch (condition.kind) {
      case 'column':
        return (
          this.searchTerms(condition, candidates) ??
          this.lookUp(condition, candidates) ??
          this.withoutIndexes(condition)
        );
      case 'and':
        return this.planAnd(condition, candidates);
      case 'or':
        return this.anyOf(condition, this.planAlternatives(condition, candidates));
      case 'opaque':
        return this.withoutIndexes(condition);
    }
  }

  private planAnd(branch: BranchCondition, candidates: number): AccessStep {
    const { children } = branch;
    const steps: AccessStep[] = [];
    for (const child of children) {
      if (this.isSlowToPlan(child)) continue;
      const step = this.plan(child, candidates);
      if (step.rows === 0) return this.allOf(branch, [step]);
      // Most selective first. These lists are short, and calling `sort` would cost more than the planning.
      let place = steps.length;
      for (; place > 0 && steps[place - 1].rows > step.rows; place--) steps[place] = steps[place - 1];
      steps[place] = step;
    }
    const slow = steps.length < children.length ? children.filter((child) => this.isSlowToPlan(child)) : [];
    let left = candidates;
    for (let i = 0; i < children.length; i++) {
      const step = steps[i] ?? this.plan(slow[i - children.length + slow.length], left);
      if (step.rows === 0) return this.allOf(branch, [step]);
      const isKept = (this.isLoneCount && step.exact) || this.isWorthwhile(step, left);
      steps[i] = isKept ? step : this.withoutIndexes(step.condition, 'testing the column costs less');
      left *= steps[i].rows / this.view.rows;
    }
    return this.allOf(branch, steps);
  }

  /** Slow conditions are planned last, once it is known how few rows the others leave. */
  private isSlowToPlan(condition: ScanCondition): boolean {
    if (condition.kind !== 'column') return false;
    const { test, joinFilter, definition } = condition;
    if (test === null) return joinFilter !== null;
    return !(definition.type.kind === 'array' || readsWords(test)) || !this.view.hasTermIndex(definition);
  }

  private planAlternatives({ children }: BranchCondition, candidates: number): AccessStep[] {
    const steps: AccessStep[] = [];
    for (const child of children) {
      const step = this.plan(child, candidates);
      if (step.exact && !step.hasBitmaps && step.pages === this.allPages) return [step];
      steps.push(step);
    }
    return steps;
  }

  /** Whether applying a step's bitmaps to the candidates costs less than the tests that it saves. */
  private isWorthwhile(step: AccessStep, candidates: number): boolean {
    if (!step.hasBitmaps || this.isForced) return true;
    const { rows, exact, condition } = step;
    const survivors = (candidates * rows) / this.view.rows;
    const saved = this.scanCost(condition, candidates, step) - (exact ? 0 : this.recheckCost(step, survivors));
    // The first bitmap also brings the cost of listing its rows, which a compiled scan does as it goes.
    const lists = !this.options.counting && candidates === this.view.rows && !isForKernels(condition, step);
    return narrowingCost(step, candidates, this.view.rows) + (lists ? survivors * LIST_ROW : 0) < saved;
  }

  /**
   * The cost of testing the candidates. Kernels retest only the inexact parts, but a compiled scan the whole condition.
   */
  private recheckCost(step: AccessStep, candidates: number): number {
    const { condition, parts, exact, rows } = step;
    if (exact) return 0;
    if (parts.length === 0 || !condition.isPlain) return this.scanCost(condition, candidates, step);
    return sum(parts, (part) => this.recheckCost(part, Math.min(candidates, rows)));
  }

  /** The most that answering a condition from its index can save. */
  private scanCost(condition: ScanCondition, candidates: number, step?: AccessStep): number {
    const compiling = this.options.counting && !isForKernels(condition, step) ? COMPILED_SCAN : 0;
    return conditionCost(condition, candidates, this.view.rows, step) + compiling;
  }

  private lookUp(condition: ColumnCondition, candidates: number): AccessStep | null {
    const { options, view } = this;
    if (!options.settings.enable_bitmapscan) return this.passOver(condition, 'enable_bitmapscan is off') ?? null;
    options.notes[condition.id] ??= {
      keys: new Keys(condition.set, condition.nulls),
      asksZones: !this.isForced && !this.isLoneCount && !isOptional(condition),
    };
    const note = options.notes[condition.id];
    if (note.asksZones) {
      const { summary } = view.column(condition.definition);
      const covered = zoneCoverage(condition, summary);
      if (covered === 'none' || (covered === 'all' && !condition.test)) {
        return this.withoutIndexes(condition, 'zone maps settle it');
      }
      note.asksZones = summary.order !== 'none';
    }
    const index = this.usableIndex(condition, note.keys, candidates);
    if (!index) return null;
    let matches = index.lookUp(note.keys);
    let exact = true;
    if (condition.test && matches.count > 0) {
      const cost =
        countPositions(matches.positions) * (VISIT_VALUE + valueTestCost(condition.test, condition.column.type));
      const isCheap = this.isForced || cost < this.scanCost(condition, candidates);
      const passing = isCheap ? testDictionary(condition.test, condition.column.id, index, matches.positions) : null;
      const reason = isCheap ? 'the test fails on some value or tells -0 from 0' : 'it has too many values to test';
      if (passing) matches = index.rowsAt(passing);
      else this.passOver(condition, reason);
      exact = passing !== null;
    }
    return this.indexStep(condition, 'index', matches, exact);
  }

  private searchTerms(condition: ColumnCondition, candidates: number): AccessStep | null {
    const { options, view } = this;
    const { id, terms, column, definition } = condition;
    if (!options.settings.enable_bitmapscan || !isString(column.type) || !view.hasTermIndex(definition)) return null;
    options.searches[id] ??= termSearch(allOf(terms), column.type) ?? UNDECIDED;
    if (options.searches[id] === UNDECIDED) return this.passOver(condition, 'its terms cannot answer the test') ?? null;
    const index = view.termIndex(definition.id);
    if (!index) return this.passOver(condition, 'it is not built for every segment yet') ?? null;
    const finding = options.searches[id](index, this.isForced ? Infinity : this.scanCost(condition, candidates));
    const step = this.indexStep(condition, 'terms', finding.possible, isSettled(finding));
    return step ?? this.passOver(condition, 'every row would be rechecked') ?? null;
  }

  /** The step that answers the condition from its index. Null if that would neither rule a row out nor spare a test. */
  private indexStep(condition: ScanCondition, method: Method, matches: Matches, exact: boolean): AccessStep | null {
    const hasBitmaps = matches.count < this.view.rows;
    if (!hasBitmaps && !exact) return null;
    const pages = this.allPages;
    return {
      condition,
      method,
      pages,
      zonePages: pages,
      matches: hasBitmaps ? matches : null,
      hasBitmaps,
      rows: Math.ceil(matches.count),
      exact,
      parts: NO_PARTS,
    };
  }

  private usableIndex(condition: ColumnCondition, keys: Keys, candidates: number): BitmapIndex | undefined {
    const index = this.view.bitmapIndex(condition.definition.id);
    // Why a term index did not serve is already noted.
    if (!index && this.options.searches[condition.id]) return undefined;
    if (!index) return this.passOver(condition, 'it is not built for every segment yet');
    if (keys.areTooLong) return this.passOver(condition, 'a key is too long to look up');
    const count = Math.min(condition.set.length, index.distinctCount);
    if (count <= FEW_KEYS || this.isForced || count * LOOK_UP_KEY < this.scanCost(condition, candidates)) return index;
    return this.passOver(condition, 'there are too many keys to look up');
  }

  private withoutIndexes(condition: ScanCondition, reason?: string): AccessStep {
    if (condition.kind === 'column') {
      if (reason) this.passOver(condition, reason);
      return prunePages(condition, this.view, this.options.settings.enable_bitmapscan);
    }
    if (condition.kind === 'opaque') return everyRow(condition, this.view.rows);
    const steps = condition.children.map((child) => this.withoutIndexes(child, reason));
    return condition.kind === 'and' ? this.allOf(condition, steps) : this.anyOf(condition, steps);
  }

  private allOf(condition: BranchCondition, parts: readonly AccessStep[]): AccessStep {
    const segmentRows = this.view.rows;
    let hasBitmaps = false;
    let pages = this.allPages;
    let zonePages = pages;
    let share = 1;
    let exact = true;
    for (const part of parts) {
      pages &= part.pages;
      zonePages &= part.zonePages;
      exact &&= part.exact || isOptional(part.condition);
      if (!part.hasBitmaps) continue;
      hasBitmaps = true;
      share = part.rows === 0 ? 0 : share && Math.max((share * part.rows) / segmentRows, 1 / segmentRows);
    }
    // One index's count is exact, which a product of shares would round.
    const rows = parts.length === 1 ? parts[0].rows : Math.ceil(share * rowsInPages(pages, segmentRows));
    return {
      condition,
      method: 'branch',
      pages,
      zonePages,
      matches: null,
      hasBitmaps,
      rows,
      exact: exact || rows === 0,
      parts,
    };
  }

  private anyOf(condition: BranchCondition, parts: readonly AccessStep[]): AccessStep {
    const segmentRows = this.view.rows;
    const inhabited = parts.filter((part) => part.rows > 0);
    const unbounded = inhabited.find((part) => !part.hasBitmaps && part.pages === this.allPages);
    if (unbounded && !unbounded.exact) {
      for (const part of parts) this.passOverAll(part, 'another branch of the OR needs a scan');
      return everyRow(condition, this.view.rows);
    }
    let pages = 0;
    let missed = 1;
    for (const part of inhabited) {
      pages |= part.pages;
      missed *= 1 - part.rows / segmentRows;
    }
    const zonePages = parts.reduce((mask, part) => mask | part.zonePages, 0);
    const exact = inhabited.every((part) => part.exact);
    const hasBitmaps = !unbounded && inhabited.some((part) => part.hasBitmaps);
    const rows = hasBitmaps ? Math.ceil((1 - missed) * segmentRows) : rowsInPages(pages, segmentRows);
    return { condition, method: 'branch', pages, zonePages, matches: null, hasBitmaps, rows, exact, parts };
  }

  private passOver(condition: ScanCondition, reason: string): undefined {
    if (this.options.passedOver) this.options.passedOver[condition.id] = reason;
  }

  private passOverAll(step: AccessStep, reason: string): void {
    if (step.method === 'index' || step.method === 'terms') this.passOver(step.condition, reason);
    for (const part of step.parts) this.passOverAll(part, reason);
  }
}
