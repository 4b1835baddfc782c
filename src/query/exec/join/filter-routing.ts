import { rank } from '../../../core/sorting/rank.js';
import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import { isFloat } from '../../../core/values/types.js';
import { sliceVector, type Vector } from '../../../core/vectors/vector.js';
import { columnCost, keyTestCost, LOOK_UP_JOIN_KEY, PACKED_ROW } from '../../../segment/costs.js';
import { type ColumnDefinition, hasBitmapIndex } from '../../../table/catalog.js';
import { plainColumn } from '../../expr/exact-casts.js';
import type { ColumnExpr, ColumnId, Expr } from '../../expr/expr.js';
import { outputColumns } from '../../logical/columns.js';
import type { Computed, Join, Scan } from '../../logical/plan.js';
import type { PlanSettings } from '../../settings.js';
import { listKeys } from '../key-bits.js';
import { columnFacts } from '../scan/column-facts.js';
import { distinctValueCount } from '../scan/scan-layouts.js';
import { type AttachedFilter, type JoinFilter, keyShareOf, USELESS_PASS_RATE } from './join-filter.js';
import type { JoinTable } from './join-table.js';

/** Putting more keys than this in order would hold the caller's thread for too long. */
const MAX_LOOKUP_KEYS = 8192;

/** Nanoseconds for each row that an index gives, to list it and to read it. */
const FOUND_ROW_COST = 10;

/** Estimates for a table this small are too rough to go by, and a filter costs it nothing. */
const SMALL_TABLE_ROWS = 1024;

/** A join filter on its way down the probe side. A row that fails it, NULL keys included, cannot affect the result. */
export interface PushedFilter {
  readonly filter: JoinFilter;
  /** The columns that the filter tests, as they are named at the node to which it has been pushed. */
  readonly columns: readonly ColumnExpr[];
  readonly distinctKeys: number;
  /** The stored column whose codes a coded filter holds. */
  readonly codedColumn?: ColumnDefinition;
  /** The keys themselves, if there is one column and they are few. */
  keys(): Vector | undefined;
}

/** The filters that a built table offers to the probe side, whose keys are `probeKeys`. */
export function filtersOf(
  table: JoinTable,
  probeKeys: readonly Expr[],
  codedColumn: ColumnDefinition | undefined,
  nextName: () => string,
): PushedFilter[] {
  const columns = probeKeys.map(plainColumn);
  const filters = table.keyBits.flatMap((bits, key): PushedFilter[] => {
    const column = columns[key];
    if (!bits || !column) return [];
    return [
      {
        filter: { kind: bits.dictionary ? 'coded' : 'exact', name: nextName(), bits },
        columns: [column],
        distinctKeys: bits.count,
        codedColumn,
        keys: lazyKeys(table, key),
      },
    ];
  });
  if (table.hashBits && columns.every((column) => column !== undefined) && !table.keys.some((key) => key.nullsMatch)) {
    const keys = columns.length === 1 ? lazyKeys(table, 0) : () => undefined;
    filters.push({
      filter: { kind: 'hashed', name: nextName(), ...table.hashBits },
      columns,
      distinctKeys: table.length,
      keys,
    });
  }
  return filters;
}

function lazyKeys({ length, columns, keys, keyBits }: JoinTable, key: number): () => Vector | undefined {
  const bits = keyBits[key];
  let values: Vector | undefined;
  return () => {
    if ((bits?.count ?? length) > MAX_LOOKUP_KEYS) return undefined;
    values ??= bits ? listKeys(bits) : rank([sliceVector(columns[keys[key].column], 0, length)]).values;
    return values;
  };
}

/**
 * Restates the filters in terms of the columns that `translate` gives. Drops those with a column that it does not know.
 */
function translateFilters(
  filters: readonly PushedFilter[],
  translate: (id: ColumnId) => Expr | undefined,
): PushedFilter[] {
  return filters.flatMap((pushed) => {
    const columns = pushed.columns.map(({ id }) => {
      const expr = translate(id);
      return expr && plainColumn(expr);
    });
    return columns.every((column) => column !== undefined) ? [{ ...pushed, columns }] : [];
  });
}

