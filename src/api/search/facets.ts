import { DOUBLE, type Field, isNumeric, type SqlType, TEXT, TIMESTAMPTZ } from '../../core/values/types.js';
import { compareScalars, type Scalar } from '../../core/values/values.js';
import { bindQuery } from '../../query/bind/bind.js';
import { meet, TypedValue, valueLiteral } from '../../query/bind/scalar/literals.js';
import type { ConstantExpr } from '../../query/expr/expr.js';
import type { Expression } from '../../query/parse/ast.js';
import { type FacetKey, WHOLE_FILTER } from '../../query/physical/search.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { type FacetListing, type FacetOutcome, runSearch, type SearchRequest } from '../../query/statements/search.js';
import { columnNamed, literal, selectFrom } from '../../query/statements/syntax.js';
import { checkCount, checkFlag, checkList, checkOptions, checkText, invalid } from '../arguments.js';
import type { FacetsOf, FilterOf, Untyped } from '../schema-types.js';
import { engineValue } from '../values/engine-values.js';
import { asJsonValue, asRowValue, type Presenter, type RowValue } from '../values/row-values.js';
import { conditionsOf, type FilterValue } from './filter.js';
import { testsOf } from './filter-tests.js';
import { expressionOf, type Subject, sameSubject, TableKeys } from './table-keys.js';

type BucketBoundary = NonNullable<FilterValue>;

/** A column's name or a path in JSON, alone or with the ascending boundaries that cut its values into ranges. */
export type FacetColumn =
  string | ({ readonly column: string; readonly buckets?: readonly BucketBoundary[] } & FacetListing);

export interface FacetOptions<T = Untyped, Request = FacetColumn> {
  readonly columns: readonly Request[];
  readonly filter?: FilterOf<T>;
  /** The most entries for each column. By default, all. */
  readonly limit?: number;
  /** Counts each column's values without that column's own top-level condition. */
  readonly multiSelect?: boolean;
  readonly signal?: AbortSignal;
}

/** The values from `from` up to but not including `to`. Null leaves that end open. */
export interface Bucket<Value = FilterValue> {
  readonly from: Value | null;
  readonly to: Value | null;
}

export interface Facet<Value = RowValue | Bucket> {
  readonly value: Value;
  readonly count: number;
}

export interface Facets<T = Untyped, Request = FacetColumn> {
  /** Rows that pass the whole filter. */
  readonly total: number;
  /** By column, as it was asked for; largest count first. */
  readonly facets: FacetsOf<T, Request>;
}

const MAX_FACETS = 1000;
const MAX_BOUNDARIES = 1000;
/**
 * The most facets that leave out a condition of their own. Each combines all the others' conditions, so the work is
 * quadratic.
 */
const MAX_OWN_CONDITIONS = 100;

export async function countFacets(scope: StatementScope, table: string, options: FacetOptions): Promise<Facets> {
  checkList(options.columns, 'columns');
  checkCount(options.limit, 'limit');
  const requests = new FacetRequests(scope, table, new TableKeys(scope, table), options.columns, 'columns');
  const search = { ...requests.withFilter(options), table, facetLimit: options.limit, page: undefined };
  const { total, facets } = await runSearch(scope, search);
  const shown = (presenter: Presenter<RowValue>): Facets => ({ total, facets: requests.present(facets, presenter) });
  return withJsonForm(shown(asRowValue), () => shown(asJsonValue));
}

/** Has `JSON.stringify` spell a result's values as it does those of a query's. */
export function withJsonForm<T extends object>(result: T, toJSON: () => object): T {
  return Object.defineProperty(result, 'toJSON', { value: toJSON });
}

interface Request {
  readonly subject: Subject;
  readonly buckets: readonly BucketBoundary[] | undefined;
  readonly listing: FacetListing;
}

/** The facets that one call asks for. `option` names their list in errors. */
export class FacetRequests {
  private readonly keys: TableKeys;
  private readonly byName = new Map<string, Request>();

  constructor(scope: StatementScope, table: string, keys: TableKeys, columns: readonly FacetColumn[], option: string) {
    this.keys = keys;
    checkCount(columns.length, 'the number of facets', 0, MAX_FACETS);
    for (const request of columns) {
      if (typeof request !== 'string')
        checkOptions(request, ['column', 'buckets', 'contains', 'withNull'], 'a facet column');
      const { column, buckets, ...listing }: Exclude<FacetColumn, string> =
        typeof request === 'string' ? { column: request } : request;
      checkFlag(listing.withNull, 'withNull');
      if (listing.contains !== undefined) checkText(listing.contains, 'contains');
      if (listing.contains !== undefined && buckets) throw invalid('a facet takes buckets or contains, not both');
      checkText(column, "a column's name");
      if (this.byName.has(column)) throw invalid(`${option} names "${column}" twice`);
      const subject = keys.subjectOf(column);
      if (buckets !== undefined) {
        const [field] = bindQuery(selectFrom(table, [columnNamed(subject.column)]), scope).columns;
        checkList(buckets, 'buckets');
        checkBoundaries(buckets, subject.path.length > 0 ? { name: column, type: typeInJson(buckets) } : field);
      }
      this.byName.set(column, { subject, buckets, listing });
    }
  }

