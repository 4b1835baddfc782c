import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countPositions } from '../../../index/bitmap/positions.js';
import { allPages, rowsInPages } from '../../../index/rows/dense-rows.js';
import { intersectionOf, type RowSet, unionOf } from '../../../index/rows/row-set.js';
import type { SegmentView } from '../../../table/segment-view.js';
import type { PlanSettings } from '../../settings.js';
import type { Branch, ColumnCondition, Condition } from './conditions.js';
import {
  columnCost,
  EXTRACT_ROW,
  LOOK_UP_KEY,
  PIPELINE_SETUP,
  rowTestCost,
  VISIT_VALUE,
  valueTestCost,
} from './costs.js';
import { testDictionary } from './dictionary-test.js';
import { prunePages } from './pruning.js';
import { candidatesOf, type Step } from './step.js';

export interface PlannerOptions {
  readonly settings: PlanSettings;
  /** Whether only the number of rows is wanted. */
  readonly counting: boolean;
  /** See `ScanFilters`. */
  readonly seekShare: number;
  /** Where to note why an index was not used, by condition. */
  readonly passedOver: Record<number, string> | null;
}

const NO_PARTS: readonly Step[] = [];

/** Chooses, for each condition in one segment, the cheapest way to find the rows that may pass. */
export class SegmentPlanner {
  private readonly view: SegmentView;
  private readonly options: PlannerOptions;
  private readonly allPages: number;
  /** Whether indexes are used whatever they cost. */
  private readonly isForced: boolean;

  constructor(view: SegmentView, options: PlannerOptions) {
    this.view = view;
    this.options = options;
    this.allPages = allPages(view.rows);
    this.isForced = !options.settings.enable_seqscan;
  }

  planRoot(root: Branch): Step {
    const { rows } = this.view;
    const step = this.plan(root, rows);
    const isSeekBetter = step.rowSet !== null && !this.isForced && step.rows > this.options.seekShare * rows;
    return isSeekBetter ? this.withoutIndexes(root, 'a join filter on a sorted column leaves fewer rows') : step;
  }

  /** `candidates` is about how many rows the conditions planned so far have left. */
  private plan(condition: Condition, candidates: number): Step {
    switch (condition.kind) {
      case 'column':
        return this.lookUp(condition, candidates) ?? this.withoutIndexes(condition);
      case 'and':
        return this.planAnd(condition, candidates);
      case 'or':
        return this.anyOf(condition, this.planAlternatives(condition, candidates));
      case 'opaque':
        return this.withoutIndexes(condition);
    }
  }

  private planAnd(branch: Branch, candidates: number): Step {
    const { children } = branch;
    const steps: Step[] = [];
    for (const child of children) {
      if (isSlowToPlan(child)) continue;
      const step = this.plan(child, candidates);
      if (step.rows === 0) return this.allOf(branch, [step]);
      // Most selective first. These lists are short, and calling `sort` would cost more than the planning.
      let place = steps.length;
      for (; place > 0 && steps[place - 1].rows > step.rows; place--) steps[place] = steps[place - 1];
      steps[place] = step;
    }
    const slow = steps.length < children.length ? children.filter(isSlowToPlan) : [];
    const isLoneCount = this.options.counting && children.length === 1;
    let left = candidates;
    for (let i = 0; i < children.length; i++) {
      const step = steps[i] ?? this.plan(slow[i - children.length + slow.length], left);
      if (step.rows === 0) return this.allOf(branch, [step]);
      const isKept = (isLoneCount && step.exact) || this.isWorthwhile(step, left);
      steps[i] = isKept ? step : this.withoutIndexes(step.condition, 'testing the column costs less');
      left *= steps[i].rows / this.view.rows;
    }
    return this.allOf(branch, steps);
  }

  private planAlternatives({ children }: Branch, candidates: number): Step[] {
    const steps: Step[] = [];
    for (const child of children) {
      const step = this.plan(child, candidates);
      if (step.exact && !step.rowSet && step.pages === this.allPages) return [step];
      steps.push(step);
    }
    return steps;
  }

  /** Whether applying a step's bitmaps to the candidates costs less than the tests that it saves. */
  private isWorthwhile({ rowSet, rows, exact, condition }: Step, candidates: number): boolean {
    if (!rowSet || this.isForced) return true;
    const survivors = (candidates * rows) / this.view.rows;
    const saved = this.testCost(condition, candidates) - (exact ? 0 : this.testCost(condition, survivors));
    if (this.options.counting) return rowSet.cost(candidates) < saved + (exact ? PIPELINE_SETUP : 0);
    // The first bitmap also brings the cost of listing its rows, which a scan does as it goes.
    return rowSet.cost(candidates) + (candidates === this.view.rows ? survivors * EXTRACT_ROW : 0) < saved;
  }

  /** The most that answering a condition from its index can save. */
  private scanCost(condition: Condition, candidates: number): number {
    return this.testCost(condition, candidates) + (this.options.counting ? PIPELINE_SETUP : 0);
  }

  private testCost(condition: Condition, candidates: number): number {
    if (condition.kind === 'and' || condition.kind === 'or') {
      return condition.children.reduce((cost, child) => cost + this.testCost(child, candidates), 0);
    }
    const perRow = condition.kind === 'column' ? rowTestCost(condition) : 0;
    return columnCost(candidates, this.view.rows) + candidates * perRow;
  }

