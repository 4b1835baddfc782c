import { sameName } from '../core/names.js';
import { TimeSlice } from '../core/tasks.js';
import { DOUBLE, type Field, isNumeric, type SqlType, TEXT } from '../core/types.js';
import { compareScalars } from '../core/values.js';
import { bindQuery } from '../query/bind/bind.js';
import type { Execution } from '../query/exec/execute.js';
import type { Expression, OrderItem } from '../query/parse/ast.js';
import type { StatementScope } from '../query/statements/scope.js';
import { COUNT_ROWS, columnNamed, literal, selectFrom } from '../query/statements/syntax.js';
import { checkCount, checkFlag, checkList, checkOptions, checkText, invalid } from './arguments.js';
import { engineValue } from './engine-values.js';
import { conditionOf, type Filter, type FilterValue, whereOf } from './filter.js';
import { asRowValue, presentVector, type RowValue } from './row-values.js';

type Boundary = NonNullable<FilterValue>;

/** A column's name, or a column with the ascending boundaries that cut its values into ranges. */
export type FacetColumn = string | { readonly column: string; readonly buckets?: readonly Boundary[] };

export interface FacetOptions {
  readonly columns: readonly FacetColumn[];
  readonly filter?: Filter;
  /** The most entries for each column. By default, all. */
  readonly limit?: number;
  /** Counts each column's values without that column's own top-level condition. */
  readonly multiSelect?: boolean;
  readonly signal?: AbortSignal;
}

/** The values from `from` up to but not including `to`. Null leaves that end open. */
export interface Bucket {
  readonly from: FilterValue;
  readonly to: FilterValue;
}

export interface Facet {
  readonly value: RowValue | Bucket;
  readonly count: number;
}

export interface Facets {
  /** Rows that pass the whole filter. */
  readonly total: number;
  /** By column, as it was asked for; largest count first. */
  readonly facets: Record<string, Facet[]>;
}

const MAX_BOUNDARIES = 1000;

const FIRST_ITEM: Expression = { kind: 'number', text: '1' };
const LARGEST_FIRST: readonly OrderItem[] = [
  { expression: { kind: 'number', text: '2' }, descending: true },
  { expression: FIRST_ITEM, descending: false },
];

export async function countFacets(scope: StatementScope, table: string, options: FacetOptions): Promise<Facets> {
  const { columns, filter, limit, multiSelect } = options;
  checkList(columns, 'columns');
  checkCount(limit, 'limit');
  checkFlag(multiSelect, 'multiSelect');
  const requests = new Map<string, readonly Boundary[] | undefined>();
  const queries = [selectFrom(table, [COUNT_ROWS], whereOf(filter))];
  for (const request of columns) {
    if (typeof request !== 'string') checkOptions(request, ['column', 'buckets'], 'a facet column');
    const { column, buckets } = typeof request === 'string' ? { column: request, buckets: undefined } : request;
    checkText(column, "a column's name");
    if (requests.has(column)) throw invalid(`columns names "${column}" twice`);
    if (buckets !== undefined)
      checkBoundaries(buckets, bindQuery(selectFrom(table, [columnNamed(column)]), scope).columns[0]);
    const key = buckets ? bucketNumber(column, buckets) : columnNamed(column);
    const own = multiSelect && filter ? withoutCondition(filter, column) : filter;
    requests.set(column, buckets);
    queries.push({
      ...selectFrom(table, [key, COUNT_ROWS], whereOf(own)),
      groupBy: [FIRST_ITEM],
      orderBy: LARGEST_FIRST,
      limit: limit === undefined ? undefined : literal(limit),
    });
  }
  const executions = scope.startTogether(queries.map((query) => bindQuery(query, scope)));
  const [[[total]], ...counted] = await runSideBySide(executions);
  const facets = [...requests].map(([column, buckets], at): [string, Facet[]] => {
    const entries = counted[at].map(([value, count]) => ({ value, count: Number(count) }));
    return [column, buckets ? entries.map((facet) => inBucket(facet, buckets)) : entries];
  });
  return { total: Number(total), facets: Object.fromEntries(facets) };
}

/** Enough to keep the workers and the caller's thread busy together. */
const QUERIES_AT_ONCE = 6;

/** Even if one fails, none is left running, since the caller is about to let go of their snapshot. */
async function runSideBySide(queries: readonly Execution[]): Promise<RowValue[][][]> {
  const results: RowValue[][][] = [];
  const slice = new TimeSlice();
  for (let start = 0; start < queries.length; start += QUERIES_AT_ONCE) {
    const running = queries.slice(start, start + QUERIES_AT_ONCE).map(rowsOf);
    await Promise.allSettled(running);
    results.push(...(await Promise.all(running)));
    if (slice.expired) await slice.renew();
  }
  return results;
}

async function rowsOf(query: Execution): Promise<RowValue[][]> {
  return (await query.collect()).flatMap(({ length, columns }) => {
    const values = columns.map((vector, at) => presentVector(vector, query.columns[at].type, asRowValue));
    return Array.from({ length }, (_, row) => values.map((column) => column[row]));
  });
}

function withoutCondition(filter: Filter, column: string): Filter {
  return Object.fromEntries(Object.entries(filter).filter(([key]) => !sameName(key, column)));
}

/** How many of the boundaries the column's value has reached, or NULL. */
function bucketNumber(column: string, boundaries: readonly Boundary[]): Expression {
  const choose = (filter: Filter, result: Expression, otherwise: Expression): Expression => ({
    kind: 'case',
    branches: [{ when: conditionOf(filter), result }],
    otherwise,
  });
  const bisect = (low: number, high: number): Expression => {
    if (low === high) return literal(low);
    const middle = (low + high) >>> 1;
    return choose({ [column]: { lt: boundaries[middle] } }, bisect(low, middle), bisect(middle + 1, high));
  };
  return choose({ [column]: null }, literal(null), bisect(0, boundaries.length));
}

function inBucket({ value, count }: Facet, boundaries: readonly Boundary[]): Facet {
  if (value === null) return { value, count };
  return { value: { from: boundaries[Number(value) - 1] ?? null, to: boundaries[Number(value)] ?? null }, count };
}

function checkBoundaries(boundaries: readonly Boundary[], { name, type }: Field): void {
  checkList(boundaries, 'buckets');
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
