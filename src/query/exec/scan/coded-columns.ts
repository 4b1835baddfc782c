import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/tasks.js';
import { INT } from '../../../core/types.js';
import type { BytesVector, CodeArray, NumberVector, Vector } from '../../../core/vector.js';
import { Cache } from '../../../segment/cache.js';
import { Derived } from '../../../segment/derived.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { boundedLayout, isWide, type Layout } from '../../compile/layout.js';
import type { Expr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import type { Plan } from '../../logical/plan.js';
import type { Executor } from '../executor.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { type Relation, relationOf } from '../relation.js';
import { columnFacts } from './column-facts.js';
import { makeTableCodes, type TableCodes, tableCodesBytes } from './table-codes.js';

/** Nanoseconds to hash one value of one segment, and to sort it among the table's. */
const ENTRY_COST = 100;
/** Codes are made once queries could have used them on this many rows for each value of each segment. */
const ROWS_PER_ENTRY = 4;
/** A column whose average value occurs less often than this in its segment has no dictionaries to go by. */
const MIN_REPEATS = 2;
/** One column's codes take at most this share of the memory limit. */
const MEMORY_SHARE = 1 / 16;

/** Codes are for one list of data files, which deletes and index builds leave as it is. */
const kept = new WeakMap<ColumnDefinition, Derived<string, TableCodes>>();

function filesOf({ segments }: Table): string {
  return segments.map(({ data }) => data.name).join();
}

/** Exact if the column has a table-wide dictionary or codes, and else an upper estimate. */
export function distinctValueCount(context: ThreadContext, table: Table, definition: ColumnDefinition): number {
  const facts = columnFacts(context, table, definition);
  const codes = kept.get(definition)?.get(filesOf(table));
  return (codes ?? facts.codedLayout).dictionary?.length ?? facts.distinctCount;
}

/** The column's codes, if they are cached or a query of `rows` rows makes them worth making. */
async function codesOf(
  scheduler: Scheduler,
  table: Table,
  definition: ColumnDefinition,
  rows: number,
): Promise<TableCodes | undefined> {
  const { context } = scheduler.pool;
  const entries = columnFacts(context, table, definition).distinctCount;
  if (entries === 0 || entries * MIN_REPEATS > sum(table.segments, (segment) => segment.rows)) return undefined;
  const derived = kept.get(definition) ?? new Derived<string, TableCodes>();
  kept.set(definition, derived);
  const files = filesOf(table);
  const cached = derived.get(files);
  if (cached || !derived.charge(files, rows, () => ({ version: files, price: entries * ROWS_PER_ENTRY })))
    return cached;
  const request = { table, column: definition, maxBytes: context.memory.limit * MEMORY_SHARE };
  let codes: TableCodes | null | undefined;
  try {
    [codes] = await scheduler.runTasks(makeTableCodes, [request], entries * ENTRY_COST);
  } finally {
    // Null means that these files can have none.
    if (codes !== null) derived.reopen(files);
  }
  return codes ? context.local(Cache).put(derived.slotFor(files), codes, tableCodesBytes(codes)) : undefined;
}

interface Coding {
  readonly dictionary: BytesVector;
  /** Of the values. */
  readonly layout: Layout;
}

/** Expressions in which scanned columns of text or wide integers give way to their table-wide codes. */
export class CodedColumns {
  /** Codes are equal, and ordered, as their values are. */
  readonly exprs: Expr[];
  /** By place, for the expressions that have been replaced. */
  readonly codings = new Map<number, Coding>();

  /** Changes the pipeline's scan to suit. About `rows` rows are expected. The `plain` places keep their values. */
  static async of(
    scheduler: Scheduler,
    pipeline: OpenPipeline,
    exprs: readonly Expr[],
    rows: number,
    plain: readonly number[] = [],
  ): Promise<CodedColumns> {
    const coded = new CodedColumns(exprs);
    for (const place of exprs.keys()) if (!plain.includes(place)) await coded.code(place, scheduler, pipeline, rows);
    return coded;
  }

  constructor(exprs: readonly Expr[]) {
    this.exprs = [...exprs];
  }

  /** Takes a relation that starts with the first `count` of `exprs`. Codes are given their dictionary, with no copy. */
  decode(relation: Relation, count = this.exprs.length): Relation {
    const codings = new Map([...this.codings].filter(([place]) => place < count));
    if (codings.size === 0) return relation;
    const decodeVector = (vector: Vector, place: number): Vector => {
      const dictionary = codings.get(place)?.dictionary;
      if (!dictionary) return vector;
      const { length, nulls, values } = vector as NumberVector;
      return { kind: 'dictionary', length, nulls, codes: values as CodeArray, dictionary };
    };
    return relationOf(
      relation.batches.map(({ length, columns }) => ({ length, columns: columns.map(decodeVector) })),
      relation.layouts.map((layout, place) => codings.get(place)?.layout ?? layout),
    );
  }

  private async code(place: number, scheduler: Scheduler, pipeline: OpenPipeline, rows: number): Promise<void> {
    const expr = pipeline.resolve(this.exprs[place]);
    const { source: scan } = pipeline;
    if (scan.kind !== 'scan' || expr.kind !== 'column') return;
    const at = scan.columns.findIndex((each) => each.column.id === expr.id);
    const [source, layout] = [scan.columns[at]?.source, scan.layouts[at]];
    if (typeof source !== 'object' || layout.dictionary || !(layout.type.kind === 'text' || isWide(layout))) return;
    const codes = await codesOf(scheduler, scan.table, source, rows);
    if (!codes) return;
    // The binder's ids are never negative, and -1 is a row id's.
    const coded = column(-2 - scan.columns.length, expr.name, INT);
    pipeline.source = {
      ...scan,
      columns: [...scan.columns, { column: coded, source }],
      layouts: [...scan.layouts, boundedLayout(INT, layout.nullable, 0, codes.dictionary.length - 1)],
      codes: new Map(scan.codes).set(coded.id, codes),
      summary: undefined,
    };
    this.exprs[place] = coded;
    this.codings.set(place, { dictionary: codes.dictionary, layout });
  }
}

/** As `Executor.collect`, but with codes for the columns that have them, which are quicker to move and to compare. */
export async function collectCoded(
  executor: Executor,
  pipelines: readonly OpenPipeline[],
  exprs: readonly Expr[],
  plan: Plan,
  purpose: string,
  plain?: readonly number[],
): Promise<{ relation: Relation; coded: CodedColumns }> {
  const [only] = pipelines;
  const coded =
    pipelines.length === 1
      ? await CodedColumns.of(executor.scheduler, only, exprs, plan.estimatedRows ?? 0, plain)
      : new CodedColumns(exprs);
  return { relation: await executor.collect(pipelines, coded.exprs, plan, purpose), coded };
}
