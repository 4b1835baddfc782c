import { isFloat, isString, type SqlType } from '../../../core/types.js';
import { type NumberArray, type Vector, valueAt, valuesOf } from '../../../core/vector.js';
import { allocateNew, gatherVector } from '../../../core/vector-ops.js';
import { attempt } from '../../../core/work-meter.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countValues } from '../../../index/bitmap/summaries.js';
import { columnCost, LIST_ROW, packedTestCost, TEXT_BYTE, USUAL_WIDTH } from '../../../segment/costs.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { ColumnSummary } from '../../../segment/segment.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/segment-view.js';
import { interpret, type RowFunction } from '../../compile/interpret.js';
import type { Expr } from '../../expr/expr.js';
import { simplifyFilters } from '../../expr/simplify.js';
import type { ScanColumn } from '../../logical/plan.js';
import { isByWholeValues, type PassFacet } from '../../physical/search.js';
import type { PlanSettings } from '../../settings.js';
import { addToGroup, TEST_ALLOWANCE } from '../access/tallier.js';
import {
  addCounts,
  addRows,
  type CountingMethod,
  countElements,
  type FacetCounts,
  facetType,
  isByElementBytes,
} from './facet-counts.js';
import { KernelFilter } from './kernel-filter.js';
import { byElementTerms, byPathTerms } from './term-counts.js';

/** Nanoseconds to count one row that was read from its column. Text of few values, and numbers in a narrow range, are counted by code. */
const COUNT_ROW = { code: 2, number: 20, bucket: 100, array: 300, json: 2000 };
/** Nanoseconds in one segment, past which reading its column is left to a scan, with its loops and its threads. */
const MAX_READING_COST = 2e6;

/** Counts one facet among some rows of each segment, from an index or from the column, whichever costs less. */
export class FacetCounter {
  readonly counts: FacetCounts = new Map();
  private readonly facet: PassFacet;
  private readonly usesIndexes: boolean;
  private readonly bucketTests: readonly KernelFilter[];

  constructor(facet: PassFacet, columns: readonly ScanColumn[], settings: PlanSettings) {
    this.facet = facet;
    this.usesIndexes = settings.enable_bitmapscan;
    const tests = facet.kind === 'buckets' ? facet.tests : [];
    this.bucketTests = tests.map((test) => new KernelFilter({ columns, filters: simplifyFilters([test]) }, settings));
  }

  /** False, with nothing counted, if the rows are left to a scan. */
  add(view: SegmentView, rows: RowSet, count: number): boolean {
    const { source } = this.facet;
    if (!source) return false;
    const reading = this.byColumn(view, source, rows, count);
    const indexed = this.byIndex(view, source, rows, count);
    const isReadable = reading.cost <= MAX_READING_COST;
    const isIndexBetter = indexed && (indexed.cost <= reading.cost || !isReadable);
    const found = (isIndexBetter ? indexed.count() : undefined) ?? (isReadable ? reading.count() : undefined);
    if (found) addCounts(this.counts, found);
    return found !== undefined;
  }

  private byIndex(
    view: SegmentView,
    { id, type }: ColumnDefinition,
    rows: RowSet,
    count: number,
  ): CountingMethod | undefined {
    const { facet } = this;
    if (facet.kind === 'buckets') return this.byTests(view, rows, count);
    if (!this.usesIndexes) return undefined;
    const among = count === view.rows ? null : rows;
    if (isByWholeValues(facet)) {
      const index = view.bitmapIndex(id);
      return index && byValues(index, type, among);
    }
    const index = view.termIndex(id);
    if (index && facet.kind === 'path') return byPathTerms(index, facet.path, among, count);
    return index && isByElementBytes(facet) ? byElementTerms(index, facetType(facet), among) : undefined;
  }

  /** A bucket's rows are those that its test adds to the one before. Many buckets are better found row by row. */
  private byTests(view: SegmentView, rows: RowSet, count: number): CountingMethod | undefined {
    const { bucketTests } = this;
    const middle = bucketTests[(bucketTests.length - 1) >>> 1].estimate(view);
    const each = middle.exact ? middle.cost - middle.rows * LIST_ROW : packedTestCost(count, view.rows, USUAL_WIDTH);
    const cost = each * bucketTests.length;
    if (cost > MAX_READING_COST) return undefined;
    return {
      cost,
      count() {
        const found: FacetCounts = new Map();
        let before = 0;
        for (const [bucket, test] of bucketTests.entries()) {
          const passed = test.countAmong(view, rows);
          if (passed === undefined) return undefined;
          if (passed > before) found.set(bucket, passed - before);
          before = passed;
        }
        return count > before ? found.set(null, count - before) : found;
      },
    };
  }

