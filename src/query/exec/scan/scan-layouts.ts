import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import { isString } from '../../../core/values/types.js';
import { Cache } from '../../../segment/cache.js';
import { Derived } from '../../../segment/derived.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { dictionaryLayout, isWide } from '../../compile/layout.js';
import type { Scan } from '../../logical/plan.js';
import type { Needs } from '../../physical/operators.js';
import type { AttachedFilter } from '../join/join-filter.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { columnFacts, scanLayout } from './column-facts.js';
import type { KeyUse, KeyUses } from './key-uses.js';
import type { ScanSpec } from './scan-spec.js';
import { dictionaryBytes, makeTableDictionary, type TableDictionary } from './table-dictionary.js';

/** Nanoseconds to read one entry of one segment, and to merge it with the others'. */
const ENTRY_COST = 50;
/** A table-wide dictionary is made once queries have hashed or sorted this many values for each of its entries. */
const USES_PER_ENTRY = 2;
/** A column of few values gets a dictionary at first sight if its segments have at most this many entries in all. */
const FREE_ENTRIES = 1 << 15;
/** A column whose average value occurs less often than this in its segment would gain too little. */
const MIN_REPEATS = 2;
/** One dictionary takes at most this share of the memory limit. */
const MEMORY_SHARE = 1 / 16;

const kept = new WeakMap<ColumnDefinition, Derived<string, TableDictionary>>();

/** A dictionary is for one list of data files, which deletes and index builds leave as it is. */
function filesOf({ segments }: Table): string {
  return segments.map(({ data }) => data.name).join();
}

function derivedOf(column: ColumnDefinition): Derived<string, TableDictionary> {
  const derived = kept.get(column) ?? new Derived<string, TableDictionary>();
  kept.set(column, derived);
  return derived;
}

/** Exact if the column has a table-wide dictionary, and else an upper estimate. */
export function distinctValueCount(context: ThreadContext, table: Table, column: ColumnDefinition): number {
  return kept.get(column)?.get(filesOf(table))?.values.length ?? columnFacts(context, table, column).distinctCount;
}

/**
 * Chooses which of a scan's columns use a table-wide dictionary, and builds those that have now become worth their
 * cost.
 */
export async function scanLayouts(
  scheduler: Scheduler,
  { table, columns, estimatedRows = 0 }: Scan,
  joinFilters: readonly AttachedFilter[],
  needs: Needs,
  keyUses: KeyUses,
): Promise<Pick<ScanSpec, 'layouts' | 'dictionaries'>> {
  const { context } = scheduler.pool;
  const rows = joinFilters.reduce((left, { passRate }) => left * Math.min(passRate, 1), estimatedRows);
  const files = filesOf(table);
  const due: { place: number; column: ColumnDefinition }[] = [];
  const dictionaries = columns.map(({ column: { id }, source: column }, place) => {
    if (column === 'rowId' || !needs.has(id)) return undefined;
    const uses = usesOf(context, table, column, rows, keyUses.get(id));
    if (uses === undefined) return undefined;
    const derived = derivedOf(column);
    const cached = derived.get(files);
    const price = columnFacts(context, table, column).entries * USES_PER_ENTRY;
    if (!cached && derived.charge(files, uses, () => ({ version: files, price })) !== undefined)
      due.push({ place, column });
    return cached;
  });
  if (due.length > 0) {
    const made = await make(
      scheduler,
      table,
      due.map(({ column }) => column),
    );
    for (const [i, { place }] of due.entries()) dictionaries[place] = made[i];
  }
  const layouts = columns.map((column, place) => {
    const layout = scanLayout(context, table, column);
    const dictionary = dictionaries[place]?.values;
    if (!dictionary) return layout;
    return isWide(layout) ? { ...layout, dictionary } : dictionaryLayout(layout.type, layout.nullable, dictionary);
  });
  return { layouts, dictionaries };
}

/** How many values a dictionary would save a scan of `rows` rows from hashing or sorting. Undefined if it has no use. */
function usesOf(
  context: ThreadContext,
  table: Table,
  column: ColumnDefinition,
  rows: number,
  key: KeyUse | undefined,
): number | undefined {
  const facts = columnFacts(context, table, column);
  const isText = isString(column.type);
  if (!isText && !isWide(facts.layout)) return undefined;
  // A column of few values gains whatever reads it, since any expression can then be computed once for each value.
  if (isText && facts.hasFewValues) return rows + FREE_ENTRIES * USES_PER_ENTRY;
  if (!key || facts.distinctCount * MIN_REPEATS > sum(table.segments, (segment) => segment.rows)) return undefined;
  return Math.min(rows, key.rows, key.byEntry ? facts.entries : Infinity);
}

async function make(
  scheduler: Scheduler,
  table: Table,
  columns: readonly ColumnDefinition[],
): Promise<(TableDictionary | undefined)[]> {
  const { context } = scheduler.pool;
  const files = filesOf(table);
  const requests = columns.map((column) => ({ table, column, maxBytes: context.memory.limit * MEMORY_SHARE }));
  const cost = ENTRY_COST * sum(columns, (column) => columnFacts(context, table, column).entries);
  let made: (TableDictionary | null)[] = [];
  try {
    made = await scheduler.runTasks(makeTableDictionary, requests, cost);
  } finally {
    // Null means that these files can never have a table-wide dictionary, so that column is not tried again.
    for (const [i, column] of columns.entries()) if (made[i] !== null) derivedOf(column).reopen(files);
  }
  const cache = context.local(Cache);
  return made.map((each, i) =>
    each ? cache.put(derivedOf(columns[i]).slotFor(files), each, dictionaryBytes(each)) : undefined,
  );
}
