import type { ThreadContext } from '../../core/threads/tasks.js';
import { isFloat } from '../../core/values/types.js';
import type { ColumnDefinition, Table } from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';
import type { Expr } from '../expr/expr.js';
import { simplifyFilters } from '../expr/simplify.js';
import { columnsIn } from '../expr/trees.js';
import { withId } from '../logical/columns.js';
import type { Scan, ScanColumn } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';

/** What a facet counts rows by. `E` is an expression's syntax, or its bound form. */
export type FacetKey<E> =
  /** A column's value, or each distinct element if that is an array. */
  | { readonly kind: 'values'; readonly key: E }
  /** The scalar at a path in a JSON column, or each distinct scalar of an array there. */
  | { readonly kind: 'path'; readonly key: E; readonly path: readonly string[] }
  /**
   * The number of the first bucket whose test the row passes, or NULL. Each test passes all the rows of the one before.
   */
  | { readonly kind: 'buckets'; readonly key: E; readonly tests: readonly E[] };

/** A filter in parts, and the facets of the rows that pass it. */
export interface Search<E> {
  /** All must hold. No facet leaves out the first. */
  readonly parts: readonly E[];
  /** `without` is the part that a facet leaves out, or `WHOLE_FILTER`. */
  readonly facets: readonly (FacetKey<E> & { readonly without: number })[];
}

export const WHOLE_FILTER = 0;

export type PassFacet = Search<Expr>['facets'][number] & {
  /** The one column that its key reads. Undefined if the facet is left to a scan. */
  readonly source: ColumnDefinition | undefined;
};

/** One visit to each segment, which evaluates each part once, counts facets, and keeps the rows that scans will need. */
export interface SearchPass {
  readonly columns: readonly ScanColumn[];
  readonly parts: readonly (readonly Expr[])[];
  readonly facets: readonly PassFacet[];
  /** Whether the rows that pass the whole filter are to be read. */
  readonly keepsMatches: boolean;
}

/** With more values in a segment, a column is left to a grouping, which can spill and can pick the largest groups. */
const MAX_VALUES = 1 << 14;

export function lowerSearch(
  { table, columns }: Scan,
  { parts, facets }: Search<Expr>,
  keepsMatches: boolean,
  context: ThreadContext,
  settings: PlanSettings,
): SearchPass {
  const lowered = facets.map((facet): PassFacet => {
    const [id] = columnsIn([facet.key]).keys();
    const source = withId(columns, id)?.source as ColumnDefinition | undefined;
    const isCounted = !isByWholeValues(facet) || (settings.enable_bitmapscan && hasFewValues(context, table, source));
    return { ...facet, source: isCounted ? source : undefined };
  });
  return { columns, parts: parts.map((part) => simplifyFilters([part])), facets: lowered, keepsMatches };
}

/** Whether each group of its key is one entry of the facet. */
export function isByWholeValues({ kind, key }: FacetKey<Expr>): boolean {
  return kind === 'values' && key.type.kind !== 'array';
}

/** An index holds -0 as 0, so it cannot stand in for the rows of a float column. */
function hasFewValues(context: ThreadContext, { segments, schema }: Table, column?: ColumnDefinition): boolean {
  if (!column || isFloat(column.type)) return false;
  return segments.every((entry) => {
    const view = viewSegment(context, entry, schema);
    return (view.bitmapIndex(column.id) ?? view.column(column).summary).distinctCount <= MAX_VALUES;
  });
}
