// Items of FROM that make another table's rows into columns, or its columns into rows.

import type { Alias, ColumnReference, Expression, FromItem, Name, Node } from './ast-query.js';

interface Reshaped<Kind extends string> extends Node<Kind> {
  readonly source: FromItem;
  readonly alias?: Alias;
}

/** One expression or a row of them, and the name that AS gives. */
export interface Labelled {
  readonly items: readonly Expression[];
  readonly label?: string;
}

/** What is pivoted on. Each of its values gives a column. */
export interface PivotAxis {
  readonly subjects: readonly Expression[];
  /** Absent if they are to be found in the data. */
  readonly values?: readonly Labelled[];
}

export interface Pivot extends Reshaped<'pivot'> {
  readonly axes: readonly PivotAxis[];
  readonly measures: readonly { readonly expression: Expression; readonly label?: string }[];
  /** By default, the columns that nothing else reads. */
  readonly groupBy?: readonly ColumnReference[];
}

export interface Unpivot extends Reshaped<'unpivot'> {
  /** Each entry gives a row. `allBut` is `COLUMNS(* EXCLUDE (...))`. */
  readonly entries: readonly Labelled[] | { readonly allBut: readonly Name[] };
  readonly nameColumn: Name;
  readonly valueColumns: readonly Name[];
  readonly includeNulls: boolean;
}

export type SummarizeQuery = Reshaped<'summary'>;

export type Reshaping = Pivot | Unpivot | SummarizeQuery;
