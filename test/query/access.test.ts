import { describe, expect, test } from 'vitest';
import { BOOLEAN, INT } from '../../src/core/values/types.js';
import { setOfComparison, setOfValues } from '../../src/core/values/value-set.js';
import { valuesOf } from '../../src/core/vectors/vector.js';
import { allocateNew } from '../../src/core/vectors/vector-ops.js';
import type { Selection } from '../../src/query/exec/access/selection.js';
import type { Expr, WithinExpr } from '../../src/query/expr/expr.js';
import { compare, isNull, not, within } from '../../src/query/expr/predicates.js';
import { allOf, anyOf, constant } from '../../src/query/expr/trees.js';
import { DEFAULT_PLAN_SETTINGS } from '../../src/query/settings.js';
import { PAGE_ROWS } from '../../src/segment/segment.js';
import {
  KINDS,
  type ModelColumn,
  modelColumn,
  NULL_CODE,
  pick,
  type Random,
  randomColumn,
  randomSet,
  rowsWhere,
  sameRows,
  seeded,
  tally,
} from '../index/support.js';
import { rounds } from '../support/rounds.js';
import { segmentOf } from './indexed-segment.js';

const FORCED = { ...DEFAULT_PLAN_SETTINGS, enable_seqscan: false };
const SCANS = { ...DEFAULT_PLAN_SETTINGS, enable_bitmapscan: false };

/** Runs what kernels can test, reads the rows in both ways, and checks that those agree. */
function rowsOf({ rows, tests }: Selection, segmentRows: number): Int32Array {
  for (const test of tests) test(rows);
  const all = rows.list(rows.pages, rows.count(), 0, allocateNew);
  const paged = new Int32Array(all.length);
  for (let page = 0, at = 0; page * PAGE_ROWS < segmentRows; page++) {
    const count = rows.count(1 << page);
    paged.set(rows.list(1 << page, count, 0, allocateNew), at);
    at += count;
  }
  expect(sameRows(paged, all)).toBe(true);
  rows.release();
  return all;
}

/** Three-valued logic as numbers, so that AND is min, OR is max and NOT is the distance from TRUE. */
const [NO, UNKNOWN, YES] = [0, 1, 2];

/** Makes random filters, and keeps the truth of every node for every row. */
class Filters {
  readonly truths = new Map<Expr, Uint8Array>();
  /** Whether some filter so far compares a column in a way that no index can answer. */
  needsScan = false;

  constructor(
    readonly random: Random,
    readonly models: ModelColumn[],
    readonly columns: Expr[],
  ) {}

  tree(depth: number): Expr {
    if (depth === 0 || this.random(4) === 0) return this.leaf();
    const args = Array.from({ length: pick(this.random, [2, 2, 3, depth === 1 ? 11 : 2]) }, () => this.tree(depth - 1));
    const isAnd = this.random(2) === 0;
    const merge = isAnd ? Math.min : Math.max;
    const truth = args.map((arg) => this.truthOf(arg)).reduce((a, b) => a.map((value, row) => merge(value, b[row])));
    const expr = this.note(isAnd ? allOf(args) : anyOf(args), truth);
    if (this.random(12) > 0) return expr;
    this.needsScan = true;
    return this.negated(expr);
  }

  keys(id = this.random(this.models.length), operand = this.columns[id]): WithinExpr {
    const { set, has } = randomSet(this.random, this.models[id]);
    return this.note(
      within(operand, set),
      this.byCode(id, (code) => (code === NULL_CODE ? UNKNOWN : has(code) ? YES : NO)),
    );
  }

  private leaf(): Expr {
    const id = this.random(this.models.length);
    const operand = this.columns[id];
    const choice = this.random(8);
    // COALESCE of a column with itself changes nothing, but it must be run on the dictionary.
    const expr =
      choice === 0
        ? this.note(
            isNull(operand),
            this.byCode(id, (code) => (code === NULL_CODE ? YES : NO)),
          )
        : this.keys(id, choice === 1 ? { kind: 'coalesce', type: operand.type, args: [operand, operand] } : operand);
    return this.random(5) === 0 ? this.negated(expr) : expr;
  }

  private truthOf(expr: Expr): Uint8Array {
    return this.truths.get(expr) as Uint8Array;
  }