/** Pushes filters down through a projection, or through the keys of a grouping. */
export function filtersThrough(filters: readonly PushedFilter[], outputs: readonly Computed[]): PushedFilter[] {
  return translateFilters(filters, (id) => outputs.find(({ column }) => column.id === id)?.expr);
}

/** The filters on a join's output that also hold for one of its inputs, directly or along equal keys. */
export function filtersIntoJoin(
  filters: readonly PushedFilter[],
  { type, keys, inputs }: Join,
  side: 'left' | 'right',
): PushedFilter[] {
  if (type === 'full' || filters.length === 0) return [];
  const other = side === 'left' ? 'right' : 'left';
  // Removing rows from an outer join's right side would not remove output rows, but turn them into padded ones.
  const usable = (columnSide: 'left' | 'right'): boolean => columnSide === 'left' || type === 'inner';
  const own = usable(side) ? outputColumns(inputs[side === 'left' ? 0 : 1]) : [];
  const across = usable(other) ? keys : [];
  return translateFilters(
    filters,
    (id) => own.find((column) => column.id === id) ?? across.find((key) => plainColumn(key[other])?.id === id)?.[side],
  );
}

/**
 * Keeps the filters that are expected to be selective on this table. Those that leave few rows for few look-ups go
 * first.
 */
export function attachFilters(
  context: ThreadContext,
  { table, columns: scanned }: Scan,
  filters: readonly PushedFilter[],
  settings: PlanSettings,
): AttachedFilter[] {
  const tableRows = sum(table.segments, (segment) => segment.rows);
  const candidates = filters.flatMap((pushed) => {
    const sources = pushed.columns.map(({ id }) => scanned.find(({ column }) => column.id === id)?.source);
    if (!sources.every((source) => typeof source === 'object')) return [];
    // Along equal keys, a filter may reach a column that has other codes.
    if (pushed.filter.kind === 'coded' && sources[0] !== pushed.codedColumn) return [];
    const distinct = sources.reduce((product, source) => product * distinctValueCount(context, table, source), 1);
    const passRate = pushed.distinctKeys / Math.max(Math.min(distinct, tableRows), 1);
    if (passRate > USELESS_PASS_RATE && tableRows > SMALL_TABLE_ROWS) return [];
    const sorted = pushed.filter.kind === 'exact' && columnFacts(context, table, sources[0]).sorted;
    return [{ source: sources[0], sorted, passRate, ...pushed }];
  });
  const segmentRows = tableRows / Math.max(table.segments.length, 1);
  const costOf = ({ passRate, distinctKeys }: { passRate: number; distinctKeys: number }): number =>
    passRate * segmentRows * FOUND_ROW_COST + distinctKeys * LOOK_UP_JOIN_KEY;
  // A sorted column's filter passes over rows without reading them, so no index can save their tests.
  let rowsLeft = segmentRows * keyShareOf(candidates);
  return candidates
    .sort((a, b) => costOf(a) - costOf(b))
    .map(({ filter, columns, keys, source, sorted, passRate, distinctKeys }) => {
      const testing =
        filter.kind === 'exact' ? keyTestCost(rowsLeft, segmentRows, null) : columnCost(rowsLeft, segmentRows);
      const isCheaper = !sorted && distinctKeys * LOOK_UP_JOIN_KEY + passRate * segmentRows * PACKED_ROW < testing;
      const isUsable = settings.enable_bitmapscan && hasBitmapIndex(table.schema, source) && !isFloat(source.type);
      const lookup = isUsable && (isCheaper || !settings.enable_seqscan) ? keys() : undefined;
      if (lookup) rowsLeft *= Math.min(passRate, 1);
      return { filter, columns, passRate, required: false, lookup: lookup ?? null, sorted };
    });
}
