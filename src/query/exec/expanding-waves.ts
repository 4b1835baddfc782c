// One page of rows can give gigabytes of computed text. A stream of such text reads its inputs in ordinary waves, and
// computes the text for a few of their rows at a time.

import { isOutOfMemory } from '../../core/errors.js';
import { expandsText } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { sourceOf } from '../logical/columns.js';
import type { Operator, ProjectOperator } from '../physical/operators.js';
import type { Executor } from './executor.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import { readRelation } from './pipeline/open-pipeline.js';
import { newArena } from './pipeline/scheduler.js';
import { type Relation, relationBytes, relationOf, sliceRelation } from './relation.js';
import { readInWaves, type Streaming, streamWaveBytes, WAVE_GROWTH } from './waves.js';

const FIRST_WAVE_ROWS = 64;

/** As `readInWaves`, with waves of less than a page where the plan ends by making long text. */
export async function* streamInWaves(
  executor: Executor,
  root: Operator,
  exprs: readonly Expr[],
  streaming: Streaming,
): AsyncGenerator<Relation> {
  const { profile } = executor;
  const limit = root.kind === 'limit' ? root : undefined;
  const top = limit?.inputs[0] ?? root;
  const expanding = top.kind === 'project' && top.outputs.some(({ expr }) => expandsText(expr)) ? top : undefined;
  const waves = expanding
    ? readExpanding(
        executor,
        limit ? { ...limit, inputs: expanding.inputs } : expanding.inputs[0],
        expanding,
        exprs,
        streaming,
      )
    : readInWaves(executor, root, exprs, streaming);
  // The executor never opens these operators, so their rows are counted here.
  const own = profile.analyze ? [limit, expanding].flatMap((operator) => operator?.plan ?? []) : [];
  for (const plan of own) profile.startNode(plan);
  for await (const wave of waves) {
    for (const plan of own) profile.addRowsOf(plan, wave.length);
    yield wave;
  }
  for (const plan of own) profile.addRowsOf(plan, 0);
}

async function* readExpanding(
  executor: Executor,
  input: Operator,
  projection: ProjectOperator,
  exprs: readonly Expr[],
  streaming: Streaming,
): AsyncGenerator<Relation> {
  const { scheduler } = executor;
  const columns = [...columnsIn(projection.outputs.map(({ expr }) => expr)).values()];
  // Each wave of input is finished with before the next is made, so all of them reuse one arena.
  const inputArena = newArena();
  const inputs = readInWaves(executor, input, columns, {
    exported: false,
    expect: (rows) => streaming.expect?.(rows),
    describe: (layouts) =>
      streaming.describe?.(
        exprs.map((expr) => {
          const source = expr.kind === 'column' ? sourceOf(projection.plan, expr) : expr;
          return source.kind === 'column' ? layouts[columns.findIndex(({ id }) => id === source.id)] : undefined;
        }),
      ),
    nextArena: () => scheduler.release(inputArena).then(() => inputArena),
  });
  let size = FIRST_WAVE_ROWS;
  try {
    for await (const held of inputs) {
      for (let start = 0; start < held.length; ) {
        const rows = sliceRelation(held, start, start + size);
        let wave: Relation;
        try {
          wave = await compute(executor, rows, columns, projection, exprs, await streaming.nextArena());
        } catch (error) {
          // These rows give far more text than those before them did.
          if (rows.length === 1 || !isOutOfMemory(error)) throw error;
          size = Math.ceil(rows.length / WAVE_GROWTH ** 2);
          continue;
        }
        start += rows.length;
        const affordable = Math.floor((rows.length * streamWaveBytes(scheduler)) / relationBytes(wave));
        size = Math.max(1, Math.min(size * WAVE_GROWTH, affordable));
        yield wave;
      }
    }
  } finally {
    await scheduler.release(inputArena);
  }
}

async function compute(
  executor: Executor,
  rows: Relation,
  columns: readonly ColumnExpr[],
  projection: ProjectOperator,
  exprs: readonly Expr[],
  arena: number,
): Promise<Relation> {
  // A batch is a morsel, so each thread is given one.
  const threads = executor.scheduler.pool.size;
  const share = Math.ceil(rows.length / threads);
  const shares = Array.from({ length: threads }, (_, i) => sliceRelation(rows, i * share, (i + 1) * share).batches);
  const relation = relationOf(shares.flat(), rows.layouts);
  const pipeline = readRelation(relation, columns);
  pipeline.project(projection.outputs);
  const resolved = exprs.map((expr) => pipeline.resolve(expr));
  const sink = { kind: 'collect', exprs: resolved, purpose: 'the result', limit: Infinity } as const;
  const plan = { ...projection.plan, estimatedRows: rows.length };
  return relationOfCollected((await executor.runPart(pipeline, sink, plan, undefined, arena)).outputs);
}
