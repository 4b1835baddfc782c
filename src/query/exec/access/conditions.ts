import { sum } from '../../../core/sum.js';
import { ALL_VALUES, complement, intersection, NO_VALUES, setOfValues, union } from '../../../core/values/value-set.js';
import { MAX_INTERVALS } from '../../../segment/encoding/test-numbers.js';
import type { Domain } from '../../../segment/segment.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import { isVolatile } from '../../expr/effects.js';
import type { ColumnExpr, ColumnId, Expr, WithinExpr } from '../../expr/expr.js';
import { allOf, columnsIn, conjuncts } from '../../expr/trees.js';
import { withId } from '../../logical/columns.js';
import type { ScanColumn } from '../../logical/plan.js';

export interface ScanFilters {
  readonly columns: readonly ScanColumn[];
  readonly filters: readonly Expr[];
  /** Sets of keys from joins. Each is applied only where that is cheap, and is never rechecked. */
  readonly joinFilters?: readonly WithinExpr[];
  /** The share of the rows that a join filter on a sorted column is expected to leave for the other filters to test. */
  readonly keyShare?: number;
}

interface Node<Kind extends string> {
  readonly kind: Kind;
  /** The same on every thread, so profiles can be merged. */
  readonly id: number;
  /** The condition holds when all of these do. */
  readonly terms: readonly Expr[];
  /** Whether it only compares columns with a few ranges, which kernels can do on packed values. */
  readonly isPlain: boolean;
}

/** Everything that an AND asks of one column: that its value is in `domain`, and passes `test` if there is one. */
export interface ColumnCondition extends Node<'column'>, Domain {
  readonly column: ColumnExpr;
  readonly definition: ColumnDefinition;
  readonly test: Expr | null;
  /** Its place among the scan's join filters, if it is one. */
  readonly joinFilter: number | null;
}

export interface BranchCondition extends Node<'and' | 'or'> {
  readonly children: readonly ScanCondition[];
}

/** A scan's filters, arranged by what can answer them. An opaque condition can only be tested row by row. */
export type ScanCondition = ColumnCondition | BranchCondition | Node<'opaque'>;

const ANY_VALUE: Domain = { set: ALL_VALUES, nulls: true };

/** The root is always an AND, and its terms are the conjuncts of the filters. */
export function conditionTree(scan: ScanFilters): BranchCondition {
  const builder = new TreeBuilder(scan.columns);
  const terms: Expr[] = [];
  for (const filter of scan.filters) terms.push(...conjuncts(filter));
  const children = builder.conditionsOf(terms);
  const id = builder.nextId++;
  scan.joinFilters?.forEach((filter, place) => {
    const source = builder.onlyColumnOf(filter);
    if (source) children.push(builder.columnCondition(source, [filter], place));
  });
  return branch('and', id, terms, children);
}

function branch(kind: 'and' | 'or', id: number, terms: readonly Expr[], children: ScanCondition[]): BranchCondition {
  return { kind, id, terms, isPlain: children.every(({ isPlain }) => isPlain), children };
}

/** Whether it is a join filter, which a plan may leave to the join. */
export function isOptional(condition: ScanCondition): condition is ColumnCondition & { readonly joinFilter: number } {
  return condition.kind === 'column' && condition.joinFilter !== null;
}

/** How many ranges of values a condition has in all. */
export function countKeys(condition: ScanCondition): number {
  if (condition.kind === 'column') return condition.set.length;
  return condition.kind === 'opaque' ? 0 : sum(condition.children, countKeys);
}

interface SourcedColumn extends ScanColumn {
  readonly source: ColumnDefinition;
}

export function storedColumn(columns: readonly ScanColumn[], id: ColumnId): SourcedColumn | undefined {
  const found = withId(columns, id);
  return found?.source === 'rowId' ? undefined : (found as SourcedColumn | undefined);
}

class TreeBuilder {
  nextId = 0;
  private readonly columns: readonly ScanColumn[];

  constructor(columns: readonly ScanColumn[]) {
    this.columns = columns;
  }

  /** The conditions of an AND, with the terms on each column gathered into one. */
  conditionsOf(terms: readonly Expr[]): ScanCondition[] {
    const byColumn = new Map<SourcedColumn, Expr[]>();
    const others: ScanCondition[] = [];
    for (const term of terms) {
      const source = this.onlyColumnOf(term);
      if (!source) others.push(term.kind === 'or' ? this.disjunction(term) : this.opaque(term));
      else if (!byColumn.get(source)?.push(term)) byColumn.set(source, [term]);
    }
    const conditions: ScanCondition[] = [];
    for (const [source, own] of byColumn) conditions.push(this.columnCondition(source, own, null));
    return others.length > 0 ? conditions.concat(others) : conditions;
  }

  onlyColumnOf(expr: Expr): SourcedColumn | undefined {
    if (expr.kind === 'within' && expr.args[0].kind === 'column') return storedColumn(this.columns, expr.args[0].id);
    const ids = [...columnsIn([expr]).keys()];
    return ids.length === 1 && !isVolatile(expr) ? storedColumn(this.columns, ids[0]) : undefined;
  }

  columnCondition(
    { column, source }: SourcedColumn,
    terms: readonly Expr[],
    joinFilter: number | null,
  ): ColumnCondition {
    let domain = ANY_VALUE;
    const tests: Expr[] = [];
    for (const term of terms) {
      const passing = domainWhere(term, true);
      if (passing) domain = domain === ANY_VALUE ? passing : inBoth(domain, passing);
      else tests.push(term);
    }
    const { set, nulls } = domain;
    const test = tests.length > 0 ? allOf(tests) : null;
    const isPlain = !test && joinFilter === null && set.length <= MAX_INTERVALS;
    return {
      kind: 'column',
      id: this.nextId++,
      terms,
      isPlain,
      column,
      definition: source,
      set,
      nulls,
      test,
      joinFilter,
    };
  }

  private disjunction(expr: Expr): BranchCondition {
    const children = expr.args.map((arg): ScanCondition => {
      const terms = conjuncts(arg);
      const parts = this.conditionsOf(terms);
      return parts.length === 1 ? parts[0] : branch('and', this.nextId++, terms, parts);
    });
    return branch('or', this.nextId++, [expr], children);
  }

  private opaque(expr: Expr): ScanCondition {
    return { kind: 'opaque', id: this.nextId++, terms: [expr], isPlain: false };
  }
}

/**
 * The values for which a test of one column is TRUE, or FALSE: under three-valued logic neither follows from the
 * other. Null if the test must be run to find out.
 */
function domainWhere(expr: Expr, outcome: boolean): Domain | null {
  switch (expr.kind) {
    case 'column':
      return { set: setOfValues([Number(outcome)]), nulls: false };
    case 'within':
      return expr.args[0].kind === 'column' ? { set: outcome ? expr.set : complement(expr.set), nulls: false } : null;
    case 'isNull':
      return expr.args[0].kind === 'column' ? { set: outcome ? NO_VALUES : ALL_VALUES, nulls: outcome } : null;
    case 'not':
      return domainWhere(expr.args[0], !outcome);
    case 'and':
    case 'or': {
      const domains = expr.args.map((arg) => domainWhere(arg, outcome));
      if (!domains.every((domain) => domain !== null)) return null;
      if ((expr.kind === 'and') === outcome) return domains.reduce(inBoth);
      return { set: union(domains.map(({ set }) => set)), nulls: domains.some(({ nulls }) => nulls) };
    }
    default:
      return null;
  }
}

function inBoth(a: Domain, b: Domain): Domain {
  return { set: intersection(a.set, b.set), nulls: a.nulls && b.nulls };
}
