import type { TimeZone } from '../../core/values/time-zones.js';
import type { Outcome } from '../../query/statements/outcome.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { runSearch } from '../../query/statements/search.js';
import { checkCount, checkList, checkOptions } from '../arguments.js';
import { Result } from '../results/result.js';
import type { Row } from '../results/row-objects.js';
import type { ColumnName, Untyped } from '../schema-types.js';
import { asJsonValue, asRowValue } from '../values/row-values.js';
import { type FacetColumn, FacetRequests, type Facets, withJsonForm } from './facets.js';
import { checkPage, type SelectOptions } from './select.js';
import { TableKeys } from './table-keys.js';

export interface SearchOptions<T = Untyped, Column = ColumnName<T>, Request = FacetColumn>
  extends SelectOptions<T, Column> {
  readonly facets?: readonly Request[];
  /** The most entries for each facet. By default, all. */
  readonly facetLimit?: number;
  /** Counts each facet without its own top-level condition. */
  readonly multiSelect?: boolean;
}

export interface SearchResult<R = Row, T = Untyped, Request = FacetColumn> extends Facets<T, Request> {
  readonly rows: R[];
}

const OPTIONS = ['filter', 'columns', 'facets', 'multiSelect', 'facetLimit', 'orderBy', 'limit', 'offset', 'signal'];

export function checkSearchOptions(options: SearchOptions): void {
  checkOptions(options, OPTIONS, 'search');
  checkList(options.facets ?? [], 'facets');
  checkCount(options.facetLimit, 'facetLimit');
}

export async function search(
  scope: StatementScope,
  table: string,
  options: SearchOptions,
  zone: TimeZone,
): Promise<SearchResult> {
  const keys = new TableKeys(scope, table);
  const requests = new FacetRequests(scope, table, keys, options.facets ?? [], 'facets');
  const { total, facets, page } = await runSearch(scope, {
    ...requests.withFilter(options),
    table,
    facetLimit: options.facetLimit,
    page: checkPage(table, keys, options),
  });
  const result = new Result('SELECT', page as Outcome, zone);
  return withJsonForm({ total, rows: result.rows, facets: requests.present(facets, asRowValue) }, () => ({
    total,
    rows: result.toJSON().rows,
    facets: requests.present(facets, asJsonValue),
  }));
}
