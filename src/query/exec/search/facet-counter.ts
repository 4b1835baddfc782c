import { sum } from '../../../core/sum.js';
import { attempt } from '../../../core/threads/work-meter.js';
import { isFloat, isString, type SqlType } from '../../../core/values/types.js';
import { type Vector, valueAt, valuesOf } from '../../../core/vectors/vector.js';
import { allocateNew } from '../../../core/vectors/vector-ops.js';
import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { countValues } from '../../../index/bitmap/summaries.js';
import {
  columnCost,
  DECODE_ROW,
  LIST_ROW,
  OPEN_COLUMN,
  PICK_ROW,
  packedTestCost,
  TEXT_BYTE,
  USUAL_WIDTH,
} from '../../../segment/costs.js';
import { floatIntervals, integerIntervals } from '../../../segment/read/intervals.js';
import type { RowSet } from '../../../segment/rows/row-set.js';
import type { ColumnSummary } from '../../../segment/segment.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import type { SegmentView } from '../../../table/read/segment-view.js';
import { interpret, type RowFunction } from '../../compile/interpret.js';
import type { Expr } from '../../expr/expr.js';
import { simplifyFilters } from '../../expr/simplify.js';
import type { ScanColumn } from '../../logical/plan.js';
import { isByWholeValues, type PassFacet } from '../../physical/search.js';
import type { PlanSettings } from '../../settings.js';
import { addToGroup, TEST_ALLOWANCE } from '../access/tallier.js';
import { type CountedRows, countByBucket, countByCode } from './column-counts.js';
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
const COUNT_ROW = { code: 1, edges: 2, value: 20, bucket: 100, array: 300, json: 2000 };
/** Numbers are counted by code, and the codes then added up by bucket, if there are this many rows for each code. */
const ROWS_PER_FOLDED_CODE = 16;
/**
 * A segment whose column takes more nanoseconds than this to read is left to a scan, which has compiled loops and
 * threads.
 */
const MAX_READING_COST = 3e6;

/** Counts one facet among some rows of each segment, from an index or from the column, whichever costs less. */
export class FacetCounter {
  readonly counts: FacetCounts = new Map();
  private readonly facet: PassFacet;
  private readonly usesIndexes: boolean;
  private readonly tops: readonly number[] | undefined;
  /** Each is made when it is first needed. */
  private readonly bucketTests: readonly (() => KernelFilter)[];

  constructor(facet: PassFacet, columns: readonly ScanColumn[], settings: PlanSettings) {
    this.facet = facet;
    this.usesIndexes = settings.enable_bitmapscan;
    const tests = facet.kind === 'buckets' ? facet.tests : [];
    this.tops = topsOf(facet);
    this.bucketTests = tests.map((test) => {
      let filter: KernelFilter | undefined;
      return () => (filter ??= new KernelFilter({ columns, filters: simplifyFilters([test]) }, settings));
    });
  }

