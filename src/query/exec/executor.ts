import { isOutOfMemory } from '../../core/errors.js';
import { STREAMING_SHARE } from '../../core/memory.js';
import { isFloat } from '../../core/types.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { outputColumns } from '../logical/columns.js';
import type { Limit, Plan, Scan, Shared, Union } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { runAggregate } from './aggregate/plan-aggregate.js';
import { runExpand } from './expand.js';
import { attachFilters, filtersThrough, type PushedFilter } from './join/filter-routing.js';
import { openJoin } from './join/plan-join.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import { type Needs, needing, OpenPipeline, readRelation } from './pipeline/open-pipeline.js';
import type { SinkSpec } from './pipeline/pipeline.js';
import type { MorselRange, SinkOutput } from './pipeline/run.js';
import type { Scheduler } from './pipeline/scheduler.js';
import type { QueryProfile } from './query-profile.js';
import { joinRelations, pickColumns, type Relation, relationOfBatch } from './relation.js';
import { type KeyUses, noteKeyUses } from './scan/key-uses.js';
import { scanLayouts } from './scan/scan-layouts.js';
import { runSort } from './sort/plan-sort.js';
import { canSpill, Overflow } from './spill/overflow.js';
import type { SpilledRows } from './spill/spilled-rows.js';
import { Spiller } from './spill/spiller.js';
import { readInWaves } from './waves.js';
import { runWindow } from './window/plan-window.js';

/**
 * Walks a plan from the top. An operator that must see all its input (a build side, a grouping, a sort) runs
 * on the way, so that what it finds, such as a join's keys, can shape the pipelines opened after it.
 */
export class Executor {
  readonly scheduler: Scheduler;
  readonly settings: PlanSettings;
  readonly profile: QueryProfile;
  private readonly shared = new Map<number, Relation>();
  private readonly keyUses: KeyUses = new Map();
  /** Made at the first overflow, and shared with forks. */
  private spiller: Spiller | undefined;

  constructor(scheduler: Scheduler, settings: PlanSettings, profile: QueryProfile) {
    this.scheduler = scheduler;
    this.settings = settings;
    this.profile = profile;
  }

  /** An executor for other plans of the same query, with an arena of its own. */
  fork(): Executor {
    const fork = new Executor(this.scheduler.fork(), this.settings, this.profile);
    fork.spiller = this.spiller;
    return fork;
  }

  /** Frees all that the query holds. No task may still be at work on it. */
  async close(): Promise<void> {
    this.spiller?.close();
    await this.scheduler.release();
  }

  /** As `open`, for an executor's first and only plan. Nodes that do not fit in memory are spilled, and it starts again. */
  async openWhole(plan: Plan, needs: Needs): Promise<OpenPipeline[]> {
    for (;;) {
      const forget = this.profile.mark();
      try {
        return await this.open(plan, needs, []);
      } catch (error) {
        if (!(error instanceof Overflow)) throw error;
        forget();
        this.shared.clear();
        await this.scheduler.release();
        this.spiller ??= new Spiller(this);
        await this.spiller.relieve(plan, error);
      }
    }
  }

  /** Pipelines that give the node's rows between them. They must be run in order, each to its end before the next. */
  async open(plan: Plan, needs: Needs, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    if (!this.profile.analyze) return this.openAnywhere(plan, needs, pushed);
    const node = this.profile.startNode(plan);
    const pipelines = await this.openAnywhere(plan, needs, pushed);
    for (const pipeline of pipelines) pipeline.add({ kind: 'count', node });
    this.profile.addRows(new Map([[node, 0]]));
    return pipelines;
  }

  /** Runs a pipeline that gives `plan`'s rows. Returns what each thread's sink made, and how many morsels there are in all. */
  async runPart<Spec extends SinkSpec>(
    pipeline: OpenPipeline,
    sink: Spec,
    plan: Plan,
    range?: MorselRange,
    arena?: number,
  ): Promise<{ outputs: SinkOutput<Spec>[]; morsels: number }> {
    const { source, scan } = pipeline;
    const expectedRows =
      source.kind === 'relation' && pipeline.isBare ? source.relation.length : (plan.estimatedRows ?? 0);
    const { reports, morsels } = await this.scheduler.runPipeline(pipeline.into(sink, expectedRows), range, arena);
    for (const report of reports) {
      this.profile.addRows(report.rowsByNode);
      if (scan && report.scan && source.kind === 'scan') this.profile.addScan(scan, source.joinFilters, report.scan);
    }
    return { outputs: reports.map(({ output }) => output as SinkOutput<Spec>), morsels };
  }

