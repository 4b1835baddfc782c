import type { Table } from '../../../table/catalog.js';
import type { Layout } from '../../compile/layout.js';
import type { Expr } from '../../expr/expr.js';
import type { Scan, ScanColumn } from '../../logical/plan.js';
import type { IndexSummary, TopKey } from '../../physical/operators.js';
import type { PlanSettings } from '../../settings.js';
import type { AttachedFilter } from '../join/join-filter.js';
import type { TableDictionary } from './table-dictionary.js';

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
  readonly summary: IndexSummary | undefined;
  readonly topKey: TopKey | undefined;
  readonly within?: Scan['within'];
}
