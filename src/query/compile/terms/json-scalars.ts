// Runs a test of one JSON path on the distinct scalars that an index lists there, in place of the rows.

import { spend } from '../../../core/threads/work-meter.js';
import { isInteger, TEXT } from '../../../core/values/types.js';
import { complement, contains, coverage, type ValueSet } from '../../../core/values/value-set.js';
import type { Scalar, Value } from '../../../core/values/values.js';
import { type BytesVector, type Vector, valueAt } from '../../../core/vectors/vector.js';
import { Keys } from '../../../index/bitmap/keys.js';
import { DICTIONARY_PAGE_VALUES } from '../../../index/bitmap/layout.js';
import { appendSpan, type Positions } from '../../../index/bitmap/positions.js';
import { arePlainNumbers, type JsonTag, readTerm, type TermPath, tagRange } from '../../../index/terms/json-terms.js';
import type { TermIndex } from '../../../index/terms/term-index.js';
import { TEST_TERM, VISIT_TERM } from '../../../segment/costs.js';
import type { Expr } from '../../expr/expr.js';
import { unlessFailing } from '../evaluate.js';
import { interpret, type RowFunction } from '../interpret.js';
import { exactly, FINDS_NOTHING, TermMatches, type TermSearch, toRecheck } from './finding.js';
import { missingAt } from './json-paths.js';
import { asRead, isKeyOfRead } from './json-reads.js';

/**
 * A test of the scalar at a path. If it throws for some value, that value's rows are left to a scan, since the query
 * may never reach them.
 */
export class ScalarTest {
  private readonly test: Expr;
  private readonly outcome: boolean;
  private readonly path: TermPath;
  /** The value that the path is assumed to hold while the test runs. Null if the path is missing. */
  private scalar: ReturnType<typeof readTerm> | null = null;

  constructor(test: Expr, outcome: boolean, path: TermPath) {
    this.test = test;
    this.outcome = outcome;
    this.path = path;
  }

  /** Finds the rows that lack the path and pass the test. */
  amongMissing(): TermSearch {
    this.scalar = null;
    const passes = unlessFailing(() => this.functionOf(this.test)(0) === Number(this.outcome));
    return passes === null ? toRecheck(missingAt(this.path)) : passes ? missingAt(this.path) : FINDS_NOTHING;
  }

  /** Finds the rows that pass the test, among those whose value has a tag from `first` to `last`. */
  among(first: JsonTag, last = first): TermSearch {
    const keys = new Keys([tagRange(this.path, first, last)], false);
    return (index, allowance) => {
      const rows = index.lookUp(keys);
      const all: TermSearch = () => exactly(new TermMatches(rows, true));
      if (rows.pairs === 0) return all(index, allowance);
      const passing = unlessFailing(() => this.passing(index, rows.positions, first, allowance));
      return passing ? exactly(new TermMatches(index.rowsAt(passing), true)) : toRecheck(all)(index, allowance);
    };
  }

  /** Null if testing that span of terms would take longer than allowed. */
  private passing(index: TermIndex, [start, end]: Positions, tag: JsonTag, allowance: number): Positions | null {
    const { test, outcome } = this;
    const passing: number[] = [];
    const mayVisitAll = (end - start) * VISIT_TERM <= allowance;
    const operand = test.args[0] as Expr;
    if (
      test.kind === 'within' &&
      (isKeyOfRead(operand) || (mayVisitAll && this.isAscendingCast(operand, tag, index, [start, end])))
    ) {
      const set = outcome ? test.set : complement(test.set);
      bisect(set, this.onTerms(operand, index), start, end, passing);
      return passing;
    }
    if ((end - start) * TEST_TERM > allowance) return null;
    const resultAt = this.onTerms(test, index);
    for (let at = start; at < end; at++) if (resultAt(at) === Number(outcome)) appendSpan(passing, at, at + 1);
    return passing;
  }

  /**
   * Whether it is a cast that preserves the order of the terms, and can fail only for the least or the greatest of
   * them.
   */
  private isAscendingCast(operand: Expr, tag: JsonTag, index: TermIndex, span: Positions): boolean {
    if (operand.kind !== 'cast') return false;
    const {
      type,
      args: [source],
    } = operand;
    if (tag !== 'number' || !(isInteger(type) || type.kind === 'decimal' || type.kind === 'double')) return false;
    if (!asRead(source)) return this.isAscendingCast(source, tag, index, span);
    // A cast may refuse an exponent, or a point.
    for (const terms of index.dictionary.values(span)) {
      spend(terms.length * VISIT_TERM);
      if (!arePlainNumbers(this.path, terms as BytesVector, !isInteger(type))) return false;
    }
    return true;
  }

  /** Gives the value of `expr` for the term at a position. It holds one page of the dictionary. */
  private onTerms(expr: Expr, index: TermIndex): (position: number) => Value {
    const run = this.functionOf(expr);
    let page: { first: number; terms: Vector } | undefined;
    return (position) => {
      spend(TEST_TERM);
      const first = position - (position % DICTIONARY_PAGE_VALUES);
      if (page?.first !== first) {
        const [terms] = index.dictionary.values([first, first + DICTIONARY_PAGE_VALUES]);
        page = { first, terms };
      }
      this.scalar = readTerm(this.path, valueAt(page.terms, position - first, TEXT) as string);
      return run(0);
    };
  }

  private functionOf(expr: Expr): RowFunction {
    const read = asRead(expr);
    if (!read) return interpret(expr, (operand) => this.functionOf(operand));
    if (read.givesText) return () => this.scalar?.text ?? null;
    return () => {
      const { scalar } = this;
      return scalar && (scalar.tag === 'string' ? JSON.stringify(scalar.text) : (scalar.text ?? 'null'));
    };
  }
}

/** Adds to `found` the positions whose values are in a set. Values ascend, so it reads both ends and few of the rest. */
function bisect(set: ValueSet, read: (position: number) => Value, first: number, after: number, found: number[]): void {
  const search = (start: number, end: number, least: Scalar, greatest: Scalar): void => {
    const covered = start < end ? coverage(set, least, greatest) : 'none';
    if (covered === 'all') appendSpan(found, start, end);
    if (covered !== 'some') return;
    const middle = (start + end) >>> 1;
    const value = read(middle) as Scalar;
    search(start, middle, least, value);
    if (contains(set, value)) appendSpan(found, middle, middle + 1);
    search(middle + 1, end, value, greatest);
  };
  search(first, after, read(first) as Scalar, read(after - 1) as Scalar);
}