  async run<Spec extends SinkSpec>(pipeline: OpenPipeline, sink: Spec, plan: Plan): Promise<SinkOutput<Spec>[]> {
    return (await this.runPart(pipeline, sink, plan)).outputs;
  }

  async collect(
    pipelines: readonly OpenPipeline[],
    exprs: readonly Expr[],
    plan: Plan,
    purpose: string,
  ): Promise<Relation> {
    const relations: Relation[] = [];
    for (const pipeline of pipelines) {
      const resolved = exprs.map((expr) => pipeline.resolve(expr));
      const sink = { kind: 'collect', exprs: resolved, purpose, limit: Infinity } as const;
      relations.push(pipeline.heldColumns(resolved) ?? relationOfCollected(await this.run(pipeline, sink, plan)));
    }
    return joinRelations(
      relations,
      exprs.map(({ type }) => type),
    );
  }

  /** Runs pipelines for what their steps do. */
  async drain(pipelines: readonly OpenPipeline[], plan: Plan): Promise<void> {
    await this.collect(pipelines, [], plan, 'a join');
  }

  /** One pipeline in place of any number, for a sink whose threads must all see the same layouts. */
  async unite(pipelines: readonly OpenPipeline[], plan: Plan, needs: Needs): Promise<OpenPipeline> {
    if (pipelines.length === 1) return pipelines[0];
    const columns = neededColumns(plan, needs);
    return readRelation(await this.collect(pipelines, columns, plan, 'a grouping'), columns);
  }

  /** From a temporary file if the node has been spilled. Else in memory, or it throws an `Overflow`. */
  private async openAnywhere(plan: Plan, needs: Needs, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    const spilled = this.spiller?.rowsOf.get(plan.kind === 'shared' ? plan.inputs[0] : plan);
    if (spilled) return [plan.kind === 'shared' ? readShared(plan, spilled) : new OpenPipeline(spilled)];
    if (!canSpill(plan)) return this.openNode(plan, needs, pushed);
    const { memory } = this.scheduler.pool.context;
    const before = memory.reservedBytes;
    try {
      const pipelines = await this.openNode(plan, needs, pushed);
      // Once rows have left there is no starting again, so a large node must leave room for them.
      const room = memory.limit * STREAMING_SHARE;
      const maySpill = memory.shared.spill.limit > 0 && this.spiller?.parts.get(plan) !== false;
      if (maySpill && memory.reservedBytes - before > room) memory.holding('the query', (charge) => charge(room));
      return pipelines;
    } catch (error) {
      throw isOutOfMemory(error) ? new Overflow(plan, neededColumns(plan, needs), error) : error;
    }
  }

  private async openNode(plan: Plan, needs: Needs, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    noteKeyUses(plan, this.keyUses);
    switch (plan.kind) {
      case 'scan':
        return [await this.openScan(plan, needs, pushed)];
      case 'values':
        return [
          readRelation(
            relationOfBatch(
              plan.batch,
              plan.columns.map(({ type }) => type),
            ),
            plan.columns,
          ),
        ];
      case 'series':
        return [new OpenPipeline({ kind: 'series', id: plan.column.id, count: plan.count })];
      case 'filter': {
        const pipelines = await this.open(plan.inputs[0], needing(needs, plan.filters), pushed);
        for (const pipeline of pipelines)
          pipeline.add({ kind: 'filter', filters: plan.filters.map((filter) => pipeline.resolve(filter)) });
        return pipelines;
      }
      case 'project': {
        const outputs = plan.outputs.filter(({ column }) => needs.has(column.id));
        const pipelines = await this.open(
          plan.inputs[0],
          needing(
            [],
            outputs.map(({ expr }) => expr),
          ),
          filtersThrough(pushed, outputs),
        );
        for (const pipeline of pipelines) pipeline.project(outputs);
        return pipelines;
      }
      case 'aggregate':
        return [readRelation(await runAggregate(this, plan, pushed), outputColumns(plan))];
      case 'join':
        return openJoin(this, plan, needs, pushed);
      case 'sort': {
        const columns = neededColumns(plan, needs);
        return [readRelation(await runSort(this, plan, columns, pushed), columns)];
      }
      case 'window':
      case 'expand': {
        const passed = neededColumns(plan.inputs[0], needs);
        const relation = await (plan.kind === 'window' ? runWindow(this, plan, passed) : runExpand(this, plan, passed));
        return [readRelation(relation, [...passed, plan.column])];
      }
      case 'limit':
        return [await this.openLimit(plan, neededColumns(plan, needs))];
      case 'union':
        return this.openUnion(plan, needs, pushed);
      case 'shared':
        return [await this.openShared(plan)];
    }
  }

