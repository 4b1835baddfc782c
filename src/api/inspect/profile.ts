// What a table's columns hold, in enough detail to choose facets for them.
import { isPlainObject } from '../../core/json/objects.js';
import { spreadPlaces } from '../../core/spread-places.js';
import { sum } from '../../core/sum.js';
import { isFloat, isNumeric, type SqlType, typeName } from '../../core/values/types.js';
import { compareScalars, type Exact, type Scalar, type Value } from '../../core/values/values.js';
import { valuesOf } from '../../core/vectors/vector.js';
import { bindQuery } from '../../query/bind/bind.js';
import type { Expression, Select } from '../../query/parse/ast.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { ALL_COLUMNS, call, columnNamed, literal, selectFrom } from '../../query/statements/syntax.js';
import { sampleRows } from '../../segment/read/sample-rows.js';
import type { ColumnDefinition } from '../../table/catalog.js';
import { type SegmentView, viewSegment } from '../../table/read/segment-view.js';
import { invalid } from '../arguments.js';
import { not } from '../search/filter-tests.js';
import { asJsonValue } from '../values/row-values.js';
import { roundBoundaries, roundFloatBoundaries } from './round-boundaries.js';

/** A value in a form that JSON keeps exactly, and that a filter takes. */
export type Bound = string | number;

export interface PathProfile {
  /** As a filter or a facet names it. */
  readonly name: string;
  readonly holds: 'scalars' | 'arrays' | 'both';
}

/** Finite bounds, and round boundaries between them for a facet. */
export interface RangeProfile {
  readonly min: Bound;
  readonly max: Bound;
  readonly buckets: readonly Bound[];
  /** Whether the first or the last bucket reaches out to a few far values, and so is much wider than the others. */
  readonly hasLowOutliers: boolean;
  readonly hasHighOutliers: boolean;
}

export interface ColumnProfile {
  readonly name: string;
  readonly type: string;
  readonly hasNulls: boolean;
  /** An estimate of the most distinct values in one segment, and that segment's share of distinct values, up to 1. */
  readonly distinct: number;
  readonly distinctShare: number;
  /** For numbers, dates and times. */
  readonly range?: RangeProfile;
  /** For JSON: the commonest paths in a sample. */
  readonly paths?: readonly PathProfile[];
}

export interface Profile {
  readonly columns: readonly ColumnProfile[];
}

const TIME_KINDS: readonly SqlType['kind'][] = ['date', 'time', 'timestamp', 'timestamptz'];
const SAMPLE_ROWS = 1000;
const SAMPLED_SEGMENTS = 8;
/** The bulk of a column's values is all but this share at each end. */
const OUTLIER_SHARE = 0.01;
/** An outlier lies further from the bulk than this many times its width. */
const OUTLIER_DISTANCE = 2;
const FEWEST_VALUES_WITH_OUTLIERS = 10;
const MAX_PATHS = 50;
const MAX_PATH_DEPTH = 8;

export async function profile(scope: StatementScope, table: string): Promise<Profile> {
  const { plan } = bindQuery(selectFrom(table, [ALL_COLUMNS]), scope);
  const scan = plan.kind === 'scan' ? plan : plan.inputs[0];
  if (scan?.kind !== 'scan') throw invalid(`profile takes a stored table, which "${table}" is not`);
  const { schema, segments } = scan.table;
  const views = segments.map((entry) => viewSegment(scope.pool.context, entry, schema));
  const columns: ColumnProfile[] = [];
  for (const column of schema.columns) {
    const { name, type } = column;
    const summaries = views.map((view) => view.column(column).summary);
    const distinct = summaries.reduce((most, { distinctCount }) => Math.max(most, distinctCount), 0);
    const values = sum(views, ({ rows }) => rows) - sum(summaries, ({ nullCount }) => nullCount);
    const isRanged = isNumeric(type) || TIME_KINDS.includes(type.kind);
    columns.push({
      name,
      type: typeName(type),
      hasNulls: summaries.some(({ nullCount }) => nullCount > 0),
      distinct,
      distinctShare: Math.min(sum(summaries, ({ distinctCount }) => distinctCount) / Math.max(values, 1), 1),
      ...(isRanged && { range: await rangeOf(scope, table, column, views) }),
      ...(type.kind === 'json' && { paths: await pathsOf(scope, table, column) }),
    });
  }
  return { columns };
}

