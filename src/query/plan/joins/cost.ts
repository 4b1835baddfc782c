import { isExact, isString } from '../../../core/values/types.js';
import type { ColumnId } from '../../expr/expr.js';
import { outputColumns } from '../../logical/columns.js';
import type { JoinType, Plan } from '../../logical/plan.js';
import { testCost } from '../estimate/rows.js';
import { width } from '../estimate/statistics.js';
import { rowsOf } from '../estimate/values.js';
import type { Planning } from '../planning.js';
import { originOf } from '../properties/origin.js';
import type { JoinGraph, KeyClass, KeyMember, PartSet } from './graph.js';

// Costs are rough nanoseconds a row.
const READ = 0.5;
const GROUP = 10;
const BUILD = 8;
/** What is added if the keys cannot index an array, so that each row is hashed and linked into a hash table. */
const BUILD_HASHED = 20;
const BUILD_COLUMN = 3;
const BUILD_TEXT_COLUMN = 25;
/** Hashing and comparing a text key, which one thread does alone while the table is built. */
const BUILD_TEXT_KEY = 60;
const PROBE_DENSE = 3;
const PROBE_HASHED = 15;
/** A semi or anti join on one dense key, and nothing else, keeps just a bit for each key of its right side. */
const BUILD_BIT = 2;
const PROBE_BIT = 1.5;
/** A join that hashes its left side and outputs the rows with or without a match must flag them. */
const FLAG = 17;
/** Looking at one pair of rows that share a key, or at any pair when there is no key. */
const PAIR = 2;
const FILTER_TEST = 1;
/** For each row that a join filter finds through an index or a zone map. */
const FILTER_LOOKUP = 15;

/** A join filter that would keep more than this is not made. */
const USEFUL_FILTER_SHARE = 0.7;
/** Text with fewer values than this is taken to have a dictionary. */
const DICTIONARY_VALUES = 4096;
/** Whole numbers within this range index an array directly. */
const DENSE_RANGE = 1 << 26;

export interface Leaf {
  readonly set: PartSet;
  readonly part: number;
  readonly rows: number;
  readonly cost: number;
  /** What the part's columns add to the cost of storing one row in a hash table. */
  readonly payload: number;
}

export interface JoinBranch extends Omit<Leaf, 'part'> {
  readonly part: undefined;
  readonly type: JoinType;
  readonly left: JoinTree;
  readonly right: JoinTree;
  readonly build: 'left' | 'right';
  /** The key classes that the join is on, as indexes into the graph's list. */
  readonly classes: readonly number[];
  /** Whether it has keys of any kind. */
  readonly isHashed: boolean;
  readonly hasResidual: boolean;
}

export type JoinTree = Leaf | JoinBranch;

/** What it takes to apply a join filter to one part. */
interface FilterTarget {
  readonly keyClass: number;
  readonly scannedRows: number;
  readonly hasLookup: boolean;
}

/**
 * Prices join trees as the executor runs them. The build side runs first, and its keys then filter the scans of
 * the probe side, so a subtree is priced again under the filters that reach it.
 */
export class CostModel {
  private readonly graph: JoinGraph;
  private readonly planning: Planning;
  /** For each key class: the share of its values that pass the join filters pushed down to this point of the tree. */
  private readonly kept: number[];
  /** The parts that those filters reach. */
  private filtered: PartSet = 0;
  private readonly reach: readonly PartSet[];
  private readonly isDense: readonly boolean[];
  private readonly targets: FilterTarget[][];

  constructor(graph: JoinGraph, planning: Planning) {
    this.graph = graph;
    this.planning = planning;
    this.kept = graph.classes.map(() => 1);
    this.targets = graph.parts.map(() => []);
    this.reach = graph.classes.map((keyClass, place) => this.findTargets(keyClass, place));
    this.isDense = graph.classes.map(({ members }) =>
      members.some(({ expr, values: { bounds } }) => isExact(expr.type) && bounds && width(bounds) <= DENSE_RANGE),
    );
  }

  /** `carried` are the columns that are read after the part is joined. */
  leaf(part: number, carried: ReadonlySet<ColumnId>): Leaf {
    const { plan } = this.graph.parts[part];
    let payload = 0;
    for (const column of outputColumns(plan)) {
      if (!carried.has(column.id)) continue;
      const isPlainText = isString(column.type) && this.graph.valuesOf(column).domain > DICTIONARY_VALUES;
      payload += isPlainText ? BUILD_TEXT_COLUMN : BUILD_COLUMN;
    }
    return { set: 1 << part, part, rows: rowsOf(plan), cost: this.work(plan), payload };
  }

