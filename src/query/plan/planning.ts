import { BitloomError } from '../../core/errors.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import type { SqlType } from '../../core/values/types.js';
import type { Table } from '../../table/catalog.js';
import type { ColumnExpr } from '../expr/expr.js';
import { column } from '../expr/trees.js';
import type { PlanSettings } from '../settings.js';
import { StatisticsCache, type TableStatistics } from './estimate/statistics.js';

/** Above any id that the binder gives out. */
const FIRST_PLANNER_ID = 1 << 24;

/** Subqueries that are correlated at several levels are copied for each, which can multiply without end. */
const MAX_NEW_COLUMNS = 100_000;

/** What the passes over one query have in common. */
export class Planning {
  readonly settings: PlanSettings;
  private readonly context: ThreadContext;
  private nextId = FIRST_PLANNER_ID;

  constructor(context: ThreadContext, settings: PlanSettings) {
    this.context = context;
    this.settings = settings;
  }

  statistics(table: Table): TableStatistics {
    return this.context.local(StatisticsCache).of(table);
  }

  newId(): number {
    if (this.nextId === FIRST_PLANNER_ID + MAX_NEW_COLUMNS) {
      throw new BitloomError('limit', `the query is too complex: its plan needs more than ${MAX_NEW_COLUMNS} columns`);
    }
    return this.nextId++;
  }

  newColumn({ name, type }: { readonly name: string; readonly type: SqlType }): ColumnExpr {
    return column(this.newId(), name, type);
  }
}
