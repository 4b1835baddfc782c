// Runs a test of one JSON path on the distinct scalars that an index lists there, in place of the rows.
import { isInteger, TEXT } from '../../../core/types.js';
import { complement, coverage, type ValueSet } from '../../../core/value-set.js';
import type { Scalar, Value } from '../../../core/values.js';
import { type BytesVector, valueAt } from '../../../core/vector.js';
import { plainBytes } from '../../../core/vector-ops.js';
import { spend } from '../../../core/work-meter.js';
import { Keys } from '../../../index/bitmap/keys.js';
import { appendSpan, countPositions, type Positions } from '../../../index/bitmap/positions.js';
import { type JsonPath, type JsonTag, readTerm, tagRange, tagTerm } from '../../../index/terms/json-terms.js';
import type { TermIndex } from '../../../index/terms/term-index.js';
import { TEST_TERM, VISIT_VALUE } from '../../../segment/costs.js';
import type { Expr } from '../../expr/expr.js';
import { unlessFailing } from '../evaluate.js';
import { interpret, type RowFunction } from '../interpret.js';
import { exactly, NO_ROWS, type Search, TermMatches, toRecheck } from './finding.js';
import { asRead } from './json-reads.js';

const [POINT, LOWER_E, UPPER_E] = Buffer.from('.eE');

/** Where it fails on some value, it leaves rows to be rechecked: only a scan can tell whether the query reaches them. */
export class ScalarTest {
  private readonly test: Expr;
  private readonly outcome: boolean;
  private readonly path: JsonPath;
  /** What the path is taken to lead to. Null for nothing. */
  private scalar: ReturnType<typeof readTerm> | null = null;

  constructor(test: Expr, outcome: boolean, path: JsonPath) {
    this.test = test;
    this.outcome = outcome;
    this.path = path;
  }

  /** Those that pass, of some rows in which all that it reads is NULL. */
  amongNulls(rows: () => Search): Search {
    this.scalar = null;
    const passes = unlessFailing(() => this.functionOf(this.test)(0) === Number(this.outcome));
    return passes === null ? toRecheck(rows()) : passes ? rows() : NO_ROWS;
  }

  /** Those that pass, of the rows whose value has one of some tags. */
  among(first: JsonTag, last = first): Search {
    const keys = new Keys([tagRange(this.path, first, last)], false);
    return (index, allowance) => {
      const rows = index.lookUp(keys);
      const all: Search = () => exactly(new TermMatches(rows, true));
      if (rows.pairs === 0) return all(index, allowance);
      const passing = unlessFailing(() => this.passing(index, rows.positions, first, allowance));
      return passing ? exactly(new TermMatches(index.rowsAt(passing), true)) : toRecheck(all)(index, allowance);
    };
  }

  /** `positions` are one span. Null if testing them would take longer than allowed. */
  private passing(index: TermIndex, positions: Positions, tag: JsonTag, allowance: number): Positions | null {
    const { test, outcome } = this;
    const [[start], count] = [positions, countPositions(positions)];
    if (count * VISIT_VALUE > allowance) return null;
    spend(count * VISIT_VALUE);
    const terms = plainBytes(index.valuesAt(positions));
    const passing: number[] = [];
    if (test.kind === 'within' && this.ascends(test.args[0], tag, terms)) {
      const set = outcome ? test.set : complement(test.set);
      bisect(set, this.onTerms(test.args[0], terms), count, (low, high) =>
        appendSpan(passing, start + low, start + high),
      );
      return passing;
    }
    if (count * TEST_TERM > allowance) return null;
    const resultAt = this.onTerms(test, terms);
    for (let i = 0; i < count; i++) if (resultAt(i) === Number(outcome)) appendSpan(passing, start + i, start + i + 1);
    return passing;
  }

  /** Whether `operand` never falls from one term to the next, is never NULL, and fails at an end if at all. */
  private ascends(operand: Expr, tag: JsonTag, terms: BytesVector): boolean {
    const [source] = operand.args as readonly Expr[];
    if (operand.kind === 'call') return operand.name === 'comparison_key' && asRead(source)?.givesText === false;
    const { type } = operand;
    const isToNumber =
      operand.kind === 'cast' && (isInteger(type) || type.kind === 'decimal' || type.kind === 'double');
    if (!isToNumber || tag !== 'number') return false;
    if (!asRead(source)) return this.ascends(source, tag, terms);
    return arePlain(terms, Buffer.byteLength(tagTerm(this.path, tag)), !isInteger(type));
  }

  private onTerms(expr: Expr, terms: BytesVector): (place: number) => Value {
    const run = this.functionOf(expr);
    return (place) => {
      spend(TEST_TERM);
      this.scalar = readTerm(this.path, valueAt(terms, place, TEXT) as string);
      return run(0);
    };
  }

  private functionOf(expr: Expr): RowFunction {
    const read = expr.args[0]?.kind === 'column' && asRead(expr);
    if (!read) return interpret(expr, (operand) => this.functionOf(operand));
    if (read.givesText) return () => this.scalar?.text ?? null;
    return () => {
      const { scalar } = this;
      return scalar && (scalar.tag === 'string' ? JSON.stringify(scalar.text) : (scalar.text ?? 'null'));
    };
  }
}

/** Whether no number is written with an exponent, or with a point unless that is allowed. A cast may refuse those. */
function arePlain({ bytes, offsets, length }: BytesVector, prefixBytes: number, allowsPoint: boolean): boolean {
  for (let i = 0; i < length; i++) {
    for (let at = offsets[i] + prefixBytes; at < offsets[i + 1]; at++) {
      const byte = bytes[at];
      if (byte === LOWER_E || byte === UPPER_E || (byte === POINT && !allowsPoint)) return false;
    }
  }
  return true;
}

/** Shows, in order, the spans of `count` ascending values that lie in a set. It reads both ends, and few of the rest. */
function bisect(
  set: ValueSet,
  read: (place: number) => Value,
  count: number,
  visit: (start: number, end: number) => void,
): void {
  const search = (start: number, end: number, least: Value, greatest: Value): void => {
    const covered = coverage(set, least as Scalar, greatest as Scalar);
    if (covered === 'all') visit(start, end);
    if (covered !== 'some') return;
    const middle = (start + end) >>> 1;
    search(start, middle, least, read(middle - 1));
    search(middle, end, read(middle), greatest);
  };
  search(0, count, read(0), read(count - 1));
}
