import { isOutOfMemory } from '../../core/errors.js';
import { STREAMING_SHARE } from '../../core/memory/memory.js';
import type { SqlType } from '../../core/values/types.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { outputColumns, sharedColumns } from '../logical/columns.js';
import type { Computed, Plan, Shared } from '../logical/plan.js';
import { Lowering } from '../physical/lower.js';
import {
  type LimitOperator,
  neededColumns,
  needing,
  type Operator,
  type SharedOperator,
  type UnionOperator,
} from '../physical/operators.js';
import type { PlanSettings } from '../settings.js';
import { runIndexAggregate } from './aggregate/index-aggregate.js';
import { runAggregate } from './aggregate/plan-aggregate.js';
import type { ExecuteOptions } from './execute.js';
import { filesSpec } from './files/file-source.js';
import { filtersThrough, type PushedFilter } from './join/filter-routing.js';
import { openJoin } from './join/plan-join.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import { OpenPipeline, readRelation } from './pipeline/open-pipeline.js';
import type { MorselRange, SinkSpec } from './pipeline/pipeline.js';
import type { SinkOutput } from './pipeline/run.js';
import { Scheduler } from './pipeline/scheduler.js';
import type { QueryProfile } from './query-profile.js';
import type { RecursiveStep } from './recursion/step.js';
import { joinRelations, pickColumns, type Relation, relationOfBatch } from './relation.js';
import { type KeyUses, noteKeyUses } from './scan/key-uses.js';
import { openScan } from './scan/open-scan.js';
import { openFetch, runSort } from './sort/plan-sort.js';
import { canSpill, Overflow } from './spill/overflow.js';
import type { SpilledRows } from './spill/spilled-rows.js';
import type { Spiller } from './spill/spiller.js';
import { readInWaves } from './waves.js';

/**
 * Walks a physical plan from the top. An operator that must see all its input (a build side, a grouping, a sort) runs
 * on the way, so that what it finds, such as a join's keys, can shape the pipelines opened after it.
 */
export class Executor {
  readonly options: ExecuteOptions;
  readonly scheduler: Scheduler;
  readonly settings: PlanSettings;
  readonly profile: QueryProfile;
  /** Present if this executor runs one step of a recursive query. */
  step: RecursiveStep | undefined;
  /** While a LIMIT reads a recursive node piece by piece: the rows that stand for it. */
  readonly pieces = new Map<Plan, Relation>();
  private readonly shared = new Map<number, Relation>();
  private readonly keyUses: KeyUses = new Map();
  /** Made at the first overflow, and shared with forks. */
  private spiller: Spiller | undefined;

  constructor(options: ExecuteOptions, profile: QueryProfile) {
    this.options = options;
    this.scheduler = new Scheduler(options.pool, options.signal);
    this.settings = options.settings;
    this.profile = profile;
  }

  /** An executor for other plans of the same query, with an arena of its own. */
  fork(): Executor {
    const fork = new Executor(this.options, this.profile);
    fork.spiller = this.spiller;
    return fork;
  }

  /** Frees all that the query holds. No task may still be at work on it. */
  async close(): Promise<void> {
    this.spiller?.close();
    await this.scheduler.release();
  }

  /** The physical plan for these columns of a plan, some of whose nodes may have been spilled. */
  lower(plan: Plan, columns: readonly Expr[]): Operator {
    return this.lowering().lower(plan, needing([], columns));
  }

  /** As `open`, for an executor's first and only plan. Nodes that do not fit in memory are spilled, and it starts again. */
  async openWhole(whole: Operator): Promise<OpenPipeline[]> {
    for (let operator = whole; ; operator = this.lowering().lower(whole.plan, whole.needs)) {
      const forget = this.profile.mark();
      try {
        return await this.open(operator, []);
      } catch (error) {
        if (!(error instanceof Overflow)) throw error;
        forget();
        this.shared.clear();
        await this.scheduler.release();
        const { Spiller } = await import('./spill/spiller.js');
        this.spiller ??= new Spiller(this);
        await this.spiller.relieve(whole.plan, error);
      }
    }
  }

  /** Pipelines that give the operator's rows between them. They must be run in order, each to its end before the next. */
  async open(operator: Operator, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    if (this.step?.holds(operator)) return [await this.step.readHeld(operator)];
    if (!this.profile.analyze) return this.openInMemory(operator, pushed);
    const node = this.profile.startNode(operator.plan);
    const pipelines = await this.openInMemory(operator, pushed);
    for (const pipeline of pipelines) pipeline.add({ kind: 'count', node });
    this.profile.addRowsOf(operator.plan, 0);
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
      if (scan && report.scan && source.kind === 'scan')
        this.profile.addScan(scan, source.joinFilters, report.scan, source.dictionaries);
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
    return joinRelations(relations, typesOf(exprs));
  }

  /** Runs pipelines for what their steps do. */
  async drain(pipelines: readonly OpenPipeline[], plan: Plan): Promise<void> {
    await this.collect(pipelines, [], plan, 'a join');
  }

  /** One pipeline in place of any number, for a sink whose threads must all see the same layouts. */
  async unite(pipelines: readonly OpenPipeline[], { plan, needs }: Operator): Promise<OpenPipeline> {
    if (pipelines.length === 1) return pipelines[0];
    const columns = neededColumns(plan, needs);
    return readRelation(await this.collect(pipelines, columns, plan, 'a grouping'), columns);
  }

  private lowering(): Lowering {
    return new Lowering(this.scheduler.pool.context, this.settings, this.spiller?.rowsOf);
  }