  private byColumn(view: SegmentView, source: ColumnDefinition, rows: RowSet, count: number): CountingMethod {
    const { facet } = this;
    const column = view.column(source);
    const range = narrowRange(source.type, column.summary, count);
    const perRow = rowCost(facet, source.type, range) + (TEXT_BYTE * column.summary.storedBytes) / view.rows;
    return {
      cost: columnCost(count, view.rows) + count * perRow,
      count() {
        const { values, rowsAt } = byCodes(column.pick(rows.list(rows.pages, count, 0, allocateNew), count), range);
        if (isByElementBytes(facet)) return countElements(values, facetType(facet), rowsAt);
        const distinct: FacetCounts = new Map();
        for (let at = 0; at < values.length; at++) addToGroup(distinct, valueAt(values, at, source.type), rowsAt(at));
        return isByWholeValues(facet) ? distinct : attempt(TEST_ALLOWANCE, () => byKeys(facet, distinct));
      },
    };
  }
}

function byValues(index: BitmapIndex, type: SqlType, among: RowSet | null): CountingMethod {
  const count = (): FacetCounts => {
    const { values, counts } = countValues(index, among);
    return new Map(valuesOf(values, type).map((value, at) => [value, counts[at]]));
  };
  return { cost: among ? index.fullPassCost() : 0, count };
}

function rowCost({ kind }: PassFacet, type: SqlType, range: NarrowRange | undefined): number {
  if (type.kind === 'json' || type.kind === 'array') return COUNT_ROW[type.kind];
  if (kind === 'buckets') return COUNT_ROW.bucket;
  return isString(type) || range ? COUNT_ROW.code : COUNT_ROW.number;
}

/** A vector's values, and how many rows each stands for. Those that have small codes come once each. */
function byCodes(vector: Vector, range: NarrowRange | undefined): { values: Vector; rowsAt(place: number): number } {
  const coding = codingOf(vector, range);
  if (!coding) return { values: vector, rowsAt: () => 1 };
  const [{ codes, least, span }, { nulls, length }] = [coding, vector];
  const counts = new Int32Array(span + 1);
  const firsts: number[] = [];
  const codeAt = (row: number): number => (nulls?.[row] ? span : (codes[row] - least) | 0);
  for (let row = 0; row < length; row++) if (counts[codeAt(row)]++ === 0) firsts.push(row);
  return {
    values: gatherVector(vector, Int32Array.from(firsts), firsts.length),
    rowsAt: (place) => counts[codeAt(firsts[place])],
  };
}

function codingOf(vector: Vector, range: NarrowRange | undefined): (NarrowRange & { codes: NumberArray }) | undefined {
  if (vector.kind === 'dictionary') return { codes: vector.codes, least: 0, span: vector.dictionary.length };
  return range && vector.kind === 'number' ? { ...range, codes: vector.values } : undefined;
}

interface NarrowRange {
  readonly least: number;
  readonly span: number;
}

/** The range of a column of whole numbers, if it has no more values than there are rows to count. */
function narrowRange(type: SqlType, { bounds }: ColumnSummary, rows: number): NarrowRange | undefined {
  if (isFloat(type) || typeof bounds?.min !== 'number' || typeof bounds.max !== 'number') return undefined;
  const span = bounds.max - bounds.min + 1;
  return span <= rows ? { least: bounds.min, span } : undefined;
}

/** The facet's counts, given those of its column's values. */
function byKeys(facet: PassFacet, distinct: FacetCounts): FacetCounts {
  const values = [...distinct.keys()];
  const functionOf = (node: Expr): RowFunction =>
    node.kind === 'column' ? (row) => values[row] : interpret(node, functionOf);
  const keyAt = functionOf(facet.key);
  const found: FacetCounts = new Map();
  for (const [row, value] of values.entries()) addRows(found, facet, keyAt(row), distinct.get(value) as number);
  return found;
}
