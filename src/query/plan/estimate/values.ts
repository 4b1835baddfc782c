import { isExact, isString, type SqlType } from '../../../core/values/types.js';
import { complement, coverage, isPoint, type ValueSet } from '../../../core/values/value-set.js';
import { type Bounds, MICROS_PER_DAY } from '../../../core/values/values.js';
import type { CallExpr, ColumnId, Expr } from '../../expr/expr.js';
import { columnsIn } from '../../expr/trees.js';
import { scalarFunction } from '../../functions/catalogue.js';
import { withId } from '../../logical/columns.js';
import type { Aggregate, AggregateCall, Plan } from '../../logical/plan.js';
import type { Planning } from '../planning.js';
import { filteredValues, MAX_COMPUTED_DEPTH, type Origin, originOf } from '../properties/origin.js';
import { width } from './statistics.js';

/** What is expected of an expression's values. Filters on other columns are taken not to change it. */
export interface ValueEstimate {
  /** How many different values the rows draw from; at least 1. */
  readonly domain: number;
  readonly nullShare: number;
  readonly bounds: Bounds | null;
  /** The rows of the table, or other node, that the values come from. */
  readonly sourceRows: number;
  /** The most different values that can be left, given how few rows came out of that node. */
  readonly distinct: number;
}

/** The share that a range is taken to keep when nothing is known of the values. */
const UNKNOWN_RANGE_SHARE = 0.2;
const DAYS_PER_YEAR = 365;

const SMALL_DOMAINS: Readonly<Record<string, number>> = {
  extract_year: 20,
  extract_quarter: 4,
  extract_month: 12,
  extract_week: 53,
  extract_day: 31,
  extract_dow: 7,
  extract_isodow: 7,
  extract_hour: 24,
};

const DAYS_PER_PERIOD = new Map(
  Object.entries({
    second: 1 / 86_400,
    minute: 1 / 1440,
    hour: 1 / 24,
    day: 1,
    week: 7,
    month: DAYS_PER_YEAR / 12,
    quarter: DAYS_PER_YEAR / 4,
    year: DAYS_PER_YEAR,
  }),
);

export function rowsOf(plan: Plan): number {
  return Math.max(plan.estimatedRows ?? 1, 1);
}

/** `plan` and the nodes under it have their row estimates, unless it is a scan. */
export function estimateValues(expr: Expr, plan: Plan, planning: Planning, depth = 0): ValueEstimate {
  if (expr.kind === 'column') {
    const origin = originOf(plan, expr.id);
    return origin ? atOrigin(origin, planning, depth) : unknown(rowsOf(plan));
  }
  const columns = new Map<ColumnId, ValueEstimate>();
  for (const [id, column] of columnsIn([expr])) columns.set(id, estimateValues(column, plan, planning, depth));
  return computed(expr, columns);
}

function computed(expr: Expr, columns: ReadonlyMap<ColumnId, ValueEstimate>): ValueEstimate {
  if (expr.kind === 'column') return columns.get(expr.id) as ValueEstimate;
  const args = expr.args.map((arg) => computed(arg, columns));
  const domain = computedDomain(expr, args);
  return {
    domain,
    nullShare: Math.max(0, ...args.slice(0, 1).map(({ nullShare }) => nullShare)),
    bounds: changesOnlyZone(expr) ? args[0].bounds : null,
    sourceRows: args.reduce((most, { sourceRows }) => Math.max(most, sourceRows), 1),
    distinct: args.reduce((product, { distinct }) => Math.min(product * distinct, domain), 1),
  };
}

/** Whether it only converts a timestamp between zones, which moves it by less than a day. */
function changesOnlyZone(expr: Expr): boolean {
  const isCast = expr.kind === 'cast' || (expr.kind === 'call' && expr.name === 'cast_in_zone');
  return isCast && hasTime(expr) && hasTime(expr.args[0]);
}

function hasTime({ type }: Expr): boolean {
  return type.kind === 'timestamp' || type.kind === 'timestamptz';
}

function unknown(rows: number): ValueEstimate {
  return { domain: rows, nullShare: 0, bounds: null, sourceRows: rows, distinct: rows };
}

function atOrigin(origin: Origin, planning: Planning, depth: number): ValueEstimate {
  const { node, definition, expr } = origin;
  if (node.kind !== 'scan' && depth < MAX_COMPUTED_DEPTH) {
    const below = (inner: Expr): ValueEstimate => estimateValues(inner, node.inputs[0] as Plan, planning, depth + 1);
    if (expr) return below(expr);
    const call = node.kind === 'aggregate' && withId(node.calls, origin.id);
    if (call) return ofCall(call, node, below);
  }
  // Elements are mostly tags or words, which many arrays share.
  if (node.kind === 'expand' && node.element?.id === origin.id) return unknown(Math.ceil(Math.sqrt(rowsOf(node))));
  if (node.kind !== 'scan' || !definition) return unknown(rowsOf(node));
  const table = planning.statistics(node.table);
  const { distinctCount, nullCount, bounds } = table.column(definition);
  const sourceRows = Math.max(table.storedRows, 1);
  const stored = {
    domain: distinctCount,
    distinct: distinctCount,
    nullShare: nullCount / sourceRows,
    bounds,
    sourceRows,
  };
  // A scan has no estimate yet while its own filters are being estimated.
  if (node.estimatedRows === undefined) return stored;
  const set = filteredValues(origin);
  const domain = Math.max(distinctCount * (set ? shareOfValues(set, stored, definition.type) : 1), 1);
  return { ...stored, domain, distinct: Math.min(domain, node.estimatedRows) };
}