async function rangeOf(
  scope: StatementScope,
  table: string,
  definition: ColumnDefinition,
  views: readonly SegmentView[],
): Promise<RangeProfile | undefined> {
  const { name, type } = definition;
  const summaries = views.map((view) => view.column(definition).summary);
  let ends = summaries.flatMap(({ bounds }) => (bounds ? [bounds.min, bounds.max] : [])).sort(compareScalars);
  const isUnbounded = isFloat(type) && !ends.every(Number.isFinite);
  // Infinity and NaN get a bucket of their own, or they would pass for the largest numbers.
  const beyond = isUnbounded && !((ends.at(-1) as number) < Infinity) ? [Infinity] : [];
  if (isUnbounded) {
    const column = columnNamed(name);
    const finite: Expression = {
      kind: 'compare',
      operator: '<',
      left: call('abs', column),
      right: literal(Infinity),
    };
    const found = await valuesFrom(scope, selectFrom(table, [call('min', column), call('max', column)], finite));
    ends = found.filter((value) => value !== null);
  }
  if (ends.length === 0) return undefined;
  const [min, max] = [ends[0], ends[ends.length - 1]];
  const [low, high] = withoutOutliers(min, max, sortedSample(views, definition));
  const cuts = isFloat(type)
    ? roundFloatBoundaries(low as number, high as number)
    : roundBoundaries(low as Exact, high as Exact, type);
  const present = asJsonValue(type);
  const bound = (value: Scalar): Bound => {
    const shown = present(value) as Bound;
    return typeof shown === 'number' && Math.abs(shown) > Number.MAX_SAFE_INTEGER ? String(shown) : shown;
  };
  return {
    min: bound(min),
    max: bound(max),
    buckets: [...(cuts.length > 0 ? cuts : [min]), ...beyond].map(bound),
    hasLowOutliers: low !== min,
    hasHighOutliers: high !== max,
  };
}

/** Finite values from a few segments that are spread over the table. */
function sortedSample(views: readonly SegmentView[], column: ColumnDefinition): Scalar[] {
  const sampled = spreadPlaces(views.length, SAMPLED_SEGMENTS).map((at) => views[at]);
  const rows = sum(sampled, (view) => view.rows);
  return sampled
    .flatMap((view) => {
      const share = Math.ceil((SAMPLE_ROWS * view.rows) / rows);
      return valuesOf(sampleRows(view.column(column), view.rows, share), column.type);
    })
    .filter((value): value is Scalar => value !== null && Number.isFinite(Number(value)))
    .sort(compareScalars);
}

/** The range to cut into buckets. An end is drawn in to the bulk of the values, if it lies far beyond them. */
function withoutOutliers(min: Scalar, max: Scalar, sample: readonly Scalar[]): [low: Scalar, high: Scalar] {
  if (sample.length < FEWEST_VALUES_WITH_OUTLIERS) return [min, max];
  const outliers = Math.ceil(sample.length * OUTLIER_SHARE);
  const [low, high] = [sample[outliers], sample[sample.length - 1 - outliers]];
  const reach = OUTLIER_DISTANCE * (Number(high) - Number(low));
  if (reach === 0) return [min, max];
  return [Number(low) - Number(min) > reach ? low : min, Number(max) - Number(high) > reach ? high : max];
}

async function pathsOf(scope: StatementScope, table: string, { name }: ColumnDefinition): Promise<PathProfile[]> {
  const column = columnNamed(name);
  const sample = selectFrom(table, [column], not({ kind: 'isNull', operand: column }));
  const found = new Map<string, { scalars: number; arrays: number }>();
  const visit = (value: unknown, path: string, depth: number): void => {
    if (isPlainObject(value)) {
      // A path has no way to name a key with a dot in it.
      for (const [key, member] of Object.entries(value))
        if (depth < MAX_PATH_DEPTH && !key.includes('.')) visit(member, `${path}.${key}`, depth + 1);
    } else if (depth > 0 && value !== null && !(Array.isArray(value) && value.every(isPlainObject))) {
      const seen = found.get(path) ?? { scalars: 0, arrays: 0 };
      seen[Array.isArray(value) ? 'arrays' : 'scalars']++;
      found.set(path, seen);
    }
  };
  for (const json of await valuesFrom(scope, { ...sample, limit: literal(SAMPLE_ROWS) }))
    visit(JSON.parse(json as string), name, 0);
  return [...found]
    .sort(([, a], [, b]) => b.scalars + b.arrays - a.scalars - a.arrays)
    .slice(0, MAX_PATHS)
    .map(([name, { scalars, arrays }]) => ({ name, holds: !arrays ? 'scalars' : scalars ? 'both' : 'arrays' }));
}

async function valuesFrom(scope: StatementScope, query: Select): Promise<Value[]> {
  const execution = scope.start(bindQuery(query, scope));
  const batches = await execution.collect();
  return batches.flatMap(({ columns }) =>
    columns.flatMap((vector, at) => valuesOf(vector, execution.columns[at].type)),
  );
}