  /** False, with nothing counted, if the rows are left to a scan. */
  add(view: SegmentView, rows: RowSet, count: number): boolean {
    const { source } = this.facet;
    if (!source) return false;
    const counted = { column: view.column(source), rows, segmentRows: view.rows };
    const reading = this.byEdges(counted, source.type, count) ?? this.byColumn(counted, source, count);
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

  /**
   * Counts buckets by one filter each: a bucket holds the rows that its filter passes and the previous bucket's does
   * not.
   */
  private byTests(view: SegmentView, rows: RowSet, count: number): CountingMethod | undefined {
    const { bucketTests } = this;
    const middle = bucketTests[(bucketTests.length - 1) >>> 1]().estimate(view);
    const each = middle.exact ? middle.cost - middle.rows * LIST_ROW : packedTestCost(count, view.rows, USUAL_WIDTH);
    const cost = each * bucketTests.length;
    if (cost > MAX_READING_COST) return undefined;
    return {
      cost,
      count() {
        const found: FacetCounts = new Map();
        let before = 0;
        for (const [bucket, test] of bucketTests.entries()) {
          const passed = test().countAmong(view, rows);
          if (passed === undefined) return undefined;
          if (passed > before) found.set(bucket, passed - before);
          before = passed;
        }
        return count > before ? found.set(null, count - before) : found;
      },
    };
  }

  /** Counts buckets by reading a column of numbers, and placing each value among the buckets' edges. */
  private byEdges(counted: CountedRows, type: SqlType, count: number): CountingMethod | undefined {
    const { tops } = this;
    const { summary, hasDictionary } = counted.column;
    const { min, max } = summary.bounds ?? {};
    if (!tops || hasDictionary || typeof min !== 'number' || typeof max !== 'number') return undefined;
    if (!Number.isFinite(max - min)) return undefined;
    const range = narrowRange(type, summary, count / ROWS_PER_FOLDED_CODE);
    const byBucket = (): Int32Array => {
      if (!range) return countByBucket(counted, tops, min, max);
      const [byCode, counts] = [countByCode(counted, min, range.span), new Int32Array(tops.length + 1)];
      for (let code = 0, bucket = 0; code < range.span; code++) {
        while (bucket < tops.length && min + code > tops[bucket]) bucket++;
        counts[bucket] += byCode[code];
      }
      return counts;
    };
    return {
      cost: kernelCost(counted, count, range ? COUNT_ROW.code : COUNT_ROW.edges),
      count() {
        const found: FacetCounts = new Map();
        for (const [bucket, rows] of byBucket().entries()) if (rows > 0) found.set(bucket, rows);
        const nulls = count - sum([...found.values()], (rows) => rows);
        return nulls > 0 ? found.set(null, nulls) : found;
      },
    };
  }

  private byColumn(counted: CountedRows, { type }: ColumnDefinition, count: number): CountingMethod {
    const { facet } = this;
    const { column, rows, segmentRows } = counted;
    const { summary } = column;
    const range = column.hasDictionary ? { least: 0, span: summary.distinctCount } : narrowRange(type, summary, count);
    const perValue = valueCost(facet, type);
    const perRow = perValue + (TEXT_BYTE * summary.storedBytes) / segmentRows;
    return {
      cost: range
        ? kernelCost(counted, count, COUNT_ROW.code) + Math.min(count, summary.distinctCount) * perValue
        : columnCost(count, segmentRows) + count * perRow,
      count() {
        const { values, rowsAt } = range
          ? byCodes(counted, range, count)
          : { values: column.pick(rows.list(rows.pages, count, 0, allocateNew), count), rowsAt: () => 1 };
        if (isByElementBytes(facet)) return countElements(values, facetType(facet), rowsAt);
        const distinct: FacetCounts = new Map();
        for (let at = 0; at < values.length; at++) addToGroup(distinct, valueAt(values, at, type), rowsAt(at));
        return isByWholeValues(facet) ? distinct : attempt(TEST_ALLOWANCE, () => byKeys(facet, distinct));
      },
    };
  }
}

/** The greatest value of each bucket but the last, if each test is a plain bound on a column of numbers. */
function topsOf(facet: PassFacet): number[] | undefined {
  if (facet.kind !== 'buckets' || !facet.source || isString(facet.source.type)) return undefined;
  const intervalsOf = isFloat(facet.source.type) ? floatIntervals : integerIntervals;
  const tops: number[] = [];
  for (const test of facet.tests.slice(0, -1)) {
    if (test.kind !== 'within' || test.args[0].kind !== 'column') return undefined;
    const [low, top, ...others] = intervalsOf(test.set);
    if (low !== -Infinity || others.length > 0) return undefined;
    tops.push(top);
  }
  return tops;
}

function kernelCost({ segmentRows }: CountedRows, count: number, perRow: number): number {
  return OPEN_COLUMN + Math.min(count * PICK_ROW, segmentRows * DECODE_ROW) + count * perRow;
}

function byValues(index: BitmapIndex, type: SqlType, among: RowSet | null): CountingMethod {
  const count = (): FacetCounts => {
    const { values, counts } = countValues(index, among);
    return new Map(valuesOf(values, type).map((value, at) => [value, counts[at]]));
  };
  return { cost: among ? index.fullPassCost() : 0, count };
}

function valueCost({ kind }: PassFacet, type: SqlType): number {
  if (type.kind === 'json' || type.kind === 'array') return COUNT_ROW[type.kind];
  return kind === 'buckets' ? COUNT_ROW.bucket : COUNT_ROW.value;
}

/** Each value that some of the `count` rows have, and how many have it. */
function byCodes(
  counted: CountedRows,
  range: NarrowRange,
  count: number,
): { values: Vector; rowsAt(place: number): number } {
  const dictionary = counted.column.dictionary();
  const byCode = countByCode(counted, range.least, dictionary?.length ?? range.span);
  const [codes, counts]: number[][] = [[], []];
  for (let code = 0; code < byCode.length; code++) {
    if (byCode[code] === 0) continue;
    codes.push(range.least + code);
    counts.push(byCode[code]);
  }
  const nullCount = count - sum(counts, (rows) => rows);
  const length = codes.length + Number(nullCount > 0);
  const nulls = nullCount > 0 ? new Uint8Array(length).fill(1, -1) : null;
  codes.push(range.least);
  counts.push(nullCount);
  const values: Vector = dictionary
    ? { kind: 'dictionary', dictionary, codes: Int32Array.from(codes), nulls, length }
    : { kind: 'number', values: Float64Array.from(codes), nulls, length };
  return { values, rowsAt: (place) => counts[place] };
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