  private lookUp(condition: ColumnCondition, candidates: number): Step | null {
    const index = this.usableIndex(condition, candidates);
    if (!index) return null;
    let positions = index.positionsOf(condition.set, condition.nulls);
    let exact = true;
    if (condition.test && positions.length > 0) {
      const cost = countPositions(positions) * (VISIT_VALUE + valueTestCost(condition.column.type));
      const isCheap = this.isForced || cost < this.scanCost(condition, candidates);
      const passing = isCheap ? testDictionary(condition.test, condition.column.id, index, positions) : null;
      if (!passing)
        this.passOver(
          condition,
          isCheap ? 'the test fails on some value or tells -0 from 0' : 'it has too many values to test',
        );
      exact = passing !== null;
      positions = passing ?? positions;
    }
    const matches = index.rowsAt(positions);
    const rows = matches.count();
    if (rows === this.view.rows && !exact) return null;
    const rowSet = rows === this.view.rows ? null : matches;
    const pages = this.allPages;
    return { condition, method: 'index', pages, zonePages: pages, rowSet, rows, exact, parts: NO_PARTS };
  }

  private usableIndex(condition: ColumnCondition, candidates: number): BitmapIndex | undefined {
    if (!this.options.settings.enable_bitmapscan) return this.passOver(condition, 'enable_bitmapscan is off');
    const index = this.view.bitmapIndex(condition.definition.id);
    if (!index) return this.passOver(condition, 'it is not built for every segment yet');
    const lookUpCost = Math.min(condition.set.length, index.distinctCount) * LOOK_UP_KEY;
    if (lookUpCost < this.scanCost(condition, candidates) || this.isForced) return index;
    return this.passOver(condition, 'there are too many keys to look up');
  }

  private withoutIndexes(condition: Condition, reason?: string): Step {
    if (condition.kind === 'column') {
      if (reason) this.passOver(condition, reason);
      return prunePages(condition, this.view, this.options.settings.enable_bitmapscan);
    }
    if (condition.kind === 'opaque') return this.everyRow(condition);
    const steps = condition.children.map((child) => this.withoutIndexes(child, reason));
    return condition.kind === 'and' ? this.allOf(condition, steps) : this.anyOf(condition, steps);
  }

  private allOf(condition: Branch, parts: readonly Step[]): Step {
    const segmentRows = this.view.rows;
    const rowSets: RowSet[] = [];
    let pages = this.allPages;
    let zonePages = pages;
    let share = 1;
    let exact = true;
    for (const part of parts) {
      pages &= part.pages;
      zonePages &= part.zonePages;
      exact &&= part.exact || isOptional(part.condition);
      if (!part.rowSet) continue;
      rowSets.push(part.rowSet);
      share = part.rows === 0 ? 0 : share && Math.max((share * part.rows) / segmentRows, 1 / segmentRows);
    }
    const rows = Math.ceil(share * rowsInPages(pages, segmentRows));
    const rowSet = rowSets.length > 0 ? intersectionOf(rowSets) : null;
    return { condition, method: 'branch', pages, zonePages, rowSet, rows, exact: exact || rows === 0, parts };
  }

  private anyOf(condition: Branch, parts: readonly Step[]): Step {
    const segmentRows = this.view.rows;
    const inhabited = parts.filter((part) => part.rows > 0);
    const unbounded = inhabited.find((part) => !part.rowSet && part.pages === this.allPages);
    if (unbounded && !unbounded.exact) {
      for (const part of parts) this.passOverAll(part, 'another branch of the OR needs a scan');
      return this.everyRow(condition);
    }
    let pages = 0;
    let missed = 1;
    for (const part of inhabited) {
      pages |= part.pages;
      missed *= 1 - part.rows / segmentRows;
    }
    const zonePages = parts.reduce((mask, part) => mask | part.zonePages, 0);
    const exact = inhabited.every((part) => part.exact);
    const hasBitmaps = !unbounded && inhabited.some((part) => part.rowSet);
    const rowSet = hasBitmaps ? unionOf(inhabited.map((part) => candidatesOf(part, segmentRows))) : null;
    const rows = rowSet ? Math.ceil((1 - missed) * segmentRows) : rowsInPages(pages, segmentRows);
    return { condition, method: 'branch', pages, zonePages, rowSet, rows, exact, parts };
  }

  private everyRow(condition: Condition): Step {
    const { allPages: pages } = this;
    const { rows } = this.view;
    return { condition, method: 'scan', pages, zonePages: pages, rowSet: null, rows, exact: false, parts: NO_PARTS };
  }

  private passOver(condition: Condition, reason: string): undefined {
    if (this.options.passedOver) this.options.passedOver[condition.id] = reason;
  }

  private passOverAll(step: Step, reason: string): void {
    if (step.method === 'index') this.passOver(step.condition, reason);
    for (const part of step.parts) this.passOverAll(part, reason);
  }
}

export function isOptional(condition: Condition): condition is ColumnCondition & { readonly joinFilter: number } {
  return condition.kind === 'column' && condition.joinFilter !== null;
}

/** These are planned last, once it is known how few rows are left for them. */
function isSlowToPlan(condition: Condition): boolean {
  return condition.kind === 'column' && (condition.test !== null || condition.joinFilter !== null);
}