  /** The cost of a tree's top join and all under it. The branch's own `cost` is not read. */
  price(branch: JoinBranch): number {
    const { type, classes } = branch;
    const buildsLeft = branch.build === 'left';
    const build = buildsLeft ? branch.left : branch.right;
    const probe = buildsLeft ? branch.right : branch.left;
    const buildRows = this.rowsUnderFilters(build);
    const outputRows = this.rowsUnderFilters(branch);
    let cost = this.costUnderFilters(build);

    const { kept, filtered } = this;
    const before = classes.map((place) => kept[place]);
    const dropsUnmatchedProbes = type === 'inner' || type === 'semi' || (buildsLeft && type !== 'full');
    let keys = 1;
    for (const place of classes) {
      const distinct = Math.min(buildRows, this.distinctKeys(this.graph.classes[place], build.set) * kept[place]);
      keys *= distinct;
      if (dropsUnmatchedProbes) this.addFilter(place, distinct, probe.set);
    }
    const probeRows = this.rowsUnderFilters(probe);
    cost += this.costUnderFilters(probe);
    for (let i = 0; i < classes.length; i++) kept[classes[i]] = before[i];
    this.filtered = filtered;

    const isDense = classes.length === 1 && this.isDense[classes[0]];
    if ((type === 'semi' || type === 'anti') && isDense && !buildsLeft && !branch.hasResidual) {
      return cost + buildRows * BUILD_BIT + probeRows * PROBE_BIT;
    }
    const hasTextKey = classes.some((place) => isString(this.graph.classes[place].members[0].expr.type));
    if (hasTextKey) cost += buildRows * BUILD_TEXT_KEY;
    else if (branch.isHashed && !isDense) cost += buildRows * BUILD_HASHED;
    cost += buildRows * (BUILD + build.payload) + (buildsLeft && type !== 'inner' ? (buildRows + probeRows) * FLAG : 0);
    if (!branch.isHashed) return cost + buildRows * probeRows * PAIR;
    const isExistenceTest = type === 'semi' || type === 'anti' || type === 'mark';
    const visitsAllMatches = isExistenceTest && classes.length > 0 && (buildsLeft || branch.hasResidual);
    const pairs = visitsAllMatches ? probeRows * Math.max(buildRows / keys, 1) : outputRows;
    return cost + probeRows * (isDense ? PROBE_DENSE : PROBE_HASHED) + pairs * PAIR;
  }

  private addFilter(place: number, distinct: number, probe: PartSet): void {
    const share = distinct / this.graph.classes[place].domain;
    if (share > USEFUL_FILTER_SHARE || !(this.reach[place] & probe)) return;
    this.kept[place] = Math.min(this.kept[place], share);
    this.filtered |= this.reach[place];
  }

  private distinctKeys({ members, followers, memberParts }: KeyClass, set: PartSet): number {
    let fewest = Number.POSITIVE_INFINITY;
    for (const { part, values } of memberParts & set ? members : followers) {
      if (set & (1 << part)) fewest = Math.min(fewest, values.distinct);
    }
    return fewest;
  }

  private rowsUnderFilters({ set, rows }: JoinTree): number {
    if (!(set & this.filtered)) return rows;
    let left = rows;
    for (let place = 0; place < this.kept.length; place++) if (this.reach[place] & set) left *= this.kept[place];
    return Math.max(left, 1);
  }

  private costUnderFilters(tree: JoinTree): number {
    if (!(tree.set & this.filtered)) return tree.cost;
    if (tree.part === undefined) return this.price(tree);
    let search = Number.POSITIVE_INFINITY;
    let share = 1;
    for (const { keyClass, scannedRows, hasLookup } of this.targets[tree.part]) {
      const kept = this.kept[keyClass];
      if (kept === 1) continue;
      search = Math.min(search, scannedRows * (hasLookup ? Math.min(kept * FILTER_LOOKUP, FILTER_TEST) : FILTER_TEST));
      share *= kept;
    }
    return Math.min(tree.cost, search + tree.cost * share);
  }

  /** Notes where a filter on the class would land, and returns those parts. */
  private findTargets({ members, followers }: KeyClass, keyClass: number): PartSet {
    if (!this.planning.settings.enable_bitmap_filter) return 0;
    let reach = 0;
    for (const member of [...members, ...followers]) {
      const target = this.targetOf(member);
      if (!target) continue;
      this.targets[member.part].push({ keyClass, ...target });
      reach |= 1 << member.part;
    }
    return reach;
  }

  private targetOf({ part, expr }: KeyMember): Omit<FilterTarget, 'keyClass'> | undefined {
    const origin = expr.kind === 'column' ? originOf(this.graph.parts[part].plan, expr.id) : undefined;
    if (origin?.node.kind !== 'scan' || !origin.definition || origin.sealed) return undefined;
    const table = this.planning.statistics(origin.node.table);
    const isIndexed = this.planning.settings.enable_bitmapscan && table.hasBitmapIndex(origin.definition);
    return { scannedRows: table.storedRows, hasLookup: isIndexed || table.column(origin.definition).sorted };
  }

  /** The cost of producing a planned part, with no filter from outside it. */
  private work(plan: Plan): number {
    if (plan.kind === 'scan') {
      const firstTest = plan.filters.length > 0 ? testCost(plan.filters[0]) : 0;
      return (
        this.planning.statistics(plan.table).storedRows * firstTest + rowsOf(plan) * READ * (plan.columns.length + 1)
      );
    }
    if (plan.kind === 'shared' || plan.inputs.length === 0) return rowsOf(plan) * READ;
    const perRow = plan.kind === 'aggregate' || plan.kind === 'sort' || plan.kind === 'window' ? GROUP : READ;
    return (plan.inputs as readonly Plan[]).reduce(
      (total, input) => total + this.work(input) + rowsOf(input) * perRow,
      0,
    );
  }
}