  private async openScan(scan: Scan, needs: Needs, pushed: readonly PushedFilter[]): Promise<OpenPipeline> {
    const { table, columns, filters } = scan;
    const { settings, scheduler, profile } = this;
    const { context } = scheduler.pool;
    const joinFilters = attachFilters(context, scan, pushed, settings);
    const { layouts, dictionaries } = await scanLayouts(scheduler, scan, joinFilters, needs, this.keyUses);
    const modes = scheduler.allocator('a scan')(Int32Array, table.segments.length).fill(0);
    const [only] = columns;
    // An index holds -0 as 0, so it cannot stand in for the rows of a float column.
    const filtersItself =
      columns.length === 1 && only.source !== 'rowId' && filters.length > 0 && !isFloat(only.column.type);
    const summary = filtersItself ? ({ kind: 'rows', column: only.column.id } as const) : undefined;
    return new OpenPipeline(
      {
        kind: 'scan',
        table,
        columns,
        layouts,
        dictionaries,
        filters,
        joinFilters,
        settings,
        analyze: profile.analyze,
        modes,
        summary,
      },
      scan,
    );
  }

  private async openLimit(plan: Limit, columns: readonly ColumnExpr[]): Promise<OpenPipeline> {
    const relations: Relation[] = [];
    for await (const relation of readInWaves(this, plan, columns)) relations.push(relation);
    return readRelation(
      joinRelations(
        relations,
        columns.map(({ type }) => type),
      ),
      columns,
    );
  }

  private async openUnion(
    { inputs, columns, sources }: Union,
    needs: Needs,
    pushed: readonly PushedFilter[],
  ): Promise<OpenPipeline[]> {
    const pipelines: OpenPipeline[] = [];
    for (const [i, input] of inputs.entries()) {
      const outputs = columns
        .map((column, place) => ({ column, expr: sources[i][place] }))
        .filter(({ column }) => needs.has(column.id));
      const opened = await this.open(
        input,
        needing(
          [],
          outputs.map(({ expr }) => expr),
        ),
        filtersThrough(pushed, outputs),
      );
      for (const pipeline of opened) pipeline.project(outputs);
      pipelines.push(...opened);
    }
    return pipelines;
  }

  private async openShared({ id, inputs: [input], columns, sources }: Shared): Promise<OpenPipeline> {
    const held = outputColumns(input);
    const relation =
      this.shared.get(id) ??
      (await this.collect(await this.open(input, needing([], held), []), held, input, 'a WITH query'));
    this.shared.set(id, relation);
    const places = sources.map((source) => held.findIndex((column) => column.id === source.id));
    return readRelation(pickColumns(relation, places), columns);
  }
}

/** The rows of a WITH query, under one reader's column ids. Two of those may have one source. */
function readShared({ columns, sources }: Shared, rows: SpilledRows): OpenPipeline {
  const pipeline = new OpenPipeline(rows);
  pipeline.project(columns.map((column, place) => ({ column, expr: sources[place] })));
  return pipeline;
}

function neededColumns(plan: Plan, needs: Needs): ColumnExpr[] {
  return outputColumns(plan).filter(({ id }) => needs.has(id));
}
