import type { Expr } from '../expr/expr.js';
import type { Plan } from '../logical/plan.js';
import type { Executor } from './executor.js';
import { relationOfCollected } from './pipeline/collect-sink.js';
import { needing, type OpenPipeline } from './pipeline/open-pipeline.js';
import { newArena } from './pipeline/scheduler.js';
import { type Relation, sliceRelation } from './relation.js';

/** Each wave has up to this many times the morsels of the last. */
const WAVE_GROWTH = 4;

/** A stream's waves grow until they give this many values, or reach this many morsels for each thread. */
const STREAM_WAVE_VALUES = 1 << 20;
const STREAM_MORSELS_PER_THREAD = 16;

/** Whether a wave's memory lasts as long as the query, or only until the next wave is asked for. */
export type Lifetime = 'keep' | 'recycle';

/**
 * Yields a plan's rows in order, a few morsels at a time. That lets a LIMIT at the top stop early,
 * and a stream hold only one wave.
 */
export async function* readInWaves(
  executor: Executor,
  plan: Plan,
  exprs: readonly Expr[],
  lifetime: Lifetime,
): AsyncGenerator<Relation> {
  // A stream that is analyzed leaves its LIMIT to the executor, which counts that node's rows.
  const ownsLimit = plan.kind === 'limit' && (lifetime === 'keep' || !executor.profile.analyze);
  const [input, offset, count] = ownsLimit
    ? [plan.inputs[0], plan.offset, plan.count ?? Infinity]
    : [plan, 0, Infinity];
  const end = offset + count;
  if (count === 0) return;
  let position = 0;
  for (const pipeline of await executor.open(input, needing([], exprs), [])) {
    const resolved = exprs.map((expr) => pipeline.resolve(expr));
    const held = pipeline.heldColumns(resolved);
    for await (const wave of held
      ? [held]
      : runWaves(executor, pipeline, input, resolved, () => end - position, lifetime)) {
      const wanted = sliceRelation(wave, offset - position, end - position);
      position += wave.length;
      if (wanted.length > 0) yield wanted;
      if (position >= end) return;
    }
  }
}

async function* runWaves(
  executor: Executor,
  pipeline: OpenPipeline,
  plan: Plan,
  exprs: readonly Expr[],
  rowsWanted: () => number,
  lifetime: Lifetime,
): AsyncGenerator<Relation> {
  const { scheduler } = executor;
  for (let start = 0, size = 1, total = 1; start < total; ) {
    const arena = lifetime === 'keep' ? scheduler.arena : newArena();
    try {
      const sink = { kind: 'collect', exprs, purpose: 'the result', limit: rowsWanted() } as const;
      const { outputs, morsels } = await executor.runPart(pipeline, sink, plan, { start, end: start + size }, arena);
      const wave = relationOfCollected(outputs);
      total = morsels;
      start += size;
      const isFull =
        wave.length * exprs.length >= STREAM_WAVE_VALUES || size >= STREAM_MORSELS_PER_THREAD * scheduler.pool.size;
      if (lifetime === 'keep' || !isFull) size *= WAVE_GROWTH;
      yield wave;
    } finally {
      if (lifetime === 'recycle') await scheduler.release(arena);
    }
  }
}
