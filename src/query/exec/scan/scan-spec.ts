import type { Table } from '../../../table/catalog.js';
import type { Layout } from '../../compile/layout.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import type { ScanColumn } from '../../logical/plan.js';
import type { PlanSettings } from '../../settings.js';
import type { AttachedFilter } from '../join/join-filter.js';
import type { TableDictionary } from './table-dictionary.js';

/** What would do in place of column data, should an index have it ready. All but 'rows' are for an aggregate. */
export type Summary =
  | { readonly kind: 'count' }
  /** The column's distinct values with their counts; the same, spelled out as rows; or just the least and greatest. */
  | { readonly kind: 'values' | 'rows' | 'extremes'; readonly column: ColumnId };

export interface ScanSpec {
  readonly kind: 'scan';
  readonly table: Table;
  readonly columns: readonly ScanColumn[];
  /** One for each column. */
  readonly layouts: readonly Layout[];
  /** By place, for the columns whose layouts have a dictionary. */
  readonly dictionaries: readonly (TableDictionary | undefined)[];
  readonly filters: readonly Expr[];
  readonly joinFilters: readonly AttachedFilter[];
  readonly settings: PlanSettings;
  /** Whether to gather the details that EXPLAIN ANALYZE shows. */
  readonly analyze: boolean;
  /** Shared by all threads, and by all runs over parts of the scan: see `awaitMode`. */
  readonly modes: Int32Array;
  readonly summary?: Summary;
  /** A top-N above is ordered first by this column, so pages past its cutoff can be skipped. */
  readonly topKey?: { readonly column: ColumnId; readonly descending: boolean };
}
