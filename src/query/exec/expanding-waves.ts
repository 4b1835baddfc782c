// One page of rows can give gigabytes of computed text. A stream of such text reads its inputs in ordinary waves, and
// computes the text for a few of their rows at a time.

import { isOutOfMemory } from '../../core/errors.js';
import { expandsText } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { sourceOf } from '../logical/columns.js';
import type { Plan, Project } from '../logical/plan.js';
import type { Executor } from './executor.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import { readRelation } from './pipeline/open-pipeline.js';
import { newArena } from './pipeline/scheduler.js';
import { type Relation, relationBytes, relationOf, sliceRelation } from './relation.js';
import { readInWaves, type Streaming, streamWaveBytes, WAVE_GROWTH } from './waves.js';

const FIRST_WAVE_ROWS = 64;

/** As `readInWaves`, with waves of less than a page where the plan ends by making long text. */
export function streamInWaves(
  executor: Executor,
  plan: Plan,
  exprs: readonly Expr[],
  streaming: Streaming,
): AsyncGenerator<Relation> {
  const top = plan.kind === 'limit' ? plan.inputs[0] : plan;
  if (top.kind !== 'project' || executor.profile.analyze || !top.outputs.some(({ expr }) => expandsText(expr)))
    return readInWaves(executor, plan, exprs, streaming);
  const input = plan.kind === 'limit' ? { ...plan, inputs: top.inputs } : top.inputs[0];
  return readExpanding(executor, input, top, exprs, streaming);
}

async function* readExpanding(
  executor: Executor,
  input: Plan,
  projection: Project,
  exprs: readonly Expr[],
  streaming: Streaming,
): AsyncGenerator<Relation> {
  const { scheduler } = executor;
  const columns = [...columnsIn(projection.outputs.map(({ expr }) => expr)).values()];
  // Each wave of inputs is done with before the next is made, so one arena's number serves them all.
  const inputArena = newArena();
  const inputs = readInWaves(executor, input, columns, {
    exported: false,
    expect: (rows) => streaming.expect?.(rows),
    describe: (layouts) =>
      streaming.describe?.(
        exprs.map((expr) => {
          const source = expr.kind === 'column' ? sourceOf(projection, expr) : expr;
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
  projection: Project,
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
  const plan = { ...projection, estimatedRows: rows.length };
  return relationOfCollected((await executor.runPart(pipeline, sink, plan, undefined, arena)).outputs);
}