  /** With `multiSelect`, the conditions on each facet's own column are a part of the filter by themselves. */
  withFilter({
    filter = {},
    multiSelect,
  }: Pick<FacetOptions, 'filter' | 'multiSelect'>): Pick<SearchRequest, 'parts' | 'facets' | 'listings'> {
    checkFlag(multiSelect, 'multiSelect');
    const requests = [...this.byName.values()];
    const conditions = conditionsOf(filter, this.keys);
    const parts: { owner?: Subject; terms: Expression[] }[] = [{ terms: [] }];
    const partOf = (subject: Subject): number => parts.findIndex(({ owner }) => owner && sameSubject(owner, subject));
    for (const [i, key] of Object.keys(filter).entries()) {
      const owner = this.keys.subjectOf(key);
      const isOwn = multiSelect && requests.some(({ subject }) => sameSubject(subject, owner));
      if (isOwn && partOf(owner) < 0) parts.push({ owner, terms: [] });
      parts[isOwn ? partOf(owner) : 0].terms.push(conditions[i]);
      checkCount(parts.length - 1, 'the number of facets with conditions of their own', 0, MAX_OWN_CONDITIONS);
    }
    return {
      parts: parts.map(({ terms }) => ({ kind: 'and', terms })),
      listings: requests.map(({ listing }) => listing),
      facets: requests.map((request) => ({
        ...keyOf(request),
        without: Math.max(partOf(request.subject), WHOLE_FILTER),
      })),
    };
  }

  present(outcomes: readonly FacetOutcome[], presenter: Presenter<RowValue>): Facets['facets'] {
    const facets = [...this.byName].map(([name, { buckets }], at): [string, Facet[]] => {
      const { type, entries } = outcomes[at];
      const show = buckets ? (bucket: unknown) => bucketAt(Number(bucket), buckets) : presenter(type);
      return [name, entries.map(([value, count]) => ({ value: value === null ? null : show(value), count }))];
    });
    return Object.fromEntries(facets);
  }
}

function keyOf({ subject, buckets }: Request): FacetKey<Expression> {
  if (!buckets) {
    const [key, { path }] = [expressionOf(subject), subject];
    return path.length > 0 ? { kind: 'path', key, path } : { kind: 'values', key };
  }
  const { compare } = testsOf(subject);
  const below = buckets.map((boundary) => compare('<', boundary));
  const hasValue: Expression = { kind: 'or', terms: [below[0], compare('>=', buckets[0])] };
  const choose = (when: Expression, result: Expression, otherwise?: Expression): Expression => ({
    kind: 'case',
    branches: [{ when, result }],
    otherwise,
  });
  const bisect = (low: number, high: number): Expression => {
    if (low === high) return literal(low);
    const middle = (low + high) >>> 1;
    return choose(below[middle], bisect(low, middle), bisect(middle + 1, high));
  };
  return { kind: 'buckets', key: choose(hasValue, bisect(0, buckets.length)), tests: [...below, hasValue] };
}

/** Its boundaries are the caller's own values, so that they can go back into a filter. */
function bucketAt(place: number, boundaries: readonly BucketBoundary[]): Bucket {
  const [from = null, to = null] = [boundaries[place - 1], boundaries[place]];
  return withJsonForm({ from, to }, () => ({ from: boundaryInJson(from), to: boundaryInJson(to) }));
}

function boundaryInJson(boundary: FilterValue): unknown {
  if (boundary instanceof TypedValue || boundary instanceof Uint8Array) {
    const { type, value } = meet(valueLiteral(boundary), undefined) as ConstantExpr;
    return asJsonValue(type)(value as Scalar);
  }
  const isLossy = typeof boundary === 'bigint' || (typeof boundary === 'number' && !Number.isFinite(boundary));
  return isLossy ? String(boundary) : boundary;
}

/** A value in JSON is compared as the boundaries' type, so they must have one. */
function typeInJson(boundaries: readonly BucketBoundary[]): SqlType {
  const [type = DOUBLE, ...others] = new Set(
    boundaries.map((boundary) =>
      boundary instanceof Date ? TIMESTAMPTZ : typeof boundary === 'string' ? TEXT : DOUBLE,
    ),
  );
  if (others.length > 0) throw invalid('bucket boundaries in JSON must be all numbers, all strings or all Dates');
  return type;
}

function checkBoundaries(boundaries: readonly BucketBoundary[], { name, type }: Field): void {
  checkCount(boundaries.length, 'the number of bucket boundaries', 1, MAX_BOUNDARIES);
  // Boundaries need not be values of the column's type: 2.5 cuts an INT column as well as 3 does.
  const values = boundaries.map((boundary) =>
    engineValue(boundary, { name, type: isNumeric(type) ? DOUBLE : unbounded(type) }),
  );
  const ascending = values.every((value, at) => value !== null && compareScalars(values[at - 1] ?? value, value) <= 0);
  if (!ascending) throw invalid('bucket boundaries must be in ascending order, and not null');
}

function unbounded(type: SqlType): SqlType {
  return type.kind === 'text' ? TEXT : type;
}