/** Estimates an aggregate's values, assuming that groups have from one row to twice the average. */
function ofCall(
  { name, argument }: AggregateCall,
  node: Aggregate,
  below: (expr: Expr) => ValueEstimate,
): ValueEstimate {
  const [groups, inputRows] = [rowsOf(node), rowsOf(node.inputs[0])];
  const meanSize = inputRows / groups;
  if (name === 'count') {
    // Different counts add up to no more than the rows counted, and 1 + 2 + ... + n is about n^2 / 2.
    return { ...unknown(Math.min(groups, Math.sqrt(2 * inputRows))), bounds: { min: 1, max: Math.ceil(2 * meanSize) } };
  }
  const values = argument && name !== 'avg' ? below(argument) : unknown(groups);
  const { bounds } = values;
  if (name === 'min' || name === 'max') {
    return {
      ...unknown(groups),
      bounds,
      distinct: Math.min(groups, values.distinct),
      domain: Math.min(groups, values.domain),
    };
  }
  if (name !== 'sum' || !bounds || Number(bounds.min) < 0) return unknown(groups);
  return { ...unknown(groups), bounds: { min: bounds.min, max: meanSize * (Number(bounds.min) + Number(bounds.max)) } };
}

function computedDomain(expr: Expr, args: readonly ValueEstimate[]): number {
  if (expr.type.kind === 'boolean') return 2;
  const combinations = args.reduce((product, { domain }) => Math.min(product * domain, Number.MAX_SAFE_INTEGER), 1);
  if (expr.kind === 'arithmetic' && expr.operator === '%' && expr.args[1].kind === 'constant') {
    return Math.min(combinations, Math.abs(Number(expr.args[1].value)) || 1);
  }
  const days = periodInDays(expr);
  const moments = args.at(-1)?.bounds;
  if (days && moments) return Math.min(combinations, Math.ceil(width(moments) / MICROS_PER_DAY / days) + 1);
  if (expr.kind !== 'call') return combinations;
  if (expr.name === 'extract_year' && expr.args[0].type.kind === 'date' && args[0].bounds) {
    return Math.ceil(width(args[0].bounds) / DAYS_PER_YEAR);
  }
  // A part that is picked out of a text is usually one that many texts share.
  if (expr.name === 'regexp_extract' || expr.name === 'split_part') return Math.ceil(Math.sqrt(combinations));
  return Math.min(combinations, SMALL_DOMAINS[expr.name] ?? combinations, daysSeenBy(expr, args));
}

/** How many days a call's timestamps span, if it ignores their times and nothing else varies. */
function daysSeenBy({ name, args }: CallExpr, estimates: readonly ValueEstimate[]): number {
  const constants = args.map((arg) => (arg.kind === 'constant' ? arg.value : undefined));
  const place = constants.indexOf(undefined);
  const bounds = estimates[place]?.bounds;
  if (!bounds || place !== constants.lastIndexOf(undefined) || !hasTime(args[place])) return Infinity;
  return scalarFunction(name)?.ignoresTime?.(constants) ? Math.ceil(width(bounds) / MICROS_PER_DAY) + 1 : Infinity;
}

/** For an expression that rounds a timestamp down, the length of its periods. */
function periodInDays(expr: Expr): number | undefined {
  if (expr.kind === 'cast') return expr.type.kind === 'date' && hasTime(expr.args[0]) ? 1 : undefined;
  if (expr.kind === 'call' && expr.name === 'bin_number' && expr.args[0].kind === 'constant')
    return Number(expr.args[0].value) / MICROS_PER_DAY;
  const unit = expr.kind === 'call' && expr.name === 'date_trunc' ? expr.args[0] : undefined;
  return unit?.kind === 'constant' ? DAYS_PER_PERIOD.get(String(unit.value).toLowerCase()) : undefined;
}

/** The share of the different values that lie in the set, if they are spread evenly. */
export function shareOfValues(set: ValueSet, { domain, bounds }: ValueEstimate, type: SqlType): number {
  const covered = bounds ? coverage(set, bounds.min, bounds.max) : 'some';
  if (covered !== 'some') return covered === 'all' ? 1 : 0;
  if (set.every(isPoint)) return Math.min(set.length / domain, 1);
  const gaps = complement(set);
  if (gaps.every(isPoint)) return Math.max(1 - gaps.length / domain, 1 / domain);
  const [min, max] = bounds && !isString(type) ? [Number(bounds.min), Number(bounds.max)] : [0, Number.NaN];
  if (!Number.isFinite(max - min)) return UNKNOWN_RANGE_SHARE;
  const step = isExact(type) ? 1 : 0;
  let share = 0;
  for (const { low, lowIncluded, high, highIncluded } of set) {
    const start = low === null ? min : Math.max(Number(low) + (lowIncluded ? 0 : step), min);
    const end = high === null ? max : Math.min(Number(high) - (highIncluded ? 0 : step), max);
    if (end >= start) share += Math.max((end - start + step) / (max - min + step), 1 / domain);
  }
  return Math.min(share, 1);
}

/** How many groups the keys make of `rows` rows. */
export function countGroups(keys: readonly ValueEstimate[], rows: number): number {
  return keys.reduce((product, { distinct }) => Math.min(product * distinct, rows), 1);
}