  /** Throws an `Overflow` if the operator does not fit. */
  private async openInMemory(operator: Operator, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    const { plan, needs } = operator;
    if (operator.kind === 'stored' || !canSpill(plan)) return this.openOperator(operator, pushed);
    const { memory } = this.scheduler.pool.context;
    const before = memory.reservedBytes;
    try {
      const pipelines = await this.openOperator(operator, pushed);
      // Once rows have left there is no starting again, so a large node must leave room for them.
      const room = memory.limit * STREAMING_SHARE;
      const maySpill = memory.shared.spill.limit > 0 && this.spiller?.parts.get(plan) !== false;
      if (maySpill && memory.reservedBytes - before > room) memory.holding('the query', (charge) => charge(room));
      return pipelines;
    } catch (error) {
      throw isOutOfMemory(error) ? new Overflow(plan, neededColumns(plan, needs), error) : error;
    }
  }

  private async openOperator(operator: Operator, pushed: readonly PushedFilter[]): Promise<OpenPipeline[]> {
    noteKeyUses(operator.plan, this.keyUses);
    switch (operator.kind) {
      case 'scan':
        return [await openScan(this, operator, pushed, this.keyUses)];
      case 'files':
        return [new OpenPipeline(filesSpec(operator))];
      case 'stored':
        return [new OpenPipeline(this.storedRows(operator.plan))];
      case 'values':
        return [readBatch(operator.plan.batch, operator.plan.columns)];
      case 'series':
        return [new OpenPipeline({ kind: 'series', id: operator.plan.column.id, count: operator.plan.count })];
      case 'filter': {
        const pipelines = await this.open(operator.inputs[0], pushed);
        for (const pipeline of pipelines)
          pipeline.add({ kind: 'filter', filters: operator.plan.filters.map((filter) => pipeline.resolve(filter)) });
        return pipelines;
      }
      case 'project':
        return this.openProjected(operator.inputs[0], operator.outputs, pushed);
      case 'indexAggregate':
        return [readBatch(await runIndexAggregate(this, operator), outputColumns(operator.plan))];
      case 'aggregate':
        return [readRelation(await runAggregate(this, operator, pushed), outputColumns(operator.plan))];
      case 'join':
        return openJoin(this, operator, pushed);
      case 'sort':
        return [readRelation(await runSort(this, operator, pushed), operator.carried)];
      case 'fetch':
        return [await openFetch(this, operator)];
      case 'window':
        return [await (await import('./window/plan-window.js')).openWindow(this, operator)];
      case 'expand': {
        const { column, element, over, keepsEmpty } = operator.plan;
        const pipelines = await this.open(operator.inputs[0], []);
        for (const pipeline of pipelines)
          pipeline.add({ kind: 'expand', column, element, over: pipeline.resolve(over), keepsEmpty });
        return pipelines;
      }
      case 'limit':
        return [await this.openLimit(operator)];
      case 'union':
        return this.openUnion(operator, pushed);
      case 'shared':
        return [await this.openShared(operator)];
      case 'recursive': {
        const { runRecursive } = await import('./recursion/recursion.js');
        const rows = this.pieces.get(operator.plan) ?? (await runRecursive(this, operator));
        return [readRelation(rows, operator.plan.columns)];
      }
      case 'previous':
        return [readRelation((this.step as RecursiveStep).previous, operator.plan.columns)];
    }
  }

  private storedRows(plan: Plan): SpilledRows {
    return this.spiller?.rowsOf.get(plan) as SpilledRows;
  }

  private async openProjected(
    input: Operator,
    outputs: readonly Computed[],
    pushed: readonly PushedFilter[],
  ): Promise<OpenPipeline[]> {
    const pipelines = await this.open(input, filtersThrough(pushed, outputs));
    for (const pipeline of pipelines) pipeline.project(outputs);
    return pipelines;
  }

  private async openLimit(limit: LimitOperator): Promise<OpenPipeline> {
    const columns = neededColumns(limit.plan, limit.needs);
    const relations: Relation[] = [];
    for await (const relation of readInWaves(this, limit, columns)) relations.push(relation);
    return readRelation(joinRelations(relations, typesOf(columns)), columns);
  }

  private async openUnion(
    { inputs, outputs }: UnionOperator,
    pushed: readonly PushedFilter[],
  ): Promise<OpenPipeline[]> {
    const pipelines: OpenPipeline[] = [];
    for (const [i, input] of inputs.entries()) pipelines.push(...(await this.openProjected(input, outputs[i], pushed)));
    return pipelines;
  }

  private async openShared({ plan, inputs: [input] }: SharedOperator): Promise<OpenPipeline> {
    if (input.kind === 'stored') return readShared(plan, this.storedRows(input.plan));
    const held = sharedColumns(plan);
    const relation =
      this.shared.get(plan.id) ?? (await this.collect(await this.open(input, []), held, input.plan, 'a WITH query'));
    this.shared.set(plan.id, relation);
    const places = plan.sources.map((source) => held.findIndex((column) => column.id === source.id));
    return readRelation(pickColumns(relation, places), plan.columns);
  }
}

/** The rows of a WITH query, under one reader's column ids. Two of those may have one source. */
function readShared({ columns, sources }: Shared, rows: SpilledRows): OpenPipeline {
  const pipeline = new OpenPipeline(rows);
  pipeline.project(columns.map((column, place) => ({ column, expr: sources[place] })));
  return pipeline;
}

function readBatch(batch: Batch, columns: readonly ColumnExpr[]): OpenPipeline {
  return readRelation(relationOfBatch(batch, typesOf(columns)), columns);
}

function typesOf(exprs: readonly Expr[]): SqlType[] {
  return exprs.map(({ type }) => type);
}
