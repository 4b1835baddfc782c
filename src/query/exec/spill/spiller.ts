// How a query outgrows memory. A node that does not fit is worked out by parts, into a temporary file, and the plan is
// opened again with that file in the node's place. A part is a plan too, so one that does not fit is divided in turn.

import { closeSpillFile, openSpillFile, type SpillFile } from '../../../core/system/spill-file.js';
import type { SqlType } from '../../../core/values/types.js';
import { totalLength } from '../../../core/vectors/vector-ops.js';
import type { ColumnExpr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import { hasPercentiles } from '../../logical/aggregate-calls.js';
import { outputColumns, sharedColumns } from '../../logical/columns.js';
import type { Limit, Plan } from '../../logical/plan.js';
import { needsStep, nodesOf } from '../../logical/traverse.js';
import type { Executor } from '../executor.js';
import { type OpenPipeline, readRelation } from '../pipeline/open-pipeline.js';
import { newArena } from '../pipeline/scheduler.js';
import { copyOut, joinLayouts, type Relation, relationOf } from '../relation.js';
import { readInWaves } from '../waves.js';
import { Divider } from './divider.js';
import type { Overflow } from './overflow.js';
import type { SpilledPiece } from './piece.js';
import type { Routing } from './routing.js';
import type { SpillOutput } from './spill-sink.js';
import { type SpilledRows, spilledBytes } from './spilled-rows.js';
import { splitByHash } from './split-by-hash.js';
import { splitJoin } from './split-join.js';
import { splitPartition } from './split-partition.js';
import { splitPercentiles } from './split-percentiles.js';
import { splitSort } from './split-sort.js';

/** Ids of the columns that spilling adds count down from here, far below those of the binder and of coded columns. */
const FIRST_COLUMN_ID = -(2 ** 24);

/** Owns one query's temporary files, and knows which of its nodes' rows are in them. */
export class Spiller {
  readonly rowsOf = new WeakMap<Plan, SpilledRows>();
  /** Plans of parts, and whether dividing them again may help. */
  readonly parts = new WeakMap<Plan, boolean>();
  private readonly root: Executor;
  private readonly files = new Set<SpillFile>();
  /** Holds nodes' own rows, until the query ends. */
  private results: SpillFile | undefined;
  private serial = 0;

  constructor(root: Executor) {
    this.root = root;
  }

  get memoryLimit(): number {
    return this.root.scheduler.pool.context.memory.limit;
  }

  /** A number that this query has not had before. */
  nextSerial(): number {
    return this.serial++;
  }

  newColumn(type: SqlType): ColumnExpr {
    return column(FIRST_COLUMN_ID - this.nextSerial(), 'held', type);
  }

  /** Puts some node of `whole` in a file, so that the next attempt to open it needs less memory. */
  async relieve(whole: Plan, { plan, columns, error }: Overflow): Promise<void> {
    const { profile, scheduler } = this.root;
    if (scheduler.pool.context.memory.shared.spill.limit === 0 || this.parts.get(plan) === false) throw error;
    // A WITH query may give other rows each time that it runs, so it is stored once before its readers are run apart.
    const readers = nodesOf(whole).filter((node) => node.kind === 'shared');
    const unstored = new Map(
      readers
        .filter(({ inputs: [input] }) => !this.rowsOf.has(input) && !needsStep(input))
        .map((reader) => [reader.inputs[0], sharedColumns(reader)]),
    );
    for (const [input, held] of unstored) this.rowsOf.set(input, await this.store(input, held));
    if (plan.kind === 'shared' || unstored.size > 0) return;
    profile.startNode(plan);
    const divider = new Divider(this, plan, columns, error);
    try {
      if (plan.kind === 'limit') divider.results.push(...(await this.storeWaves(plan, columns)));
      else if (plan.kind === 'join') await splitJoin(divider, plan);
      else if (plan.kind === 'sort') await splitSort(divider, plan);
      else if (plan.kind === 'window' && plan.partition.length === 0) await splitPartition(divider, plan);
      else if (plan.kind === 'aggregate' && hasPercentiles(plan)) await splitPercentiles(divider, plan);
      else await splitByHash(divider, plan);
    } finally {
      for (const file of divider.files) this.closeFile(file);
    }
    const rows = joinSpilled(this.resultsFile(), columns, divider.results);
    profile.addSpill(plan, divider.bytes + spilledBytes(rows.pieces));
    this.rowsOf.set(plan, rows);
  }

  /** Runs a plan, and keeps its rows until the query ends. */
  async store(plan: Plan, columns: readonly ColumnExpr[]): Promise<SpilledRows> {
    const file = this.resultsFile();
    return this.apart(async (executor) => {
      const pipelines = await executor.openWhole(executor.lower(plan, columns));
      return this.rowsOf.get(plan) ?? (await write(executor, pipelines, plan, columns, file))[0];
    });
  }

  /** Runs a plan, and gives its rows by part. */
  divide(plan: Plan, file: SpillFile, routing: Routing | undefined): Promise<SpilledRows[]> {
    const columns = outputColumns(plan);
    return this.apart(async (executor) =>
      write(executor, await executor.openWhole(executor.lower(plan, columns)), plan, columns, file, routing),
    );
  }

  /** Runs a plan whose rows are few, and that is no part of the query's own. */
  collect(plan: Plan, columns: readonly ColumnExpr[]): Promise<Relation> {
    const collecting = async (executor: Executor): Promise<Relation> => {
      const pipelines = await executor.openWhole(executor.lower(plan, columns));
      const rows = await executor.collect(pipelines, columns, plan, 'the query');
      return relationOf([...copyOut(rows)], rows.layouts);
    };
    return this.unrecorded(() => this.apart(collecting));
  }

  /** Leaves what `work` runs out of the profile, as being no part of the query's plan. */
  async unrecorded<T>(work: () => Promise<T>): Promise<T> {
    const forget = this.root.profile.mark();
    try {
      return await work();
    } finally {
      forget();
    }
  }

  openFile(): SpillFile {
    const file = openSpillFile(this.root.scheduler.pool.context.memory.shared.spill);
    this.files.add(file);
    return file;
  }

  close(): void {
    for (const file of this.files) this.closeFile(file);
  }

  private closeFile(file: SpillFile): void {
    if (this.files.delete(file)) closeSpillFile(file);
  }

  private resultsFile(): SpillFile {
    this.results ??= this.openFile();
    return this.results;
  }

  private storeWaves(plan: Limit, columns: readonly ColumnExpr[]): Promise<SpilledRows[]> {
    return this.apart(async (executor) => {
      const arena = newArena();
      const free = (): Promise<number> => executor.scheduler.release(arena).then(() => arena);
      const limit = executor.lower(plan, columns);
      const stored: SpilledRows[] = [];
      try {
        for await (const wave of readInWaves(executor, limit, columns, { exported: false, nextArena: free }))
          stored.push(...(await write(executor, [readRelation(wave, columns)], plan, columns, this.resultsFile())));
      } finally {
        await free();
      }
      return stored;
    });
  }

  /** Gives `work` an executor whose memory is freed when it is done. */
  private async apart<T>(work: (executor: Executor) => Promise<T>): Promise<T> {
    const executor = this.root.fork();
    try {
      return await work(executor);
    } finally {
      await executor.scheduler.release();
    }
  }
}

async function write(
  executor: Executor,
  pipelines: readonly OpenPipeline[],
  plan: Plan,
  columns: readonly ColumnExpr[],
  file: SpillFile,
  routing?: Routing,
): Promise<SpilledRows[]> {
  const parts = Array.from({ length: routing?.parts ?? 1 }, (): SpilledPiece[] => []);
  const shares: SpillOutput[] = [];
  for (const pipeline of pipelines) {
    const exprs = columns.map((each) => pipeline.resolve(each));
    const written = await executor.run(pipeline, { kind: 'spill', exprs, file, routing }, plan);
    const pieces = written.flatMap((share) => share.pieces).sort((a, b) => a.morsel - b.morsel);
    for (const { part, position, bytes, length } of pieces) parts[part].push({ position, bytes, length });
    shares.push(...written);
  }
  const empty = { ...joinSpilled(file, columns, shares), pieces: [] };
  return parts.map((pieces) => ({ ...empty, pieces }));
}

/** Rows of one file, end to end. */
function joinSpilled(
  file: SpillFile,
  columns: readonly ColumnExpr[],
  all: readonly Pick<SpilledRows, 'layouts' | 'pieces'>[],
): SpilledRows {
  const filled = all.filter(({ pieces }) => totalLength(pieces) > 0);
  const layouts = joinLayouts(
    filled,
    columns.map(({ type }) => type),
  );
  const pieces = filled.flatMap((rows) => rows.pieces);
  return { kind: 'spilled', file, ids: columns.map(({ id }) => id), layouts, pieces };
}
