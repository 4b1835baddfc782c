import type { Batch } from '../../../core/vectors/vector.js';
import { layoutOfType } from '../../compile/layout.js';
import { isVolatile } from '../../expr/effects.js';
import type { Join, Plan } from '../../logical/plan.js';
import { expressionsOf, needsStep, nodesOf } from '../../logical/traverse.js';
import { streamedPlace } from '../../physical/feed.js';
import { neededColumns, type Operator, type RecursiveOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import type { JoinTable } from '../join/join-table.js';
import { type OpenPipeline, readRelation } from '../pipeline/open-pipeline.js';
import { type Relation, relationOf } from '../relation.js';
import { Overflow } from '../spill/overflow.js';
import { RECURSIVE_ROWS } from './added-rows.js';
import { StandingPipeline } from './standing-pipeline.js';

/** Hashing a table costs about as much as this many scans of it, each filtered by one step's keys. */
const STEPS_BEFORE_HASHING = 8;
/** A step with more rows gets a pipeline of its own, whose loops fit its rows' bounds and which workers may share. */
const MAX_STANDING_ROWS = 4096;

/** Runs a recursive node's step. What does not depend on the previous rows is made once, in the owner's arena. */
export class RecursiveStep {
  previous: Relation = relationOf([], []);
  private readonly owner: Executor;
  private readonly recursive: RecursiveOperator;
  /** The nodes that read the previous rows, directly or not. All others are fixed. */
  private readonly varying = new Set<Plan>();
  private readonly held = new Map<Operator, Relation>();
  private readonly tables = new Map<Join, Promise<JoinTable>>();
  private operator: Operator;
  private standing: StandingPipeline | undefined;
  private runs = 0;
  /** How many rows the step before was given. */
  private lastLength = 0;
  private isHashed = false;

  constructor(owner: Executor, recursive: RecursiveOperator) {
    this.owner = owner;
    this.recursive = recursive;
    this.operator = recursive.inputs[1];
    for (const node of nodesOf(this.operator.plan)) {
      const isPrevious = node.kind === 'previous' && node.id === recursive.plan.id;
      if (isPrevious || node.inputs.some((input) => this.varying.has(input))) this.varying.add(node);
    }
  }

  /** Lends `use` the rows that follow from `previous`. */
  async run<T>(previous: Relation, use: (rows: readonly Batch[]) => Promise<T>): Promise<T> {
    if (!this.isHashed && this.runs + stepsLeft(this.lastLength, previous.length) >= STEPS_BEFORE_HASHING) {
      this.isHashed = true;
      this.operator = this.hashingFixedSides(this.operator);
      this.standing = await this.openStanding();
    }
    this.runs++;
    this.lastLength = previous.length;
    const batches = previous.length <= MAX_STANDING_ROWS ? this.standing?.run(previous.batches) : undefined;
    if (batches) return use(batches);
    this.previous = previous;
    const { operator } = this;
    const executor = this.newExecutor();
    try {
      const pipelines = await executor.open(operator, []);
      const rows = await executor.collect(pipelines, this.recursive.plan.sources[1], operator.plan, RECURSIVE_ROWS);
      return await use(rows.batches);
    } catch (error) {
      throw error instanceof Overflow && needsStep(error.plan) ? error.error : error;
    } finally {
      await executor.scheduler.release();
    }
  }

  /** Whether the operator's rows are kept from step to step. */
  holds(operator: Operator): boolean {
    return !this.varying.has(operator.plan) && !isPlainRead(operator);
  }

  async readHeld(operator: Operator): Promise<OpenPipeline> {
    const { owner, held } = this;
    const columns = neededColumns(operator.plan, operator.needs);
    const rows =
      held.get(operator) ??
      (await owner.collect(await owner.open(operator, []), columns, operator.plan, RECURSIVE_ROWS));
    held.set(operator, rows);
    return readRelation(rows, columns);
  }

  /** The join's one table for all steps, or undefined if the side that it hashes varies. */
  keptTable(join: Join, build: (owner: Executor) => Promise<JoinTable>): Promise<JoinTable> | undefined {
    if (this.varying.has(join.inputs[join.build === 'left' ? 0 : 1])) return undefined;
    if (!this.tables.has(join)) this.tables.set(join, build(this.owner));
    return this.tables.get(join);
  }

  /** Undefined unless the previous rows pass straight through the step, meeting only fixed sides of joins. */
  private async openStanding(): Promise<StandingPipeline | undefined> {
    const { operator, varying, owner } = this;
    for (let node = operator; node.kind !== 'previous' || !varying.has(node.plan); ) {
      const inputs: readonly Operator[] = node.inputs;
      const streamed = inputs[streamedPlace(node)];
      if (!streamed || inputs.some((input) => varying.has(input.plan) !== (input === streamed))) return undefined;
      node = streamed;
    }
    const { columns, sources } = this.recursive.plan;
    this.previous = relationOf(
      [],
      columns.map(({ type }) => layoutOfType(type, true)),
    );
    const [pipeline] = await this.newExecutor().open(operator, []);
    return pipeline && new StandingPipeline(pipeline, sources[1], owner);
  }

  private newExecutor(): Executor {
    const executor = this.owner.fork();
    executor.step = this;
    return executor;
  }

  /** Swaps joins' sides so that the fixed side is hashed, once. A step then costs only as much as its own rows. */
  private hashingFixedSides(operator: Operator): Operator {
    const { varying } = this;
    if (!varying.has(operator.plan) || !['join', 'filter', 'project', 'union'].includes(operator.kind)) return operator;
    const inputs = operator.inputs.map((input) => this.hashingFixedSides(input));
    const rebuilt = { ...operator, inputs } as Operator;
    if (rebuilt.kind !== 'join' || rebuilt.plan.type === 'mark' || rebuilt.plan.type === 'single') return rebuilt;
    const fixedSide = inputs.findIndex(({ plan }) => !varying.has(plan));
    const build = fixedSide === 0 ? 'left' : 'right';
    if (fixedSide < 0 || build === rebuilt.plan.build) return rebuilt;
    const plan: Join = { ...rebuilt.plan, build };
    varying.add(plan);
    const { nodes } = this.owner.profile;
    const record = nodes.get(rebuilt.plan);
    if (record) nodes.set(plan, record);
    return { ...rebuilt, plan };
  }
}

/**
 * How many more steps will have rows, if they go on dwindling at this rate. 0 if they have not dwindled, or were so few
 * that an index may have found them, when a wrong guess would cost far more than the steps.
 */
function stepsLeft(before: number, now: number): number {
  return now < before && before > MAX_STANDING_ROWS ? Math.log(now) / Math.log(before / now) : 0;
}

/** Reading a table again costs less than holding its rows, and lets a join's filter reach its indexes. */
function isPlainRead(operator: Operator): boolean {
  if (expressionsOf(operator.plan).some(isVolatile)) return false;
  if (operator.kind === 'filter' || operator.kind === 'project') return isPlainRead(operator.inputs[0]);
  return operator.kind === 'scan' || operator.kind === 'stored';
}
