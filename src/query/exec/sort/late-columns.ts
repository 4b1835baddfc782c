import { BIGINT } from '../../../core/types.js';
import type { NumberVector } from '../../../core/vector.js';
import { allocateNew } from '../../../core/vector-ops.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import type { Expr } from '../../expr/expr.js';
import { column, columnsIn } from '../../expr/trees.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { Scheduler } from '../pipeline/scheduler.js';
import { concatRelation, type Relation, relationOf } from '../relation.js';
import { columnFacts, scanLayout } from '../scan/column-facts.js';
import { fetchRows } from '../scan/fetch-rows.js';
import type { OrderKey } from './key-order.js';

/** Carrying fewer columns than this through a top N costs less than going back for them. */
const MIN_LATE_COLUMNS = 4;

/** The binder's ids are never negative. */
const ROW_ID = { column: column(-1, 'row id', BIGINT), source: 'rowId' } as const;

/** A top N that carries each row's id in place of the scanned columns that do not order it, and reads those last. */
export class LateColumns {
  /** What the sort is to carry, and its keys' places among that. */
  readonly exprs: readonly Expr[];
  readonly keys: readonly OrderKey[];
  private readonly scheduler: Scheduler;
  private readonly table: Table;
  /** For each column of the result: its place among `exprs`, or where to read it. */
  private readonly sources: readonly (number | ColumnDefinition)[];

  /** Changes the pipeline's scan to suit, unless there is too little to gain. */
  static of(
    scheduler: Scheduler,
    pipeline: OpenPipeline,
    exprs: readonly Expr[],
    keys: readonly OrderKey[],
  ): LateColumns | undefined {
    const { source } = pipeline;
    if (source.kind !== 'scan') return undefined;
    const scanned = new Map(source.columns.map((each) => [each.column.id, each.source]));
    const definitions = exprs.map((expr, place) => {
      const resolved = pipeline.resolve(expr);
      const isCarried = resolved.kind !== 'column' || keys.some((key) => key.column === place);
      const definition = isCarried ? undefined : scanned.get(resolved.id);
      return definition === 'rowId' ? undefined : definition;
    });
    if (definitions.filter(Boolean).length < MIN_LATE_COLUMNS) return undefined;

    const late = new LateColumns(scheduler, source.table, exprs, keys, definitions);
    const read = columnsIn([
      ...late.exprs.map((expr) => pipeline.resolve(expr)),
      ...source.filters,
      ...source.joinFilters.flatMap(({ columns }) => columns),
    ]);
    const isKept = (_: unknown, place: number): boolean =>
      !pipeline.isBare || read.has(source.columns[place].column.id);
    pipeline.source = {
      ...source,
      columns: [...source.columns.filter(isKept), ROW_ID],
      layouts: [...source.layouts.filter(isKept), scanLayout(scheduler.pool.context, source.table, ROW_ID)],
      dictionaries: source.dictionaries.filter(isKept),
      summary: undefined,
    };
    return late;
  }

  private constructor(
    scheduler: Scheduler,
    table: Table,
    exprs: readonly Expr[],
    keys: readonly OrderKey[],
    definitions: readonly (ColumnDefinition | undefined)[],
  ) {
    const carried: Expr[] = [ROW_ID.column];
    this.scheduler = scheduler;
    this.table = table;
    this.sources = exprs.map((expr, place) => definitions[place] ?? carried.push(expr) - 1);
    this.exprs = carried;
    this.keys = keys.map((key) => ({ ...key, column: this.sources[key.column] as number }));
  }

  /** Gives the sorted rows all their columns. */
  async complete(sorted: Relation): Promise<Relation> {
    const { scheduler, table, sources } = this;
    const { length, layouts } = sorted;
    const batch = concatRelation(sorted, allocateNew);
    const definitions = sources.filter((source) => typeof source !== 'number');
    const fetched = await fetchRows(scheduler, table, definitions, batch.columns[0] as NumberVector);
    let next = 0;
    return relationOf(
      [
        {
          length,
          columns: sources.map((source) => (typeof source === 'number' ? batch.columns[source] : fetched[next++])),
        },
      ],
      sources.map((source) =>
        typeof source === 'number' ? layouts[source] : columnFacts(scheduler.pool.context, table, source).layout,
      ),
    );
  }
}
