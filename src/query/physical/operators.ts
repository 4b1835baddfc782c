import { BIGINT } from '../../core/values/types.js';
import type { ColumnDefinition, Table } from '../../table/catalog.js';
import type { ColumnExpr, ColumnId, Expr } from '../expr/expr.js';
import { addColumns, column } from '../expr/trees.js';
import { outputColumns } from '../logical/columns.js';
import type * as logical from '../logical/plan.js';

/** The binder's ids are never negative. */
export const ROW_ID = { column: column(-1, 'row id', BIGINT), source: 'rowId' } as const;

/** The columns that the operators above read. Others are never held, coded or computed. */
export type Needs = ReadonlySet<ColumnId>;

export function needing(needs: Iterable<ColumnId>, exprs: readonly Expr[]): Needs {
  return addColumns(new Set(needs), exprs);
}

export function neededColumns(plan: logical.Plan, needs: Needs): ColumnExpr[] {
  return outputColumns(plan).filter(({ id }) => needs.has(id));
}

interface Node<Plan extends logical.Plan, Inputs extends readonly Operator[], Kind = Plan['kind']> {
  readonly kind: Kind;
  /** The logical node whose rows the operator gives. Profiles are keyed by that node, and spilling divides it. */
  readonly plan: Plan;
  readonly inputs: Inputs;
  readonly needs: Needs;
}

/**
 * What an index may give in place of a column's data: its distinct values with their counts; those values repeated as
 * rows; or just the least and the greatest. All but 'rows' need an aggregate directly above the scan.
 */
export interface IndexSummary {
  readonly kind: 'values' | 'rows' | 'extremes';
  readonly column: ColumnId;
}

/** A top N above is ordered first by this column, so pages past its cutoff can be skipped. */
export interface TopKey {
  readonly column: ColumnId;
  readonly descending: boolean;
}

export interface ScanOperator extends Node<logical.Scan, readonly []> {
  readonly columns: readonly logical.ScanColumn[];
  readonly filters: readonly Expr[];
  readonly summary: IndexSummary | undefined;
  readonly topKey?: TopKey;
}

export interface FilesOperator extends Node<logical.FileScan, readonly []> {
  /** The conditions of the filter directly above, which still tests the rows. Here they only rule out row groups. */
  readonly filters: readonly Expr[];
}

/** One evaluation of a scan's filters by kernels, and all that is wanted of the rows that pass. They are always counted. */
export interface FilterPass {
  readonly scan: ScanOperator;
  /** Columns whose values that are not NULL are counted. */
  readonly counted: readonly ColumnExpr[];
  /** Indexed columns whose rows are counted for each value. */
  readonly grouped: ColumnDefinition[];
  /** How many operators take their results from it. */
  readers: number;
}

/** Counts, in all or by one column. Its input is read only in the segments that the pass cannot answer. */
export interface IndexAggregateOperator extends Node<logical.Aggregate, readonly [Operator], 'indexAggregate'> {
  readonly pass: FilterPass;
  /** Its key's place among the pass's `grouped`, if it has one. */
  readonly grouping: number | undefined;
  /** For each call, its place among the pass's `counted`, or -1 if it counts every row. */
  readonly counts: readonly number[];
}

export interface SortOperator extends Node<logical.Sort, readonly [Operator]> {
  readonly carried: readonly ColumnExpr[];
  /** Whether each thread keeps only its candidates for the top N. If not, all rows are sorted. */
  readonly keepsTop: boolean;
}

/** Reads columns for just the rows that a top N kept. The first column that the sort carries is the row id. */
export interface FetchOperator extends Node<logical.Sort, readonly [SortOperator], 'fetch'> {
  readonly table: Table;
  readonly fetched: readonly { readonly column: ColumnExpr; readonly source: ColumnDefinition }[];
}

export interface ProjectOperator extends Node<logical.Project, readonly [Operator]> {
  readonly outputs: readonly logical.Computed[];
}

export interface UnionOperator extends Node<logical.Union, readonly Operator[]> {
  /** For each input. */
  readonly outputs: readonly (readonly logical.Computed[])[];
}

export interface AggregateOperator extends Node<logical.Aggregate, readonly [Operator]> {}
export interface JoinOperator extends Node<logical.Join, readonly [left: Operator, right: Operator]> {}
export interface WindowOperator extends Node<logical.Window, readonly [Operator]> {
  /** A filter above drops every row that is ranked later than this. */
  readonly lastRank?: number;
}
export interface ExpandOperator extends Node<logical.Expand, readonly [Operator]> {}
export interface FilterOperator extends Node<logical.Filter, readonly [Operator]> {}
export interface LimitOperator extends Node<logical.Limit, readonly [Operator]> {}
export interface RecursiveOperator extends Node<logical.Recursive, readonly [start: Operator, step: Operator]> {}
export interface SharedOperator extends Node<logical.Shared, readonly [Operator]> {}

/** The physical plan: what the executor runs and EXPLAIN shows. A 'stored' node's rows are in a temporary file. */
export type Operator =
  | ScanOperator
  | FilesOperator
  | IndexAggregateOperator
  | FetchOperator
  | SortOperator
  | ProjectOperator
  | UnionOperator
  | AggregateOperator
  | JoinOperator
  | WindowOperator
  | ExpandOperator
  | FilterOperator
  | LimitOperator
  | SharedOperator
  | RecursiveOperator
  | Node<logical.Previous, readonly []>
  | Node<logical.Values, readonly []>
  | Node<logical.Series, readonly []>
  | Node<logical.Plan, readonly [], 'stored'>;