  private negated(expr: Expr): Expr {
    return this.note(
      not(expr),
      this.truthOf(expr).map((value) => YES - value),
    );
  }

  private byCode(id: number, truth: (code: number) => number): Uint8Array {
    const { codes } = this.models[id];
    const result = new Uint8Array(codes.length);
    for (let row = 0; row < codes.length; row++) result[row] = truth(codes[row]);
    return result;
  }

  private note<E extends Expr>(expr: E, truth: Uint8Array): E {
    this.truths.set(expr, truth);
    return expr;
  }

  holds(exprs: readonly Expr[]) {
    const truths = exprs.map((expr) => this.truthOf(expr));
    return (row: number) => truths.every((truth) => truth[row] === YES);
  }
}

const SEEDS = rounds(18);

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))('random filters agree with a model (seed %d)', (seed) => {
  const random = seeded(seed);
  const rows = [PAGE_ROWS + 700, 3, 300, 4097, 9000, 20_000][seed % 6];
  const models = Array.from({ length: 4 }, () => randomColumn(random, rows, pick(random, Object.values(KINDS))));
  const kinds = models.map(() => (random(4) > 0 ? 'bitmap' : pick(random, ['bloom', null] as const)));
  const deletedInHundred = pick(random, [0, 0, 1, 40, 97]);
  const deleted = new Uint8Array(rows).map(() => Number(random(100) < deletedInHundred));
  const { view, open, c } = segmentOf(models, kinds, (row) => deleted[row] === 1);

  for (let turn = 0; turn < (rows > PAGE_ROWS ? 6 : 16); turn++) {
    const maker = new Filters(random, models, c);
    const filters = Array.from({ length: pick(random, [0, 1, 1, 1, 2, 3]) }, () => maker.tree(random(3)));
    const joinFilters = random(4) === 0 ? [maker.keys()] : [];
    const passes = maker.holds([...filters, ...joinFilters]);
    const expected = rowsWhere(rows, (row) => !deleted[row] && passes(row));
    const id = random(models.length);
    const counts = tally(models[id], expected);
    const present = counts.map(([value]) => value).filter((value) => value !== null);

    for (const settings of [DEFAULT_PLAN_SETTINGS, FORCED, SCANS]) {
      const { path, profile } = open(filters, settings, joinFilters, random(2) === 0);
      const selection = path.select(view);
      const removed = profile.RowsBitmapIndexFiltered + profile.RowsBloomFilterFiltered + profile.RowsStatsFiltered;
      expect(selection.count + removed).toBe(rows - (view.deleted?.count ?? 0));
      const rest = maker.holds([
        ...selection.recheck,
        ...joinFilters.filter((_, i) => !selection.joinFiltersApplied.includes(i)),
      ]);
      expect(sameRows(rowsOf(selection, rows).filter(rest), expected)).toBe(true);

      const mustAnswer = settings === FORCED && !maker.needsScan && kinds.every((kind) => kind === 'bitmap');
      const index = path.indexOn(view, id);
      const count = path.count(view);
      const byValue = index && path.valueCounts(view, [index])?.[0];
      const extremes = index && path.extremes(view, index);
      if (mustAnswer || count !== undefined) expect(count).toBe(expected.length);
      if (mustAnswer) expect(byValue).toBeDefined();
      if (byValue) {
        const found = valuesOf(byValue.values, models[id].type).map((value, i) => [value, byValue.counts[i]]);
        expect(found.join()).toBe(counts.join());
      }
      if (mustAnswer || extremes !== undefined) {
        expect(extremes).toEqual(present.length > 0 ? { min: present[0], max: present.at(-1) } : null);
      }
    }
  }
});

