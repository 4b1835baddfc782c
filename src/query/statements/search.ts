// A search: a total, facets and a page of rows, for one filter that is evaluated once.

import { sum } from '../../core/sum.js';
import { BIGINT, type SqlType } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import { valueAt } from '../../core/vectors/vector.js';
import type { StoredRows } from '../../segment/rows/stored-rows.js';
import { bindQuery } from '../bind/bind.js';
import type { Execution } from '../exec/execute.js';
import {
  addCounts,
  addRows,
  countElements,
  type FacetCounts,
  facetType,
  isByElementBytes,
  keepContaining,
  largest,
} from '../exec/search/facet-counts.js';
import { withSearchPass } from '../exec/search/run-search.js';
import type { Expr } from '../expr/expr.js';
import { sourceOf } from '../logical/columns.js';
import type { Plan, Scan } from '../logical/plan.js';
import { transformUp } from '../logical/traverse.js';
import type { Expression, OrderItem, Select } from '../parse/ast.js';
import { type FacetKey, isByWholeValues, lowerSearch, type Search, WHOLE_FILTER } from '../physical/search.js';
import type { Outcome } from './outcome.js';
import { outcomeOf, type PageRequest, pageSelect, readResultPage } from './page.js';
import type { StatementScope } from './scope.js';
import { COUNT_ROWS, literal, selectFrom } from './syntax.js';

/** Which of a facet's entries are given. */
export interface FacetListing {
  /** Only the values whose text holds this, in any case. */
  readonly contains?: string;
  /** Gives NULL's count even if it is past the limit. */
  readonly withNull?: boolean;
}

export interface SearchRequest extends Search<Expression> {
  /** One for each facet. */
  readonly listings: readonly FacetListing[];
  readonly table: string;
  /** The most entries for each facet. */
  readonly facetLimit: number | undefined;
  readonly page: PageRequest | undefined;
}

export interface FacetOutcome {
  readonly type: SqlType;
  /** Largest first, with ties in order of value. */
  readonly entries: readonly (readonly [value: Value, rows: number])[];
}

export interface SearchOutcome {
  readonly total: number;
  readonly facets: readonly FacetOutcome[];
  readonly page: Outcome | undefined;
}

/** Starts a query of the table on just some of its rows. */
type Restriction = (query: Select) => Execution;

/** What is known of a search once its filter is evaluated, and the rows that are still to be read. */
interface Progress {
  readonly total: number;
  readonly readPage: (page: PageRequest) => Promise<Outcome>;
  readonly facets: readonly { readonly counts: FacetCounts; readonly uncounted: Restriction | undefined }[];
}

export async function runSearch(scope: StatementScope, request: SearchRequest): Promise<SearchOutcome> {
  const { search, scan } = bindSearch(scope, request);
  if (!scan) return finish(request, search, await ofView(scope, request));
  const options = scope.executeOptions();
  const pass = lowerSearch(scan, search, request.page !== undefined, options.pool.context, options.settings);
  return withSearchPass(scan, pass, options, ({ total, matches, facets }) =>
    finish(request, search, {
      total,
      readPage: (page) => {
        const columns = page.columns ?? scan.table.schema.columns.map(({ name }) => name);
        return readResultPage({ ...page, columns }, matches, (query, rows) => within(scope, rows)(query));
      },
      facets: facets.map(({ counts, uncounted }) => ({
        counts,
        uncounted: uncounted.size > 0 ? within(scope, uncounted) : undefined,
      })),
    }),
  );
}

/** Binds all the expressions together, as one select list. There is a scan if they read a stored table. */
function bindSearch(scope: StatementScope, request: SearchRequest): { search: Search<Expr>; scan: Scan | undefined } {
  const keys = request.facets.flatMap((facet) => [facet.key, ...(facet.kind === 'buckets' ? facet.tests : [])]);
  const { plan, columns } = bindQuery(selectFrom(request.table, [...request.parts, ...keys]), scope);
  let place = 0;
  const next = (): Expr => sourceOf(plan, columns[place++]);
  const parts = request.parts.map(next);
  const facets = request.facets.map((facet) =>
    facet.kind === 'buckets' ? { ...facet, key: next(), tests: facet.tests.map(next) } : { ...facet, key: next() },
  );
  const [input] = plan.inputs;
  return { search: { parts, facets }, scan: input?.kind === 'scan' ? input : undefined };
}

