import type { Batch } from '../../core/vectors/vector.js';
import type { KeptRows } from '../../segment/rows/stored-rows.js';
import type { ColumnDefinition, Table } from '../../table/catalog.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import type { FileSet } from './files.js';

/** A column that a node computes. */
export interface Computed {
  readonly column: ColumnExpr;
  readonly expr: Expr;
}

interface Node<Kind extends string, Inputs extends readonly Plan[]> {
  readonly kind: Kind;
  /** Every child, so that a plan can be walked without knowing its kinds. */
  readonly inputs: Inputs;
  /** Expected output rows, once the planner has been over it. */
  readonly estimatedRows?: number;
}

export interface ScanColumn {
  readonly column: ColumnExpr;
  /** 'rowId' is the segment's place in the table times 2^20, plus the row's place in the segment. */
  readonly source: ColumnDefinition | 'rowId';
}

export interface Scan extends Node<'scan', readonly []> {
  readonly table: Table;
  /** The columns that the scan's filters, or the nodes above it, read. */
  readonly columns: readonly ScanColumn[];
  /** All must hold. Cheapest and most selective first. */
  readonly filters: readonly Expr[];
  /** Only these rows are read. A search sets this once the plan is made, and owns their memory. */
  readonly within?: KeptRows;
}

export interface FileColumn {
  readonly column: ColumnExpr;
  /** Among the files' fields. */
  readonly place: number;
}

/** Reads outside files where they lie. */
export interface FileScan extends Node<'files', readonly []> {
  readonly files: FileSet;
  readonly columns: readonly FileColumn[];
}

/** Rows known when the statement is bound: VALUES, a system table, or the one empty row of a SELECT with no FROM. */
export interface Values extends Node<'values', readonly []> {
  readonly columns: readonly ColumnExpr[];
  readonly batch: Batch;
}

/** The numbers from 0 up to `count`. `generate_series` is a projection over it. */
export interface Series extends Node<'series', readonly []> {
  readonly column: ColumnExpr;
  readonly count: number;
}

export interface Filter extends Node<'filter', readonly [Plan]> {
  readonly filters: readonly Expr[];
}

/** Outputs just these columns. One that passes through has itself as its expression. */
export interface Project extends Node<'project', readonly [Plan]> {
  readonly outputs: readonly Computed[];
}

export type AggregateName = RunningName | OrderedName;

/** These keep a state for each group. */
type RunningName =
  | 'count'
  | 'sum'
  | 'avg'
  | 'min'
  | 'max'
  | 'stddev_samp'
  | 'stddev_pop'
  | 'var_samp'
  | 'var_pop'
  | 'covar_samp'
  | 'covar_pop'
  | 'bit_and'
  | 'bit_or'
  | 'bit_xor';

/**
 * Aggregates that need each group's values in order, and so get groupings of their own. A continuous percentile is
 * interpolated between the values 'before' and 'after' it, at a 'share' of the way.
 */
type OrderedName = 'first' | 'mode' | 'percentile_disc' | 'percentile_before' | 'percentile_after' | 'percentile_share';

export interface AggregateCall {
  readonly column: ColumnExpr;
  readonly name: AggregateName;
  /** Null for `count(*)`. FILTER is bound as a CASE that gives NULL. */
  readonly argument: Expr | null;
  /** The planner rewrites these as two groupings. */
  readonly distinct: boolean;
  /** A covariance's second argument, where both are DOUBLE; or how many values a percentile's argument stands for. */
  readonly paired?: Expr;
  /** For 'first'. */
  readonly order?: readonly SortKey[];
  /** For a percentile. */
  readonly fraction?: number;
  /** A percentile counts from the greatest value, and a mode takes the greatest of those that tie. */
  readonly descending?: boolean;
}

/** Outputs the keys, then the calls. With no keys there is always one row. DISTINCT is keys with no calls. */
export interface Aggregate extends Node<'aggregate', readonly [Plan]> {
  readonly keys: readonly Computed[];
  readonly calls: readonly AggregateCall[];
}

/**
 * 'semi' and 'anti' output left rows that have a match, or have none. 'mark' outputs every left row and whether
 * it has one. 'single' is 'left' that fails if a row has two.
 */
export type JoinType = 'inner' | 'left' | 'full' | 'semi' | 'anti' | 'mark' | 'single';

export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  /** IS NOT DISTINCT FROM. */
  readonly nullsMatch: boolean;
}

export interface Join extends Node<'join', readonly [left: Plan, right: Plan]> {
  readonly type: JoinType;
  /** The binder leaves everything in `conditions`; the planner moves the equalities here. */
  readonly keys: readonly JoinKey[];
  readonly conditions: readonly Expr[];
  /** The side that is hashed. Either works for every type but 'mark' and 'single', which hash the right. */
  readonly build: 'left' | 'right';
  /** For 'mark': a BOOLEAN that is never NULL. */
  readonly mark?: ColumnExpr;
  /** The right side reads columns of the left: a correlated subquery. The planner removes these. */
  readonly dependent?: boolean;
}