describe('on a known table', () => {
  const rows = 3 * PAGE_ROWS;
  const plain = { type: INT, value: (code: number) => code };
  const recipes = [
    (row: number) => row % 2,
    (row: number) => row % 23,
    (row: number) => row,
    (row: number) => (row * 7919) % rows,
    (row: number) => row % 5,
  ];
  const models = recipes.map((recipe) =>
    modelColumn(
      plain,
      new Int32Array(rows).map((_, row) => recipe(row)),
    ),
  );
  const known = () => segmentOf(models, ['bitmap', 'bitmap', null, 'bloom', null]);
  const is = (operand: Expr, ...values: number[]) => within(operand, setOfValues(values));

  test('the profile has true counts at every node, most selective first', () => {
    const { view, open, c } = known();
    const { path, explain } = open([is(c[0], 1), is(c[1], 1)]);
    const both = rowsWhere(rows, (row) => row % 46 === 1).length;
    expect(path.select(view)).toMatchObject({ count: both, recheck: [] });
    expect(explain()).toMatchObject({
      details: ['Pages: exact=3 lossy=0'],
      tree: {
        title: 'BitmapAnd',
        rows: both,
        children: [
          { title: 'Bitmap Index Scan on i1', rows: Math.ceil((rows - 1) / 23) },
          { title: 'Bitmap Index Scan on i0', rows: rows / 2 },
        ],
      },
    });
  });

  test('an unindexed term inside an OR still lets the indexes narrow the rows', () => {
    const { view, open, c } = known();
    const filter = anyOf([allOf([is(c[1], 1), is(c[4], 2)]), is(c[1], 2)]);
    const count = rowsWhere(rows, (row) => [1, 2].includes(row % 23)).length;
    const selection = open([filter], FORCED).path.select(view);
    expect([selection.count, selection.tests.length, selection.recheck]).toEqual([count, 1, []]);
  });

  test('EXPLAIN says why an index was passed over', () => {
    const { view, open, c } = known();
    const { path, explain } = open([anyOf([is(c[1], 1), compare(c[0], '<', c[4])])]);
    path.plan(view);
    expect(explain().tree).toBeNull();
    expect(explain().details).toContain('Index i1 passed over: another branch of the OR needs a scan');
  });

  test('zone maps and Bloom filters skip pages', () => {
    const { view, open, c } = known();
    const byZone = open([within(c[2], setOfComparison('>=', 2 * PAGE_ROWS))]);
    expect(byZone.path.count(view)).toBe(PAGE_ROWS);
    expect(byZone.profile.RowsStatsFiltered).toBe(2 * PAGE_ROWS);
    const byBloom = open([is(c[3], 7919)]);
    expect(byBloom.path.select(view).tests).toHaveLength(1);
    expect(byBloom.profile).toMatchObject({ RowsBloomFilterFiltered: 2 * PAGE_ROWS, lossyPages: 1 });
  });

  test('a test that fails on some value of the dictionary is left to the scan', () => {
    const { view, open, c } = known();
    const quotient: Expr = { kind: 'arithmetic', operator: '/', type: INT, args: [constant(46, INT), c[1]] };
    const filter = is(quotient, 2);
    expect(open([filter], FORCED).path.select(view).recheck).toEqual([filter]);
    expect(open([within(c[1], setOfComparison('>', 0)), filter], FORCED).path.select(view).recheck).toEqual([]);
  });

  test('a volatile test is never run on the dictionary', () => {
    const { view, open, c } = known();
    const filter: Expr = {
      kind: 'compare',
      operator: '<',
      type: BOOLEAN,
      args: [c[0], { kind: 'call', name: 'random', type: INT, args: [] }],
    };
    expect(open([filter], FORCED).path.select(view)).toMatchObject({ count: rows, recheck: [filter] });
  });

  test.each([
    ['one column', (a: Expr) => a, (a: boolean) => a],
    ['an AND', (a: Expr, b: Expr) => allOf([a, b]), (a: boolean, b: boolean) => a && b],
    ['an OR', (a: Expr, b: Expr) => anyOf([a, b]), (a: boolean, b: boolean) => a || b],
  ])('counts of %s follow each version of the deleted rows, however often they are asked', (_, filterOf, holds) => {
    const { viewWithout, open, c } = known();
    const filter = filterOf(is(c[1], 4), is(c[0], 1));
    const versions = [3, 7].map((step) => ({
      view: viewWithout((row) => row % step === 0),
      expected: rowsWhere(rows, (row) => row % step !== 0 && holds(row % 23 === 4, row % 2 === 1)).length,
    }));
    for (const { view, expected } of [...versions, ...versions]) {
      const counts = Array.from({ length: 60 }, () => open([filter], FORCED, [], true).path.count(view));
      expect(new Set(counts)).toEqual(new Set([expected]));
    }
  });
});