function within(scope: StatementScope, kept: ReadonlyMap<number, StoredRows>): Restriction {
  const count = sum([...kept.values()], (rows) => rows.count);
  const restrict = (plan: Plan): Plan => {
    const estimatedRows = Math.min(plan.estimatedRows ?? count, count);
    if (plan.kind !== 'scan') return { ...plan, estimatedRows };
    return { ...plan, estimatedRows, within: plan.table.segments.map((_, segment) => kept.get(segment)) };
  };
  return (query) => {
    const { plan, columns } = scope.plan(bindQuery(query, scope));
    return scope.startPlanned({ plan: transformUp(plan, restrict), columns });
  };
}

/** A view has no segments whose rows could be kept, so each of its queries has the filter. */
async function ofView(scope: StatementScope, { table, parts, facets }: SearchRequest): Promise<Progress> {
  const filter = (without: number): Expression => ({
    kind: 'and',
    terms: parts.filter((_, part) => part === 0 || part !== without),
  });
  const filtered =
    (without: number): Restriction =>
    (query) =>
      scope.start(bindQuery({ ...query, where: filter(without) }, scope));
  return {
    total: await scope.count(selectFrom(table, [COUNT_ROWS], filter(WHOLE_FILTER))),
    readPage: (page) => outcomeOf(filtered(WHOLE_FILTER)(pageSelect(page))),
    facets: facets.map(({ without }) => ({ counts: new Map(), uncounted: filtered(without) })),
  };
}

async function finish(
  request: SearchRequest,
  search: Search<Expr>,
  { total, readPage, facets }: Progress,
): Promise<SearchOutcome> {
  const page = request.page && (await readPage(request.page));
  const outcomes: FacetOutcome[] = [];
  for (const [i, { counts, uncounted }] of facets.entries()) {
    const facet = search.facets[i];
    const { contains, withNull } = request.listings[i];
    const type = facetType(facet);
    const isPickedByScan = isByWholeValues(facet) && (contains === undefined || type.kind === 'text');
    // The largest groups are the largest entries only if nothing else adds to them.
    const limit = isPickedByScan && counts.size === 0 ? request.facetLimit : undefined;
    const query = grouping(request.table, request.facets[i].key, limit, isPickedByScan ? request.listings[i] : {});
    if (uncounted) await addGroups(counts, facet, uncounted(query));
    if (contains !== undefined) keepContaining(counts, type, contains);
    const entries = largest(counts, type, request.facetLimit);
    const nulls = withNull && entries.every(([value]) => value !== null) && counts.get(null);
    outcomes.push({ type, entries: nulls ? [...entries, [null, nulls]] : entries });
  }
  return { total, facets: outcomes, page };
}

const FIRST_ITEM: Expression = { kind: 'number', text: '1' };
const LARGEST_FIRST: readonly OrderItem[] = [
  { expression: { kind: 'number', text: '2' }, descending: true },
  { expression: FIRST_ITEM, descending: false },
];

function grouping(
  table: string,
  key: Expression,
  limit: number | undefined,
  { contains, withNull }: FacetListing,
): Select {
  const where: Expression | undefined =
    contains === undefined
      ? undefined
      : { kind: 'like', operand: key, pattern: literal(`%${contains.replace(/[\\%_]/g, '\\$&')}%`), ignoreCase: true };
  const query = { ...selectFrom(table, [key, COUNT_ROWS], where), groupBy: [FIRST_ITEM] };
  if (limit === undefined) return query;
  if (!withNull) return { ...query, orderBy: LARGEST_FIRST, limit: literal(limit) };
  const nullFirst: OrderItem = { expression: { kind: 'isNull', operand: key }, descending: true };
  return {
    ...query,
    orderBy: [nullFirst, ...LARGEST_FIRST],
    limit: literal(Math.min(limit + 1, Number.MAX_SAFE_INTEGER)),
  };
}

async function addGroups(counts: FacetCounts, facet: FacetKey<Expr>, groups: Execution): Promise<void> {
  for await (const { length, columns } of groups.stream()) {
    const rowsAt = (group: number): number => Number(valueAt(columns[1], group, BIGINT));
    if (isByElementBytes(facet)) addCounts(counts, countElements(columns[0], facetType(facet), rowsAt));
    else for (let i = 0; i < length; i++) addRows(counts, facet, valueAt(columns[0], i, facet.key.type), rowsAt(i));
  }
}