export interface SortKey {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Order survives only the projections and limits directly above. */
export interface Sort extends Node<'sort', readonly [Plan]> {
  readonly keys: readonly SortKey[];
  /** Only this many of the first rows are wanted. */
  readonly top?: number;
}

/**
 * 'join' takes a text and a separator. It gives one row of each partition all the partition's texts, in order, and
 * the other rows NULL. 'join_distinct' takes only the first of the rows that `order` does not tell apart.
 */
export type WindowName =
  'row_number' | 'rank' | 'dense_rank' | DistributionName | 'join' | 'join_distinct' | FramedName;

/** Functions of a row's rank and the size of its partition. */
export type DistributionName = 'ntile' | 'percent_rank' | 'cume_dist';

/** Each end counts from the current row: negative for PRECEDING, and infinite for UNBOUNDED. */
export interface WindowFrame {
  /**
   * 'groups' counts runs of peers. Under 'range', an end of 0 includes the row's peers, and 1 or -1 means that `limits`
   * has the offset.
   */
  readonly unit: 'rows' | 'range' | 'groups';
  readonly start: number;
  readonly end: number;
}

/** Functions of the rows in a frame. 'first_value' and 'last_value' may take a second argument, for when there is no such row. */
export type FramedName = AggregateName | 'first_value' | 'last_value' | 'string_agg';

export interface WindowOptions extends Partial<Pick<AggregateCall, 'distinct' | 'fraction' | 'descending'>> {
  /** An aggregate's own ORDER BY. Its keys are the last of the arguments. */
  readonly directions?: readonly Omit<SortKey, 'expr'>[];
  /** How many tiles 'ntile' makes. Which row 'first_value' or 'last_value' takes, counting from 1 at its end of the frame. */
  readonly n?: number;
  /** 'first_value' and 'last_value' count only rows that have a value. */
  readonly ignoresNulls?: boolean;
}

export interface WindowCall {
  readonly column: ColumnExpr;
  readonly name: WindowName;
  readonly args: readonly Expr[];
  readonly partition: readonly Expr[];
  /** Ties stay in the input's order. */
  readonly order: readonly SortKey[];
  /** For a `FramedName`. */
  readonly frame?: WindowFrame;
  /** For each end of a RANGE frame that has an offset: the ORDER BY key, then the value of it that the frame reaches. */
  readonly limits?: readonly (readonly Expr[])[];
  readonly options?: WindowOptions;
}

/** Outputs its input's columns, then the function's. */
export interface Window extends Node<'window', readonly [Plan]>, WindowCall {}

export interface Repetition {
  /** Numbers a row's copies from 0. */
  readonly column: ColumnExpr;
  /** How many copies to make, or an array that has an element for each. NULL or a negative number makes none. */
  readonly over: Expr;
  /** Present if `over` is an array. */
  readonly element?: ColumnExpr;
  /** A row with no copies is kept once, beside NULLs. */
  readonly keepsEmpty: boolean;
}

/** Repeats each row. Outputs its input's columns, then `column`, then any `element`. */
export interface Expand extends Node<'expand', readonly [Plan]>, Repetition {}

export interface Limit extends Node<'limit', readonly [Plan]> {
  readonly count: number | null;
  readonly offset: number;
}

/** UNION ALL. INTERSECT and EXCEPT are bound as joins and groupings. */
export interface Union extends Node<'union', readonly Plan[]> {
  readonly columns: readonly ColumnExpr[];
  /** For each input, its columns in the order of `columns`, and of the same types. */
  readonly sources: readonly (readonly ColumnExpr[])[];
}

/** Reads a subplan under new column ids. Nodes with one `id` have the same `sources` and input, which runs once. */
export interface Shared extends Node<'shared', readonly [Plan]> {
  readonly id: number;
  readonly columns: readonly ColumnExpr[];
  /** The input's columns, in the order of `columns`. */
  readonly sources: readonly ColumnExpr[];
}

/** Gives the first input's rows, then runs the second on the rows last given, until it gives none. */
export interface Recursive extends Node<'recursive', readonly [start: Plan, step: Plan]> {
  readonly id: number;
  readonly columns: readonly ColumnExpr[];
  /** As a union's. */
  readonly sources: readonly (readonly ColumnExpr[])[];
  /** A row that was given before is dropped. */
  readonly distinct: boolean;
}

/** In the step of the recursive node with this `id`: the rows last given, with all their columns. */
export interface Previous extends Node<'previous', readonly []> {
  readonly id: number;
  readonly columns: readonly ColumnExpr[];
}

/** Relational operators: what the binder makes, the planner rewrites and the executor runs. */
export type Plan =
  | Scan
  | FileScan
  | Values
  | Series
  | Filter
  | Project
  | Aggregate
  | Join
  | Sort
  | Window
  | Expand
  | Limit
  | Union
  | Shared
  | Recursive
  | Previous;

export interface Query {
  readonly plan: Plan;
  /** The result's columns, under their output names. One id may appear twice. */
  readonly columns: readonly ColumnExpr[];
}
